package io.jrxe.verbs;

import io.jrxe.internal.device.Driver;
import io.jrxe.internal.device.Lifetime;
import io.jrxe.internal.queue.ReceiveQueue;
import io.jrxe.internal.transport.Limits;

/** Receives that several queue pairs draw on ({@code ibv_srq}). Closing it closes those queue pairs. Thread safe. */
public final class SharedReceiveQueue implements AutoCloseable {
    final ProtectionDomain domain;
    final ReceiveQueue queue;
    final Lifetime lifetime;

    private final Driver driver;

    SharedReceiveQueue(ProtectionDomain domain, int depth, int maxSges) {
        this.domain = domain;
        AsyncEvents events = domain.device.events;
        driver = domain.device.driver;
        queue = new ReceiveQueue(
                domain,
                Checks.size("depth", depth, 1, Limits.QUEUE_DEPTH),
                Checks.size("maxSges", maxSges, 0, Limits.SGES),
                () -> events.raise(
                        AsyncEvent.Type.SRQ_LIMIT_REACHED, this, "a shared receive queue fell below its limit"));
        lifetime = new Lifetime("the shared receive queue", () -> events.forget(this), domain.lifetime);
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
        post(request.alone, 1);
    }

    /** Posts the first {@code count} receives: all of them, or, if it throws, none. */
    public void post(ReceiveRequest[] requests, int count) {
        driver.enter();
        try {
            lifetime.checkOpen();
            ReceiveRequest.addAll(queue, requests, count);
        } finally {
            driver.exit();
        }
    }

    /** How many receives it holds at most. */
    public int depth() {
        return driver.call(queue::depth);
    }

    /** The armed limit, or 0 ({@code ibv_query_srq}). */
    public int limit() {
        return driver.call(queue::limit);
    }

    /** Asks for one {@code SRQ_LIMIT_REACHED} event when a message leaves fewer receives than this. 0 disarms. */
    public void armLimit(int limit) {
        driver.run(() -> {
            lifetime.checkOpen();
            queue.armLimit(Checks.range("limit", limit, 0, queue.depth()));
        });
    }

    /**
     * Changes the depth and keeps the receives ({@code ibv_modify_srq}).
     *
     * @throws IllegalArgumentException if they, or the limit, would not fit
     */
    public void resize(int depth) {
        Checks.size("depth", depth, 1, Limits.QUEUE_DEPTH);
        driver.run(() -> {
            lifetime.checkOpen();
            queue.resize(depth);
        });
    }

    /** Destroys it and its queue pairs ({@code ibv_destroy_srq}). */
    @Override
    public void close() {
        driver.run(lifetime::close);
    }
}
