package io.jrxe.internal.transport.io;

import static java.util.concurrent.TimeUnit.SECONDS;

/** Lets one message through in an interval, and counts the rest. Its monitor is a leaf. */
final class LogLimit {
    static final long HELD_BACK = -1;

    /** Any packet can cause a message, so anyone could fill the log. */
    private static final long INTERVAL_NS = SECONDS.toNanos(10);

    private boolean everLogged;
    private long loggedNs;
    private long unlogged;

    /** Returns {@link #HELD_BACK}, or else how many events went unlogged before these. */
    synchronized long admit(int events, long nowNs) {
        if (everLogged && nowNs - loggedNs < INTERVAL_NS) {
            unlogged += events;
            return HELD_BACK;
        }
        long earlier = unlogged;
        everLogged = true;
        loggedNs = nowNs;
        unlogged = 0;
        return earlier;
    }
}
