package io.jrxe.internal.queue;

import io.jrxe.internal.memory.Rights;
import io.jrxe.verbs.RdmaException;

/** The receives of one queue pair, or of all that share it. */
public final class ReceiveQueue {
    private final Ring<ReceiveWork> works = new Ring<>(ReceiveWork::new);
    private final Object domain;
    private final int maxSges;
    private final Runnable onLimit;
    private int depth;
    private int limit;

    public ReceiveQueue(Object domain, int depth, int maxSges, Runnable onLimit) {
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
        return works.isEmpty();
    }

    public void resize(int newDepth) {
        if (newDepth < works.size() || newDepth < limit) {
            throw new IllegalArgumentException("the queue holds " + works.size() + " receives and its limit is " + limit
                    + ", so it cannot shrink to " + newDepth);
        }
        depth = newDepth;
    }

    public void armLimit(int newLimit) {
        limit = newLimit;
    }

    public void checkRoom(int count) {
        if (count > depth - works.size()) {
            throw new RdmaException(
                    RdmaException.Reason.QUEUE_FULL,
                    "the receive queue holds " + works.size() + " of " + depth + " requests: no room for " + count);
        }
    }

    public void check(ReceiveWork request) {
        request.local.checkPostable(domain, Rights.LOCAL_WRITE, maxSges);
    }

    /** Queues a copy of a request that passed both checks. */
    public void add(ReceiveWork request) {
        ReceiveWork work = works.add();
        work.id = request.id;
        work.local.set(request.local);
    }

    /** Takes the oldest receive, in exchange for one that the caller is done with. */
    public ReceiveWork take(ReceiveWork spare) {
        ReceiveWork taken = works.exchange(spare);
        if (works.size() < limit) {
            limit = 0;
            onLimit.run();
        }
        return taken;
    }

    public void clear() {
        works.truncate(works.head());
    }
}
