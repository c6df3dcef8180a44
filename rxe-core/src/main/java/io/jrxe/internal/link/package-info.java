/** What the two links on Netty share: a device's event loop, its buffers and its multicast sockets. */
package io.jrxe.internal.link;
