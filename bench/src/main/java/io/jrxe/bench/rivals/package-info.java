/** The comparison's workloads on Netty TCP and on Aeron. Each end is a process with one busy thread. */
@NullMarked
package io.jrxe.bench.rivals;

import org.jspecify.annotations.NullMarked;
