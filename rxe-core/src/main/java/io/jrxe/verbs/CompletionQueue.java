package io.jrxe.verbs;

import io.jrxe.internal.device.ResourceNode;
import io.jrxe.internal.progress.Progress;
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
    /** Polls that find entries read the clock only once for so many. */
    private static final int ENTRIES_PER_LOOK = 32;

    final Cq cq;
    final ResourceNode node;

    /** Whether its channel has an event of it that nobody has taken. */
    boolean reported;

    private final Device device;
    private final Progress progress;
    private final @Nullable CompletionChannel channel;
    private final @Nullable Runnable callHandler;
    private long takenAtLastLook;

    CompletionQueue(
            Device device,
            int capacity,
            @Nullable CompletionChannel channel,
            @Nullable Function<CompletionQueue, Runnable> handlerCall) {
        this.device = device;
        this.channel = channel;
        progress = device.context.progress;
        cq = new Cq(Limits.check("capacity", capacity, 1, Limits.COMPLETIONS), new Reporter());
        node = new ResourceNode(
                "the completion queue", this::release, channel == null ? device.context.node : channel.node);
        callHandler = handlerCall == null ? null : handlerCall.apply(this);
    }

    /** The device that made it. */
    public Device device() {
        return device;
    }

    /** How many entries it holds. */
    public int capacity() {
        return progress.call(cq::capacity);
    }

    /** Takes the oldest entry, if there is one ({@code ibv_poll_cq}). Never blocks. */
    public boolean poll(Completion into) {
        progress.enterToPoll();
        try {
            return hasEntryAfterPoll() && take(into);
        } finally {
            progress.exit();
        }
    }

    /** Takes as many entries as there are and as fit, and returns how many. Never blocks. */
    public int poll(Completion[] into) {
        progress.enterToPoll();
        try {
            return hasEntryAfterPoll() ? take(into) : 0;
        } finally {
            progress.exit();
        }
    }

    /**
     * Waits for an entry: spinning for some microseconds, then asleep.
     *
     * @return false if the time ran out
     * @throws IllegalStateException if the queue is or gets closed
     */
    public boolean await(Completion into, Duration timeout) throws InterruptedException {
        progress.enterToPoll();
        try {
            return hasEntryWithin(timeout) && take(into);
        } finally {
            progress.exit();
        }
    }

    /** Like {@link #await(Completion, Duration)}, and returns how many entries it took. */
    public int await(Completion[] into, Duration timeout) throws InterruptedException {
        progress.enterToPoll();
        try {
            return hasEntryWithin(timeout) ? take(into) : 0;
        } finally {
            progress.exit();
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
        progress.enter();
        try {
            node.checkOpen();
            cq.arm(solicitedOnly);
            // A wait on a channel runs the protocol. A Selector, or an idle executor, does not.
            if (channel == null || channel.isSelectable()) {
                progress.handOver();
            }
        } finally {
            progress.exit();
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
            progress.poll(cq.changes, !cq.isArmed());
        } else if (cq.taken() - takenAtLastLook >= ENTRIES_PER_LOOK && !cq.isArmed()) {
            takenAtLastLook = cq.taken();
            progress.onBacklog();
        }
        return hasEntry();
    }

    private boolean hasEntryWithin(Duration timeout) throws InterruptedException {
        if (hasEntry()) {
            progress.noWait();
            return true;
        }
        long deadlineNs = progress.deadlineAfter(timeout);
        while (progress.await(cq.changes, deadlineNs, true) && !hasEntry()) {} // another thread took it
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
                progress.defer(callHandler);
            }
        }

        @Override
        public void onOverrun() {
            device.context.events.raise(AsyncEvent.Type.CQ_ERROR, CompletionQueue.this, overrunMessage());
            progress.engine.noteOverrun();
        }
    }
}
