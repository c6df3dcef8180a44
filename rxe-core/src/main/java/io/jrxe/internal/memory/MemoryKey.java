package io.jrxe.internal.memory;

import io.jrxe.internal.lockdep.TrackedLock;
import io.jrxe.internal.wire.UdpAddress;
import org.jspecify.annotations.Nullable;

/**
 * An MR or an MW, as its rkey opens it: a range of addresses, with access flags, onto part of a region.
 *
 * <p>An ordinary region does not change until it is closed, so lanes share it without a lock. A window or a fast region may be
 * changed from any lane, and so has a lock, which each access holds.
 */
public abstract sealed class MemoryKey permits Mr, Mw {

    public final Pd domain;

    int key;
    int rights;
    long iova;
    public long length;
    boolean valid;
    volatile @Nullable Binding posted;
    volatile boolean closed;

    @Nullable
    TrackedLock guard;

    MemoryKey(Pd domain) {
        this.domain = domain;
    }

    /** The last binding that was posted, whether or not it has run. Needs no lock. */
    public final @Nullable Binding posted() {
        return posted;
    }

    /** The key to give to a peer. Needs no lock. */
    public final int postedKey() {
        Binding last = posted;
        return last == null ? key : last.key();
    }

    public final boolean isClosed() {
        return closed;
    }

    /** Keeps work requests from changing it. */
    public final void lock() {
        if (guard != null) {
            guard.lockAgain();
        }
    }

    public final void unlock() {
        if (guard != null) {
            guard.unlock();
        }
    }

    /** Null for a window, and for a region that opens nothing now. */
    final @Nullable MrSnapshot snapshot(UdpAddress device) {
        lock();
        try {
            return valid && this instanceof Mr ? new MrSnapshot(device, key, iova, length, rights) : null;
        } finally {
            unlock();
        }
    }

    public abstract Mr region();

    /** Where an address that this key covers lies in {@link #region}. */
    public abstract long offsetOf(long address);

    /** Whether the key's low byte is a tag that changes, so that all 256 keys are reserved. */
    abstract boolean isRetaggable();

    /** Whether this queue pair's own requests may name the key. */
    boolean isUsableBy(Pd.Member queuePair) {
        return domain.sharesRootWith(queuePair.domain());
    }

    /** Whether the requests of this queue pair's peer may. */
    boolean isGrantedTo(Pd.Member queuePair) {
        return domain.contains(queuePair.domain());
    }

    abstract void invalidate() throws Fault;

    /** Lets go of its memory, once it is closed and no lane is using it. */
    abstract void release();

    /** Compares unsigned, and by subtraction, so that no range can wrap its way in. */
    final boolean covers(long address, long size) {
        long offset = address - iova;
        return offset >= 0 && size <= length && offset <= length - size;
    }
}
