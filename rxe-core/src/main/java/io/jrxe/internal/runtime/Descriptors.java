package io.jrxe.internal.runtime;

import io.jrxe.verbs.RdmaException;
import java.io.Closeable;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;

/** Tells a shortage of file descriptors from other failures, which neither the JDK nor Netty does. */
public final class Descriptors {
    /** Enough for a device, and for the libraries that the JDK and Netty load for the first one. */
    private static final int HEADROOM = 16;

    private static final File NULL_DEVICE = ProcessBuilder.Redirect.DISCARD.file();

    private Descriptors() {}

    /**
     * Throws unless a few descriptors are free. Without them the JDK leaves addresses out of its lists in silence, and a
     * class of the JDK or Netty that fails to start stays broken for good. Plain files need no such class.
     */
    public static void requireHeadroom() {
        try {
            hold(HEADROOM);
        } catch (IOException e) {
            if (NULL_DEVICE.exists()) {
                throw exhausted(e);
            }
        }
    }

    /** Explains why a socket or a pipe could not be made. */
    public static RdmaException exhausted(Exception cause) {
        return new RdmaException(
                RdmaException.Reason.LIMIT, "too few file descriptors (see ulimit -n): " + cause.getMessage(), cause);
    }

    private static void hold(int count) throws IOException {
        if (count > 0) {
            Closeable file = new FileInputStream(NULL_DEVICE);
            try (file) {
                hold(count - 1);
            }
        }
    }
}
