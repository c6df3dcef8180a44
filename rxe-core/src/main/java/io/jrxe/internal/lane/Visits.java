package io.jrxe.internal.lane;

import io.jrxe.internal.memory.Mr;

/** What the current thread has lately done on the lanes of one device, for a caller that goes from one to another. */
public final class Visits {
    // The places in a thread's array.
    private static final int LEFT_NS = 0;
    private static final int LEASES = 1;

    /** An array, since a class of ours would stay loaded for as long as the thread lives. */
    @SuppressWarnings("ThreadLocalUsage") // each device has its own callers
    private final ThreadLocal<long[]> ofThread = ThreadLocal.withInitial(() -> new long[2]);

    private final long[] forgotten = new long[2];

    /** The {@linkplain Mr#noteUse set of lanes} whose lease it has kept since the last call. */
    public long takeLeases() {
        long[] own = own();
        long leases = own[LEASES];
        own[LEASES] = 0;
        return leases;
    }

    long leftNs() {
        return own()[LEFT_NS];
    }

    void onLeave(long nowNs, long leases) {
        long[] own = own();
        own[LEFT_NS] = nowNs;
        own[LEASES] |= leases;
    }

    void onSent(long durationNs) {
        own()[LEFT_NS] += durationNs;
    }

    /** A call must not fail for this. */
    private long[] own() {
        try {
            return ofThread.get();
        } catch (OutOfMemoryError e) {
            return forgotten;
        }
    }
}
