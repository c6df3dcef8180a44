/** Byte streams on RC queue pairs, by the protocol of rdma-core's rsocket. */
package io.jrxe.internal.rsocket;
