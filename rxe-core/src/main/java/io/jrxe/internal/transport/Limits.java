package io.jrxe.internal.transport;

import io.jrxe.internal.Checks;
import io.jrxe.verbs.RdmaException;

/** What one device holds at most. Queues grow with use, so a generous limit costs nothing. */
public final class Limits {
    public static final int QUEUE_PAIRS = 1 << 18;
    public static final int QUEUE_DEPTH = 1 << 20;
    public static final int COMPLETIONS = 1 << 22;
    public static final int KEYS = 1 << 20;
    public static final int SGES = 32;
    public static final int INLINE_BYTES = 1024;
    public static final int READS = 128;
    public static final int MULTICAST_GROUPS = 1024;

    private Limits() {}

    /** Checks a size: one above the device's limit is a refusal, not a mistake. */
    public static int check(String name, int value, int min, int limit) {
        if (value > limit) {
            throw new RdmaException(RdmaException.Reason.LIMIT, name + " " + value + " is above the limit of " + limit);
        }
        return Checks.range(name, value, min, limit);
    }
}
