/** rstream: the latency and bandwidth of a byte stream, on the Netty channel. */
@NullMarked
package io.jrxe.tools.rstream;

import org.jspecify.annotations.NullMarked;
