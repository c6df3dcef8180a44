/** The link on a JDK socket, for machines without epoll. */
package io.jrxe.internal.link.nio;
