/** The link on Netty's native Linux socket, with GSO and GRO. */
package io.jrxe.internal.link.epoll;
