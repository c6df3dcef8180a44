package io.jrxe.internal.work;

import io.jrxe.internal.lockdep.Lockdep;
import io.jrxe.internal.lockdep.PseudoLock;
import io.jrxe.lockdep.LockValidator;
import java.lang.System.Logger.Level;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A bounded queue of {@link WorkItem} (Linux: {@code struct workqueue_struct}). With one thread, items run in the order in
 * which they became due. Thread safe.
 *
 * <p>A run holds two pseudo-locks, named after the queue and after its kind of work, so the validator sees every flush
 * that could deadlock. The queue's own monitor is a leaf, and nothing blocks inside it.
 */
public final class WorkQueue implements AutoCloseable {
    private static final System.Logger LOG = System.getLogger("io.jrxe");

    private final String name;
    private final int maxThreads;
    private final int capacity;
    private final Scheduler scheduler;
    private final Scheduler.Pool pool;
    private final Signal progress;
    private final Lockdep lockdep;
    private final PseudoLock wholeQueue;
    private final Map<String, PseudoLock> kinds = new ConcurrentHashMap<>();

    private final Object lock = new Object();
    private final Set<WorkItem> delayed = new HashSet<>();
    private final Set<WorkItem> due = new LinkedHashSet<>();
    private final Set<WorkItem> running = new HashSet<>();
    private long lastTicket;
    private int workers;
    private boolean closed;

    /** Makes a queue on which up to {@code capacity} runs can wait, delayed ones included. */
    public WorkQueue(String name, int maxThreads, int capacity, Scheduler scheduler, LockValidator validator) {
        this.name = name;
        this.maxThreads = maxThreads;
        this.capacity = capacity;
        this.scheduler = scheduler;
        this.pool = scheduler.newPool(name, maxThreads);
        this.progress = new Signal(scheduler);
        this.lockdep = Lockdep.of(validator);
        this.wholeQueue = lockdep.newPseudoLock(queueClass(name));
    }

    /** The lock class of the queue with this name. */
    public static String queueClass(String name) {
        return "workqueue " + name;
    }

    /** The lock class of this kind of work. */
    public static String workClass(String kind) {
        return "work " + kind;
    }

    /** Makes an item. What the task throws is logged, and harms no other item. */
    public WorkItem newWork(String kind, Runnable task) {
        return new WorkItem(this, kinds.computeIfAbsent(kind, k -> lockdep.newPseudoLock(workClass(k))), task);
    }

    /** Counts the runs that are delayed, due or running. */
    public int size() {
        synchronized (lock) {
            return delayed.size() + due.size() + running.size();
        }
    }

    /**
     * Waits for the runs that are due or running now, but not for delayed ones. An interrupt stays pending.
     *
     * @throws IllegalStateException if one of them is this thread's
     */
    public void flush() {
        wholeQueue.mayWait();
        long ticket;
        synchronized (lock) {
            refuseSelfWait(running);
            ticket = lastTicket;
        }
        await(
                wholeQueue,
                () -> (due.isEmpty() || due.iterator().next().waitingTicket > ticket)
                        && running.stream().allMatch(work -> work.runningTicket > ticket));
    }

    /** Lets the runs that are due finish, without waiting for them, and drops delayed and later ones. */
    @Override
    public void close() {
        synchronized (lock) {
            closed = true;
            List.copyOf(delayed).forEach(this::stopDelay);
            dispatch();
        }
    }

    boolean enqueue(WorkItem work, long delayNs) {
        synchronized (lock) {
            if (closed || work.cancellers > 0 || work.waitingTicket != WorkItem.NONE) {
                return false;
            }
            if (work.timer != null) {
                if (delayNs <= 0) {
                    endDelay(work);
                }
                return false;
            }
            if (delayed.size() + due.size() >= capacity) {
                throw new RejectedExecutionException("The workqueue " + name + " is full: " + capacity + " items wait");
            }
            if (delayNs <= 0) {
                makeDue(work);
            } else {
                long delay = ++work.delays;
                delayed.add(work);
                work.timer = scheduler.schedule(delayNs, () -> onTimer(work, delay));
            }
            return true;
        }
    }

    boolean cancel(WorkItem work) {
        synchronized (lock) {
            if (!due.remove(work)) {
                return stopDelay(work);
            }
            work.waitingTicket = WorkItem.NONE;
        }
        progress.signalAll();
        return true;
    }

    boolean cancelAndWait(WorkItem work) {
        // Unlike a flush, this waits only for a current run, never for the items ahead on an ordered queue.
        work.kind.mayWait();
        synchronized (lock) {
            refuseSelfWait(List.of(work));
            work.cancellers++;
        }
        try {
            boolean withdrawn = cancel(work);
            await(work.kind, () -> work.runner == null);
            return withdrawn;
        } finally {
            synchronized (lock) {
                work.cancellers--;
            }
        }
    }

    void flush(WorkItem work) {
        work.kind.mayWait();
        if (maxThreads == 1) {
            wholeQueue.mayWait();
        }
        long ticket;
        synchronized (lock) {
            refuseSelfWait(maxThreads == 1 ? running : List.of(work));
            endDelay(work);
            ticket = lastTicket;
        }
        await(work.kind, () -> work.waitingTicket > ticket && work.runningTicket > ticket);
    }

    private void await(PseudoLock awaited, BooleanSupplier condition) {
        BooleanSupplier locked = () -> {
            synchronized (lock) {
                return condition.getAsBoolean();
            }
        };
        awaited.await(timeoutNs -> progress.await(locked, timeoutNs));
    }

    private void refuseSelfWait(Collection<WorkItem> awaited) {
        if (awaited.stream().anyMatch(work -> Thread.currentThread().equals(work.runner))) {
            throw new IllegalStateException("Work on the workqueue " + name + " would wait for itself");
        }
    }

    private void onTimer(WorkItem work, long delay) {
        synchronized (lock) {
            // A timer can fire although it was cancelled, and must not end a later delay.
            if (work.delays == delay) {
                endDelay(work);
            }
        }
    }

    private void endDelay(WorkItem work) {
        if (stopDelay(work)) {
            makeDue(work);
        }
    }

    private boolean stopDelay(WorkItem work) {
        if (work.timer != null) {
            work.timer.cancel();
            work.timer = null;
        }
        return delayed.remove(work);
    }

    private void makeDue(WorkItem work) {
        work.waitingTicket = ++lastTicket;
        due.add(work);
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
        for (WorkItem work : due) {
            if (work.runner == null) {
                return work;
            }
        }
        return null;
    }

    /** Runs one item and no more, so that a simulation can put other events between two of them. */
    private void runNext() {
        WorkItem work = begin();
        try {
            if (work != null) {
                lockdep.runIsolated(work.toString(), () -> run(work));
            }
        } finally {
            end(work);
        }
    }

    private @Nullable WorkItem begin() {
        synchronized (lock) {
            WorkItem work = nextRunnable();
            if (work != null) {
                due.remove(work);
                running.add(work);
                work.runningTicket = work.waitingTicket;
                work.waitingTicket = WorkItem.NONE;
                work.runner = Thread.currentThread();
            }
            return work;
        }
    }

    private void run(WorkItem work) {
        wholeQueue.enter();
        work.kind.enter();
        try {
            work.task.run();
        } catch (RuntimeException | Error e) {
            LOG.log(Level.ERROR, "The " + work + " on the workqueue " + name + " failed", e);
        } finally {
            work.kind.exit();
            wholeQueue.exit();
        }
    }

    private void end(@Nullable WorkItem work) {
        synchronized (lock) {
            if (work != null) {
                running.remove(work);
                work.runningTicket = WorkItem.NONE;
                work.runner = null;
            }
            workers--;
            dispatch();
        }
        progress.signalAll();
    }
}
