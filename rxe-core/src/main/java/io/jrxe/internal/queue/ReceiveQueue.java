package io.jrxe.internal.queue;

import io.jrxe.internal.memory.AccessFlags;
import io.jrxe.internal.memory.Pd;
import io.jrxe.verbs.RdmaException;

/** The receives of one queue pair, or of all that share it. */
public final class ReceiveQueue {
    private final Ring<RecvWqe> wqes = new Ring<>(RecvWqe::new);
    private final Pd domain;
    private final int maxSges;
    private final Runnable onLimit;
    private int depth;
    private int limit;

    public ReceiveQueue(Pd domain, int depth, int maxSges, Runnable onLimit) {
        this.domain = domain;
        this.depth = depth;
        this.maxSges = maxSges;
        this.onLimit = onLimit;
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
        request.local.checkPostable(domain, AccessFlags.LOCAL_WRITE, maxSges);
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
