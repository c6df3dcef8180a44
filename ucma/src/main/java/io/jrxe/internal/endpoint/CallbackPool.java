package io.jrxe.internal.endpoint;

import io.jrxe.internal.lockdep.TrackedLock;
import io.jrxe.internal.runtime.Failures;
import io.jrxe.internal.runtime.Scheduler;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Where futures complete by default. A few threads do, until every one of them runs a callback that has waited for an
 * endpoint. What such a callback waits for may be queued behind it, so spare threads then take over.
 */
public final class CallbackPool implements Executor {
    public static final int THREADS = Math.max(4, Runtime.getRuntime().availableProcessors());
    private static final int SPARE_THREADS = 256;

    private final Scheduler.Pool regular;
    private final Scheduler.Pool spare;
    private final Queue<Run> queued = new ConcurrentLinkedQueue<>();

    @SuppressWarnings("ThreadLocalUsage") // Each pool has its own threads.
    private final ThreadLocal<@Nullable Run> running = new ThreadLocal<>();

    /** The tasks that are queued for regular threads, or run on one. */
    private final AtomicInteger unfinished = new AtomicInteger();

    /** No monitor, since the thread that sends ACKs takes it, and must not wait behind a virtual thread. */
    private final TrackedLock lock;

    // Made beforehand, since a task must not be lost for want of memory.
    private final Supplier<@Nullable Run> next = queued::poll;

    @SuppressWarnings("UnnecessaryLambda")
    private final Runnable removeWaiter = () -> this.waiting--;

    private int waiting;
    private boolean closed;

    CallbackPool(Scheduler scheduler, TrackedLock lock) {
        this.lock = lock;
        regular = scheduler.newPool("future", THREADS);
        spare = scheduler.newPool("future-spare", SPARE_THREADS);
    }

    @Override
    public void execute(Runnable task) {
        lock.lock();
        try {
            if (closed) {
                throw new RejectedExecutionException();
            } else if (waiting >= THREADS) {
                spare.execute(new Run(task, false));
            } else {
                regular.execute(this::runNext); // first, so that no task is queued without a run
                queued.add(new Run(task, true));
                unfinished.incrementAndGet();
            }
        } finally {
            lock.unlock();
        }
    }

    /** Whether a task waits for a thread. */
    boolean isSaturated() {
        return unfinished.get() > THREADS;
    }

    /** Whether another task would start at once. */
    boolean hasIdleThread() {
        return unfinished.get() < THREADS;
    }

    /** Any thread calls this before it waits for an endpoint or a future. */
    void aboutToWait() {
        Run run = running.get();
        if (run != null) {
            run.aboutToWait();
        }
    }

    void close() {
        lock.run(() -> closed = true);
        regular.close();
        spare.close();
    }

    private void runNext() {
        Run run = lock.get(next);
        if (run != null) {
            run.run();
        }
    }

    /** Returns the tasks for which no regular thread is left. */
    private List<Runnable> addWaiter() {
        if (++waiting < THREADS) {
            return List.of();
        }
        List<Runnable> stranded = queued.stream().map(run -> run.task).toList();
        unfinished.addAndGet(-queued.size());
        queued.clear();
        return stranded;
    }

    /** A task that runs many callbacks, and must know when one of them waits. */
    interface Drainer extends Runnable {
        void aboutToWait();
    }

    private final class Run implements Runnable {
        private final Runnable task;
        private final boolean onRegularThread;
        private final Runnable begin = this::begin;
        /** A simulation can run one callback on top of another that waits. */
        private @Nullable Run outer;

        private boolean hasWaited;

        Run(Runnable task, boolean onRegularThread) {
            this.task = task;
            this.onRegularThread = onRegularThread;
        }

        @Override
        public void run() {
            Failures.retry(begin);
            try {
                task.run();
            } finally {
                running.set(outer);
                if (hasWaited) {
                    lock.run(removeWaiter);
                }
                if (onRegularThread) {
                    unfinished.decrementAndGet();
                }
            }
        }

        /** A new thread needs memory for its thread-local. */
        private void begin() {
            outer = running.get();
            running.set(this);
        }

        void aboutToWait() {
            if (onRegularThread && !hasWaited) {
                hasWaited = true;
                lock.get(CallbackPool.this::addWaiter)
                        .forEach(stranded -> AbandonableFuture.execute(CallbackPool.this, stranded));
            }
            if (task instanceof Drainer many) {
                many.aboutToWait();
            }
        }
    }
}
