package io.jrxe.internal.runtime;

import static io.jrxe.internal.runtime.Logging.LOG;

import java.lang.System.Logger.Level;

/** Reports what was thrown at a thread that must go on. */
public final class Failures {
    private Failures() {}

    /** Never throws. Logging takes memory and stack, and their lack may be the very failure. */
    public static void log(String message, Throwable thrown) {
        try {
            LOG.log(Level.ERROR, message, thrown);
        } catch (RuntimeException | Error unlogged) {
            // There is nobody left to tell.
        }
    }
}
