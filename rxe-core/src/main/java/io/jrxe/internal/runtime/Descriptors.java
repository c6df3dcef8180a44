package io.jrxe.internal.runtime;

import io.jrxe.verbs.RdmaException;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.DatagramChannel;

/** Tells a shortage of file descriptors from other failures, which neither the JDK nor Netty does. */
public final class Descriptors {
    /** Enough for the JDK to list the interfaces, and for Netty to load its library and try it. */
    private static final int HEADROOM = 4;

    private Descriptors() {}

    /**
     * Throws unless a few descriptors are free. Without them the JDK leaves addresses out of its lists in silence, and
     * Netty decides for good that there is no epoll.
     */
    public static void requireHeadroom() {
        try {
            hold(HEADROOM);
        } catch (IOException e) {
            throw exhausted(e);
        }
    }

    /** Explains why a socket or a pipe could not be made. */
    public static RdmaException exhausted(Exception cause) {
        return new RdmaException(
                RdmaException.Reason.LIMIT,
                "no file descriptor is to be had (see ulimit -n): " + cause.getMessage(),
                cause);
    }

    private static void hold(int count) throws IOException {
        if (count > 0) {
            Closeable socket = DatagramChannel.open();
            try (socket) {
                hold(count - 1);
            }
        }
    }
}
