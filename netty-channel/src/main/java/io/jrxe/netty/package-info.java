/** Netty's socket channels over RDMA: name the two classes, and a Netty program runs on jrxe. */
package io.jrxe.netty;
