package io.jrxe.verbs;

/**
 * A right on a region, a window or a queue pair ({@code ibv_access_flags}). Local reading is always allowed. A remote
 * operation needs its right on both the queue pair and the region or window.
 */
public enum Access {
    /** Receives, and the results of READs and atomics, may be stored here. */
    LOCAL_WRITE,
    /** A peer may WRITE and ATOMIC WRITE. A region needs {@link #LOCAL_WRITE} too. */
    REMOTE_WRITE,
    /** A peer may READ. */
    REMOTE_READ,
    /** A peer may compare-and-swap and fetch-and-add. A region needs {@link #LOCAL_WRITE} too, and direct memory that maps no file. */
    REMOTE_ATOMIC,
    /** Windows may be bound to the region ({@code IBV_ACCESS_MW_BIND}). */
    WINDOW_BIND,
    /** A peer addresses the region, or a type 2 window, from 0. */
    ZERO_BASED,
    /** A peer may FLUSH for visibility. */
    FLUSH_GLOBAL,
    /** A peer may FLUSH for persistence, which forces a mapped file to its storage. */
    FLUSH_PERSISTENT
}
