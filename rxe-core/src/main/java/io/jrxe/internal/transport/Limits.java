package io.jrxe.internal.transport;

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
}
