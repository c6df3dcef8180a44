package io.jrxe.internal.queue;

import io.jrxe.internal.lockdep.TrackedLock;
import io.jrxe.internal.memory.AccessFlags;
import io.jrxe.internal.memory.Mr;
import io.jrxe.internal.memory.Pd;
import io.jrxe.verbs.RdmaException;
import org.jspecify.annotations.Nullable;

/** The receives of one queue pair, under its lane's lock, or of all that share it, under a lock of its own. */
public final class ReceiveQueue {
    private final Ring<RecvWqe> wqes = new Ring<>(RecvWqe::new);
    private final Pd domain;
    private final long lanes;
    private final int maxSges;
    private final @Nullable TrackedLock sharedLock;
    private final Runnable onLimit;
    private int depth;
    private int limit;
    private @Nullable Runnable source;

    /** A queue pair's own, on this {@linkplain Mr#noteUse lane}. */
    public ReceiveQueue(Pd domain, long lane, int depth, int maxSges) {
        this(domain, lane, depth, maxSges, null, () -> {});
    }

    /** A shared one, which queue pairs on any lane may use. */
    public ReceiveQueue(Pd domain, TrackedLock lock, int depth, int maxSges, Runnable onLimit) {
        this(domain, ~0L, depth, maxSges, lock, onLimit);
    }

    private ReceiveQueue(
            Pd domain, long lanes, int depth, int maxSges, @Nullable TrackedLock sharedLock, Runnable onLimit) {
        this.domain = domain;
        this.lanes = lanes;
        this.sharedLock = sharedLock;
        this.depth = depth;
        this.maxSges = maxSges;
        this.onLimit = onLimit;
    }

    /** Surrounds the other calls, unless the queue is known not to be shared. */
    public void lock() {
        if (sharedLock != null) {
            sharedLock.lockAgain();
        }
    }

    public void unlock() {
        if (sharedLock != null) {
            sharedLock.unlock();
        }
    }

    public int depth() {
        return depth;
    }

    public int limit() {
        return limit;
    }

    public boolean isEmpty() {
        return wqes.isEmpty();
    }

    /** For receives that are kept elsewhere until a message needs one. The source adds the next, if it has one. */
    public void setSource(Runnable newSource) {
        source = newSource;
    }

    /** Whether {@link #take} may follow. */
    public boolean hasReceive() {
        if (source != null && wqes.isEmpty()) {
            source.run();
        }
        return !wqes.isEmpty();
    }

    public void resize(int newDepth) {
        if (newDepth < wqes.size() || newDepth < limit) {
            throw new IllegalArgumentException("the queue holds " + wqes.size() + " receives and its limit is " + limit
                    + ", so it cannot shrink to " + newDepth);
        }
        depth = newDepth;
    }

    public void armLimit(int newLimit) {
        limit = newLimit;
    }

    public void checkRoom(int count) {
        if (count > depth - wqes.size()) {
            throw new RdmaException(
                    RdmaException.Reason.QUEUE_FULL,
                    "the receive queue holds " + wqes.size() + " of " + depth + " requests: no room for " + count);
        }
    }

    public void check(RecvWqe request) {
        request.local.checkPostable(domain, lanes, AccessFlags.LOCAL_WRITE, maxSges);
    }

    /** Queues a copy of a request that passed both checks. */
    public void add(RecvWqe request) {
        wqes.add().set(request);
    }

    /** Takes the oldest receive, in exchange for one that the caller is done with. */
    public RecvWqe take(RecvWqe spare) {
        RecvWqe taken = wqes.exchange(spare);
        if (wqes.size() < limit) {
            limit = 0;
            onLimit.run();
        }
        return taken;
    }

    /** Takes back the receive that was posted this many before the newest. Returns false if a message has taken it. */
    public boolean withdraw(int before) {
        if (before >= wqes.size()) {
            return false;
        }
        for (long index = wqes.tail() - before; index < wqes.tail(); index++) {
            wqes.get(index - 1).set(wqes.get(index));
        }
        wqes.truncate(wqes.tail() - 1);
        return true;
    }

    public void clear() {
        wqes.truncate(wqes.head());
    }
}
