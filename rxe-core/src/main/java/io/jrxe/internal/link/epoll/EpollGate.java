package io.jrxe.internal.link.epoll;

import io.netty.channel.epoll.LinuxSocket;
import io.netty.channel.epoll.Native;
import io.netty.channel.unix.FileDescriptor;
import java.io.IOException;
import java.io.UncheckedIOException;

/**
 * A nested epoll set that holds the socket only while a thread may be asleep on it.
 *
 * <p>Linux calls into each epoll set that holds a socket for every datagram sent or received, whatever events the set
 * asks for. That costs a poller a twentieth of its speed, and Netty cannot take a socket out of its set and put it
 * back. So Netty watches this set instead.
 */
final class EpollGate {
    final FileDescriptor epoll;
    private final LinuxSocket socket;
    private boolean open;

    EpollGate(LinuxSocket socket) {
        this.socket = socket;
        epoll = Native.newEpollCreate();
    }

    void setOpen(boolean wanted) {
        if (wanted == open) {
            return;
        }
        try {
            if (wanted) {
                Native.epollCtlAdd(epoll.intValue(), socket.intValue(), Native.EPOLLIN);
            } else {
                Native.epollCtlDel(epoll.intValue(), socket.intValue());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        open = wanted;
    }
}
