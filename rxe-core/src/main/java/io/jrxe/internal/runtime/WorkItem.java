package io.jrxe.internal.runtime;

import org.jspecify.annotations.Nullable;

/**
 * A task that can be put on its {@link WorkQueue} again and again (Linux: {@code struct delayed_work}). At most one run
 * waits, and it never runs on two threads at once. No call blocks, so any lock may be held. Thread safe.
 *
 * <p>Each {@code true} from an enqueue is answered by exactly one run, or by one {@code true} from a cancel, so a caller
 * can take a reference for each. The one exception is a delay that {@link WorkQueue#close} cuts off.
 */
public final class WorkItem {
    final String name;
    final Runnable task;
    private final WorkQueue queue;

    // Guarded by the queue.
    boolean running;
    long timerGeneration;
    Scheduler.@Nullable Timer timer;

    WorkItem(WorkQueue queue, String name, Runnable task) {
        this.queue = queue;
        this.name = name;
        this.task = task;
    }

    /**
     * Asks for a run, and cuts short the delay of one that waits.
     *
     * @return false if no run was added: one was waiting, or the queue is closed
     * @throws java.util.concurrent.RejectedExecutionException if the queue is full
     */
    public boolean enqueue() {
        return queue.enqueue(this, 0);
    }

    /** Like {@link #enqueue}, after a delay. A run that already waits keeps its time. */
    public boolean enqueueAfter(long delayNs) {
        return queue.enqueue(this, delayNs);
    }

    /** Withdraws the waiting run, and tells whether there was one. */
    public boolean cancel() {
        return queue.cancel(this);
    }
}
