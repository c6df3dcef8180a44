package io.jrxe.internal.endpoint;

import io.jrxe.internal.runtime.Scheduler;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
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
    private final Queue<Runnable> queued = new ArrayDeque<>();

    /** On a regular thread, whether its callback has waited. */
    @SuppressWarnings("ThreadLocalUsage") // Each pool has its own threads.
    private final ThreadLocal<@Nullable Boolean> hasWaited = new ThreadLocal<>();

    private int waiting;
    private boolean closed;

    CallbackPool(Scheduler scheduler) {
        regular = scheduler.newPool("future", THREADS);
        spare = scheduler.newPool("future-spare", SPARE_THREADS);
    }

    @Override
    public synchronized void execute(Runnable task) {
        if (closed) {
            throw new RejectedExecutionException();
        } else if (waiting >= THREADS) {
            spare.execute(task);
        } else {
            queued.add(task);
            regular.execute(this::runNext);
        }
    }

    /** Any thread calls this before it waits for an endpoint or a future. */
    void aboutToWait() {
        if (Boolean.FALSE.equals(hasWaited.get())) {
            hasWaited.set(true);
            for (Runnable stranded : addWaiter()) {
                try {
                    execute(stranded);
                } catch (RejectedExecutionException e) {
                    stranded.run();
                }
            }
        }
    }

    synchronized void close() {
        closed = true;
        regular.close();
        spare.close();
    }

    private void runNext() {
        Runnable task = next();
        if (task == null) {
            return;
        }
        Boolean outer = hasWaited.get(); // A simulation can run one callback on top of another that waits.
        hasWaited.set(false);
        try {
            task.run();
        } finally {
            if (Boolean.TRUE.equals(hasWaited.get())) {
                removeWaiter();
            }
            hasWaited.set(outer);
        }
    }

    private synchronized @Nullable Runnable next() {
        return queued.poll();
    }

    /** Returns the tasks for which no regular thread is left. */
    private synchronized List<Runnable> addWaiter() {
        if (++waiting < THREADS) {
            return List.of();
        }
        List<Runnable> stranded = List.copyOf(queued);
        queued.clear();
        return stranded;
    }

    private synchronized void removeWaiter() {
        waiting--;
    }
}
