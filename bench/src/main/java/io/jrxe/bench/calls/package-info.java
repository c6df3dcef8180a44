/** The code that a user would write, on endpoints, on the JDK's sockets and on Netty. Each end is a JVM of its own. */
@NullMarked
package io.jrxe.bench.calls;

import org.jspecify.annotations.NullMarked;
