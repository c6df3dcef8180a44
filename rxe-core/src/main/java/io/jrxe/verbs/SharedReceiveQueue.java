package io.jrxe.verbs;

import io.jrxe.internal.Checks;
import io.jrxe.internal.Internals;
import io.jrxe.internal.device.AsyncEventQueue;
import io.jrxe.internal.device.ResourceNode;
import io.jrxe.internal.lockdep.TrackedLock;
import io.jrxe.internal.queue.ReceiveQueue;
import io.jrxe.internal.transport.Limits;

/** Receives that several queue pairs draw on ({@code ibv_srq}). Closing it closes those queue pairs. Thread safe. */
public final class SharedReceiveQueue implements AutoCloseable {

    static {
        Internals.SHARED_RECEIVES.define(shared -> shared.queue);
    }

    final ProtectionDomain domain;
    final ReceiveQueue queue;
    final ResourceNode node;

    private final TrackedLock lock;

    SharedReceiveQueue(ProtectionDomain domain, int depth, int maxSges) {
        this.domain = domain;
        AsyncEventQueue events = domain.device.context.events;
        lock = domain.device.context.rxe.lockdep.newLock("device.srq");
        queue = new ReceiveQueue(
                domain.pd,
                lock,
                Limits.check("depth", depth, 1, Limits.QUEUE_DEPTH),
                Limits.check("maxSges", maxSges, 0, Limits.SGES),
                () -> events.raise(
                        AsyncEvent.Type.SRQ_LIMIT_REACHED, this, "a shared receive queue fell below its limit"));
        node = ResourceNode.shared("the shared receive queue", () -> events.forget(this), domain.node);
    }

    /** The domain that it belongs to. */
    public ProtectionDomain protectionDomain() {
        return domain;
    }

    /**
     * Posts a copy of a receive ({@code ibv_post_srq_recv}).
     *
     * @throws RdmaException {@code QUEUE_FULL} if there is no room
     * @throws IllegalArgumentException if a range is not writable memory of this domain
     */
    public void post(ReceiveRequest request) {
        post(request.asArray, 1);
    }

    /** Posts the first {@code count} receives: all of them, or, if it throws, none. */
    public void post(ReceiveRequest[] requests, int count) {
        lock.lock();
        try {
            node.checkOpen();
            ReceiveRequest.addAll(queue, requests, count);
        } finally {
            lock.unlock();
        }
    }

    /** How many receives it holds at most. */
    public int depth() {
        return lock.get(queue::depth);
    }

    /** The armed limit, or 0 ({@code ibv_query_srq}). */
    public int limit() {
        return lock.get(queue::limit);
    }

    /** Asks for one {@code SRQ_LIMIT_REACHED} event when a message leaves fewer receives than this. 0 disarms. */
    public void armLimit(int limit) {
        node.checkOpen();
        lock.run(() -> queue.armLimit(Checks.range("limit", limit, 0, queue.depth())));
    }

    /**
     * Changes the depth and keeps the receives ({@code ibv_modify_srq}).
     *
     * @throws IllegalArgumentException if they, or the limit, would not fit
     */
    public void resize(int depth) {
        Limits.check("depth", depth, 1, Limits.QUEUE_DEPTH);
        node.checkOpen();
        lock.run(() -> queue.resize(depth));
    }

    /** Destroys it and its queue pairs ({@code ibv_destroy_srq}). */
    @Override
    public void close() {
        node.close();
    }
}
