package io.jrxe.internal.link.epoll;

import io.netty.channel.epoll.Native;
import io.netty.channel.unix.FileDescriptor;
import io.netty.util.collection.IntObjectHashMap;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A nested epoll set that holds a link's sockets, and tells which to read. Netty watches this set, and not the sockets.
 *
 * <p>Linux calls into each epoll set that holds a socket for every datagram sent or received, whatever events the set asks for.
 * That costs a poller a twentieth of its speed. So a link's only socket is read without asking, and is in the set only while a
 * thread may be asleep on it.
 */
final class EpollGate {
    private static final int MAX_READY = 64;

    final FileDescriptor epoll = Native.newEpollCreate();

    private final IntObjectHashMap<EpollSocket> sockets = new IntObjectHashMap<>();
    private final ReadySockets ready = new ReadySockets(MAX_READY);
    private @Nullable EpollSocket only;
    private boolean open;

    /** The link's socket, if it has just one. */
    @Nullable
    EpollSocket only() {
        return only;
    }

    /** The next of those that the last {@link #ask} found readable, or null. */
    @Nullable
    EpollSocket nextReady() {
        while (ready.hasNext()) {
            EpollSocket next = sockets.get(ready.next());
            if (next != null) {
                return next;
            }
        }
        return null;
    }

    void ask() throws IOException {
        ready.fill(epoll, sockets);
    }

    void add(EpollSocket socket) throws IOException {
        setOnly(null);
        Native.epollCtlAdd(epoll.intValue(), socket.socket.intValue(), Native.EPOLLIN);
        sockets.put(socket.socket.intValue(), socket);
        findOnly();
    }

    /** It is about to close. A child process may have its descriptor for a moment, so that alone would not remove it. */
    void remove(EpollSocket socket) {
        if (sockets.remove(socket.socket.intValue()) != null) {
            if (open || only == null) {
                watch(socket, false);
            }
            only = null;
            findOnly();
        }
    }

    void setOpen(boolean wanted) {
        if (wanted != open && only != null) {
            watch(only, wanted);
        }
        open = wanted;
    }

    void close() {
        List.copyOf(sockets.values()).forEach(EpollSocket::close);
        ready.free();
        LinuxSockets.close(epoll);
    }

    private void findOnly() {
        setOnly(sockets.size() == 1 ? sockets.values().iterator().next() : null);
    }

    private void setOnly(@Nullable EpollSocket next) {
        if (!open && only != null) {
            watch(only, true);
        }
        only = next;
        if (!open && next != null) {
            watch(next, false);
        }
    }

    private void watch(EpollSocket socket, boolean wanted) {
        try {
            if (wanted) {
                Native.epollCtlAdd(epoll.intValue(), socket.socket.intValue(), Native.EPOLLIN);
            } else {
                Native.epollCtlDel(epoll.intValue(), socket.socket.intValue());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
