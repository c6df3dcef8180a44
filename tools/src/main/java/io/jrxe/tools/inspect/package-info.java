/** rdma: looks inside another JVM. */
@NullMarked
package io.jrxe.tools.inspect;

import org.jspecify.annotations.NullMarked;
