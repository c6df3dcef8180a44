package io.jrxe.internal.work;

import io.jrxe.internal.lockdep.PseudoLock;
import org.jspecify.annotations.Nullable;

/**
 * A task that can be put on its {@link WorkQueue} again and again (Linux: {@code struct delayed_work}). At most one run
 * waits, and it never runs on two threads at once. Thread safe.
 *
 * <p>Each {@code true} from an enqueue is answered by exactly one run, or by one {@code true} from a cancel, so a caller
 * can take a reference for each. The one exception is a delay that {@link WorkQueue#close} cuts off.
 */
public final class WorkItem {
    /** The ticket of no run. It is later than every real one. */
    static final long NONE = Long.MAX_VALUE;

    final PseudoLock kind;
    final Runnable task;
    private final WorkQueue queue;

    // Guarded by the queue's lock.
    long waitingTicket = NONE;
    long runningTicket = NONE;
    int cancellers;
    long delays;
    Scheduler.@Nullable Timer timer;

    @Nullable
    Thread runner;

    WorkItem(WorkQueue queue, PseudoLock kind, Runnable task) {
        this.queue = queue;
        this.kind = kind;
        this.task = task;
    }

    /**
     * Asks for a run, and cuts short the delay of one that waits. Never blocks; any lock may be held.
     *
     * @return false if no run was added: one was waiting, the item is being cancelled, or the queue is closed
     * @throws java.util.concurrent.RejectedExecutionException if the queue is full
     */
    public boolean enqueue() {
        return queue.enqueue(this, 0);
    }

    /** Like {@link #enqueue}, after a delay. A run that already waits keeps its time. */
    public boolean enqueueAfter(long delayNs) {
        return queue.enqueue(this, delayNs);
    }

    /** Withdraws the waiting run, and tells whether there was one. Never blocks; any lock may be held. */
    public boolean cancel() {
        return queue.cancel(this);
    }

    /**
     * Withdraws the waiting run, tells whether there was one, and waits for the current run, which cannot enqueue the
     * item again (Linux: {@code cancel_work_sync}). An interrupt stays pending.
     *
     * @throws IllegalStateException if the current run is this thread's
     */
    public boolean cancelAndWait() {
        return queue.cancelAndWait(this);
    }

    /**
     * Waits for the runs asked for so far, and cuts a delay short. An interrupt stays pending.
     *
     * @throws IllegalStateException if the current run is this thread's
     */
    public void flush() {
        queue.flush(this);
    }

    @Override
    public String toString() {
        return kind.toString();
    }
}
