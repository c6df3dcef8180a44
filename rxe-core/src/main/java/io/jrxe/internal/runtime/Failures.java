package io.jrxe.internal.runtime;

import static io.jrxe.internal.runtime.Logging.LOG;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.lang.System.Logger.Level;
import java.util.concurrent.locks.LockSupport;

/**
 * For threads that must go on, whatever is thrown at them. Keep one in a constant: the first use of a class or of a string literal
 * takes memory, which a catch block may not have.
 */
public final class Failures {
    /** How long a thread waits before it tries again what had no memory. */
    public static final long PAUSE_NS = MILLISECONDS.toNanos(1);

    static {
        LockSupport.parkNanos(0); // its first use
    }

    private final String message;

    public Failures(String message) {
        this.message = message;
    }

    /** Never throws. Logging takes memory and stack, and their lack may be the very failure. */
    public void log(Throwable thrown) {
        try {
            LOG.log(Level.ERROR, message, thrown);
        } catch (RuntimeException | Error unlogged) {
            // There is nobody left to tell.
        }
    }

    /** Runs a step that nobody else would repeat, again and again for as long as the heap has no room for it. */
    public static void retry(Runnable step) {
        while (true) {
            try {
                step.run();
                return;
            } catch (OutOfMemoryError e) {
                pause();
            }
        }
    }

    public static void pause() {
        LockSupport.parkNanos(PAUSE_NS);
    }
}
