package io.jrxe.internal.runtime;

import io.jrxe.internal.lockdep.Lockdep;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * A bounded queue of {@link WorkItem}s (Linux: {@code struct workqueue_struct}). With one thread, items run in the order
 * in which they became due. It has no flush, so nobody can wait for it. Thread safe; its monitor is a leaf.
 */
public final class WorkQueue implements AutoCloseable {
    private static final Failures FAILURES = new Failures("An item on a workqueue failed");

    private final String name;
    private final int maxThreads;
    private final int capacity;
    private final Scheduler scheduler;
    private final Scheduler.Pool pool;
    private final Lockdep lockdep;
    private final Set<WorkItem> delayed = new HashSet<>();
    private final Set<WorkItem> due = new LinkedHashSet<>();
    private int workers;
    private int running;
    private boolean closed;

    /** Makes a queue on which up to {@code capacity} runs can wait, delayed ones included. */
    public WorkQueue(String name, int maxThreads, int capacity, Scheduler scheduler, Lockdep lockdep) {
        this.name = name;
        this.maxThreads = maxThreads;
        this.capacity = capacity;
        this.scheduler = scheduler;
        this.lockdep = lockdep;
        pool = scheduler.newPool(name, maxThreads);
    }

    /** Makes an item. What the task throws is logged, and harms no other item. */
    public WorkItem newWork(String kind, Runnable task) {
        return new WorkItem(this, kind, task);
    }

    /** Lets the runs that are due finish, without waiting for them, and drops delayed and later ones. */
    @Override
    public synchronized void close() {
        closed = true;
        List.copyOf(delayed).forEach(this::stopDelay);
        dispatch();
    }

    /** Counts the runs that are delayed, due or running. */
    synchronized int size() {
        return delayed.size() + due.size() + running;
    }

    synchronized boolean enqueue(WorkItem item, long delayNs) {
        if (closed || due.contains(item)) {
            return false;
        }
        if (item.timer != null) {
            if (delayNs <= 0) {
                endDelay(item);
            }
            return false;
        }
        if (delayed.size() + due.size() >= capacity) {
            throw new RejectedExecutionException("The workqueue " + name + " is full: " + capacity + " items wait");
        }
        if (delayNs <= 0) {
            makeDue(item);
        } else {
            long delay = ++item.timerGeneration;
            item.timer = scheduler.schedule(delayNs, () -> onTimer(item, delay));
            delayed.add(item);
        }
        return true;
    }

    synchronized boolean cancel(WorkItem item) {
        return due.remove(item) || stopDelay(item);
    }

    /** A timer can fire although it was cancelled, and must not end a later delay. */
    private synchronized void onTimer(WorkItem item, long delay) {
        if (item.timerGeneration == delay) {
            endDelay(item);
        }
    }

    private void endDelay(WorkItem item) {
        if (stopDelay(item)) {
            makeDue(item);
        }
    }

    private boolean stopDelay(WorkItem item) {
        if (item.timer != null) {
            item.timer.cancel();
            item.timer = null;
        }
        return delayed.remove(item);
    }

    private void makeDue(WorkItem item) {
        due.add(item);
        dispatch();
    }

    private void dispatch() {
        if (workers < maxThreads && nextRunnable() != null) {
            pool.execute(this::runNext);
            workers++;
        } else if (closed && workers == 0) {
            pool.close();
        }
    }

    private @Nullable WorkItem nextRunnable() {
        for (WorkItem item : due) {
            if (!item.running) {
                return item;
            }
        }
        return null;
    }

    /** Runs one item and no more, so that a simulation can put other events between two of them. */
    private void runNext() {
        WorkItem item = null;
        try {
            item = begin();
            if (item != null) {
                lockdep.runIsolated("work " + item.name, item.task);
            }
        } catch (RuntimeException | Error e) {
            FAILURES.log(e);
        } finally {
            end(item);
        }
    }

    private synchronized @Nullable WorkItem begin() {
        WorkItem item = nextRunnable();
        if (item != null) {
            due.remove(item);
            item.running = true;
            running++;
        }
        return item;
    }

    private synchronized void end(@Nullable WorkItem item) {
        if (item != null) {
            item.running = false;
            running--;
        }
        workers--;
        dispatch();
    }
}
