package io.jrxe.internal.endpoint;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.runtime.Scheduler;
import io.jrxe.internal.runtime.Waitable;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * The futures of one device that are due to complete on the {@link CallbackPool}. Guarded by the lane lock.
 *
 * <p>Waking a thread costs more than most callbacks, so one worker takes them all. When it has run out it waits as a
 * blocked caller does, and so runs the engine itself. Another worker joins when a callback waits or is slow.
 */
final class CallbackQueue {
    private static final long SLOW_CALLBACK_NS = MICROSECONDS.toNanos(100);

    /** The queue is looked at this often, in case a callback has blocked on something that is not ours. */
    private static final long WATCH_NS = MILLISECONDS.toNanos(1);

    private static final long LINGER_NS = MILLISECONDS.toNanos(5);

    private final CallbackPool pool;
    private final Scheduler scheduler;
    private final Lane lane;
    private final Queue<RequestFuture<?>> due = new ArrayDeque<>();
    private final Waitable changes = new Waitable();

    /** The worker that is counted on to take the next future. */
    private @Nullable Worker current;

    private boolean lingering;
    private boolean starting;
    private boolean watching;
    private long taken;
    private boolean closed;

    CallbackQueue(EndpointRuntime runtime, Lane lane) {
        this.lane = lane;
        pool = runtime.callbacks;
        scheduler = runtime.scheduler;
    }

    @DontInline
    void add(RequestFuture<?> future) {
        if (closed) {
            lane.defer(() -> AbandonableFuture.execute(pool, future::deliver));
            return;
        }
        due.add(future);
        changes.signal();
        if (current == null) {
            startWorker();
        } else if (!lingering) {
            watch();
        }
    }

    /** The timer is about to go, so each future gets a task of its own. */
    void close() {
        closed = true;
        while (!due.isEmpty()) {
            add(due.remove());
        }
        changes.signal();
    }

    private void startWorker() {
        if (!starting) {
            starting = true;
            lane.defer(() -> AbandonableFuture.execute(pool, new Worker()));
        }
    }

    private void watch() {
        if (!watching) {
            watching = true;
            long takenBefore = taken;
            scheduler.schedule(
                    WATCH_NS,
                    () -> lane.run(() -> {
                        watching = false;
                        if (!due.isEmpty() && taken == takenBefore) {
                            replaceWorker();
                        } else if (!due.isEmpty()) {
                            watch();
                        }
                    }));
        }
    }

    private void replaceWorker() {
        current = null;
        if (!due.isEmpty()) {
            startWorker();
        }
    }

    private final class Worker implements CallbackPool.Drainer {
        private boolean begun;
        private boolean ranCallbacks;
        private long takenNs;

        @Override
        public void run() {
            boolean interrupted = Thread.interrupted(); // if the pool has refused this, it runs on a caller's thread
            for (RequestFuture<?> future = next(); future != null; future = next()) {
                ranCallbacks |= future.hasCallbacks();
                future.deliver();
                Thread.interrupted(); // what one callback leaves must not reach the next
            }
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }

        @Override
        public void aboutToWait() {
            lane.run(this::retire);
        }

        @DontInline
        private @Nullable RequestFuture<?> next() {
            lane.enter();
            try {
                boolean slow = begun && scheduler.nanoTime() - takenNs > SLOW_CALLBACK_NS;
                if (!begun) {
                    starting = false;
                } else if (pool.isSaturated()) {
                    retire();
                    return null;
                }
                begun = true;
                current = current == null ? this : current;
                if (due.isEmpty() && current == this && ranCallbacks && lane.isDrivenByCallers() && !closed) {
                    linger();
                }
                RequestFuture<?> future = due.poll();
                if (future == null) {
                    retire();
                    return null;
                }
                taken++;
                takenNs = scheduler.nanoTime();
                if (!due.isEmpty() && slow) {
                    startWorker();
                } else if (!due.isEmpty()) {
                    watch();
                }
                return future;
            } finally {
                lane.exit();
            }
        }

        private void linger() {
            ranCallbacks = false;
            lingering = true;
            try {
                lane.await(changes, scheduler.nanoTime() + LINGER_NS, true);
            } catch (InterruptedException e) { // Nobody stops a worker this way.

            } finally {
                lingering = false;
            }
        }

        private void retire() {
            if (current == this || current == null) {
                replaceWorker();
            }
        }
    }
}
