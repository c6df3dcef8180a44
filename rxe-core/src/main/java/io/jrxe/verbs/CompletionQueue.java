package io.jrxe.verbs;

import io.jrxe.internal.device.ResourceNode;
import io.jrxe.internal.lane.Deferred;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.queue.Cq;
import io.jrxe.internal.transport.Limits;
import java.time.Duration;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Where work requests end ({@code ibv_cq}). Polling an empty queue runs the protocol, and allocates nothing. Closing a
 * queue closes the queue pairs that use it. Thread safe.
 *
 * <p>An entry that finds the queue full overruns it: its queue pairs fail, and once the entries before it have been
 * taken, polling throws an {@link RdmaException} with {@code WORK_FAILED}.
 */
public final class CompletionQueue implements AutoCloseable {

    final Cq cq;
    final ResourceNode node;

    /** Whether its channel has an event of it that nobody has taken. */
    boolean reported;

    private final Device device;
    final Lane lane;
    private final @Nullable CompletionChannel channel;
    private final @Nullable Deferred callHandler;

    CompletionQueue(
            Device device,
            Lane lane,
            int capacity,
            @Nullable CompletionChannel channel,
            @Nullable Function<CompletionQueue, Runnable> handlerCall) {
        this.device = device;
        this.channel = channel;
        this.lane = lane;
        cq = new Cq(capacity, new Reporter());
        node = ResourceNode.onLane(
                lane, "the completion queue", this::release, channel == null ? device.context.node : channel.node);
        callHandler = handlerCall == null ? null : Deferred.of(handlerCall.apply(this));
    }

    /** The device that made it. */
    public Device device() {
        return device;
    }

    /** How many entries it holds. */
    public int capacity() {
        return lane.call(cq::capacity);
    }

    /** Takes the oldest entry, if there is one ({@code ibv_poll_cq}). It waits for no packet, but may run handlers. */
    public boolean poll(Completion into) {
        lane.enterToPoll();
        try {
            return hasEntryAfterPoll() && take(into);
        } finally {
            lane.exit();
        }
    }

    /** Takes as many entries as there are and as fit, and returns how many; see {@link #poll(Completion)}. */
    public int poll(Completion[] into) {
        lane.enterToPoll();
        try {
            return hasEntryAfterPoll() ? take(into) : 0;
        } finally {
            lane.exit();
        }
    }

    /**
     * Waits for an entry: spinning for some microseconds, then asleep.
     *
     * @return false if the time ran out
     * @throws IllegalStateException if the queue is or gets closed
     */
    public boolean await(Completion into, Duration timeout) throws InterruptedException {
        lane.enterToPoll();
        try {
            return hasEntryWithin(timeout) && take(into);
        } finally {
            lane.exit();
        }
    }

    /** Like {@link #await(Completion, Duration)}, and returns how many entries it took. */
    public int await(Completion[] into, Duration timeout) throws InterruptedException {
        lane.enterToPoll();
        try {
            return hasEntryWithin(timeout) ? take(into) : 0;
        } finally {
            lane.exit();
        }
    }

    /**
     * Asks for one event, at the next entry that is added ({@code ibv_req_notify_cq}). Entries that are there already
     * raise none, so poll again after arming.
     *
     * @throws IllegalStateException if the queue has neither a channel nor a handler
     */
    public void arm() {
        arm(false);
    }

    /** Like {@link #arm()}, for the next solicited receive or failure only. */
    public void armSolicited() {
        arm(true);
    }

    /**
     * Changes the capacity and keeps the entries ({@code ibv_resize_cq}).
     *
     * @throws IllegalArgumentException if they would not fit
     */
    public void resize(int capacity) {
        Limits.check("capacity", capacity, 1, Limits.COMPLETIONS);
        node.run(() -> cq.resize(capacity));
    }

    /** Destroys it and its queue pairs, and wakes whoever waits on it ({@code ibv_destroy_cq}). */
    @Override
    public void close() {
        node.close();
    }

    private void arm(boolean solicitedOnly) {
        if (channel == null && callHandler == null) {
            throw new IllegalStateException("the completion queue has no channel or handler to report to");
        }
        lane.enter();
        try {
            node.checkOpen();
            cq.arm(solicitedOnly);
            // A wait on a channel runs the protocol. A Selector, or an idle executor, does not.
            if (channel == null || channel.isSelectable()) {
                lane.release();
            }
        } finally {
            lane.exit();
        }
    }

    private boolean hasEntry() {
        node.checkOpen();
        if (cq.isEmpty() && cq.isOverrun()) {
            throw new RdmaException(RdmaException.Reason.WORK_FAILED, overrunMessage());
        }
        return !cq.isEmpty();
    }

    private boolean hasEntryAfterPoll() {
        if (!hasEntry()) {
            lane.poll(cq.changes, !cq.isArmed());
        } else if (!cq.isArmed()) {
            lane.skipPoll();
        }
        return hasEntry();
    }

    private boolean hasEntryWithin(Duration timeout) throws InterruptedException {
        if (hasEntry()) {
            lane.skipWait();
            return true;
        }
        long deadlineNs = lane.deadlineAfter(timeout);
        while (lane.await(cq.changes, deadlineNs, true) && !hasEntry()) {} // another thread took it
        return hasEntry();
    }

    private boolean take(Completion into) {
        into.entry = cq.take(into.entry);
        return true;
    }

    private int take(Completion[] into) {
        int count = Math.min(into.length, cq.size());
        for (int i = 0; i < count; i++) {
            take(into[i]);
        }
        return count;
    }

    private String overrunMessage() {
        return "the completion queue overran its " + cq.capacity() + " entries: make it larger, or poll it sooner";
    }

    private void release() {
        if (channel != null) {
            channel.forget(this);
        }
        device.context.events.forget(this);
        cq.changes.signal();
    }

    private final class Reporter implements Cq.Listener {
        @Override
        public void onEvent() {
            if (channel != null) {
                channel.report(CompletionQueue.this);
            } else if (callHandler != null) {
                lane.defer(callHandler);
            }
        }

        @Override
        public void onOverrun() {
            device.context.events.raise(AsyncEvent.Type.CQ_ERROR, CompletionQueue.this, overrunMessage());
            lane.engine.noteOverrun();
        }
    }
}
