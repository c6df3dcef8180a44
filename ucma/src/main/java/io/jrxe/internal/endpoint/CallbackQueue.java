package io.jrxe.internal.endpoint;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.lane.Handoff;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.lane.LaneTimer;
import io.jrxe.internal.runtime.Scheduler;
import io.jrxe.internal.runtime.Waitable;
import org.jspecify.annotations.Nullable;

/**
 * The futures of one lane that are due to complete on the {@link CallbackPool}. Guarded by the lane lock.
 *
 * <p>Waking a thread costs more than most callbacks, so one worker takes them all. When it has run out it waits as a
 * blocked caller does, and so runs the engine itself. Another worker joins when a callback waits for an endpoint, or a
 * future has been left waiting.
 */
final class CallbackQueue {
    /** A future that has waited this long gets another worker, since a callback is slow or has blocked. Row: {@code endpoint-general callbacks-16}. */
    private static final long MAX_WAIT_NS = MILLISECONDS.toNanos(1);
    /** How long a worker waits for the next future before it gives its thread back. Row: {@code endpoint-general callbacks-1}. */
    private static final long LINGER_NS = MILLISECONDS.toNanos(5);

    private final CallbackPool pool;
    private final Scheduler scheduler;
    private final Lane lane;
    private final Handoff newWorker;
    private final LaneTimer watch;
    private final Waitable changes = new Waitable();

    // The futures hold the links, so that adding one cannot fail.
    private @Nullable RequestFuture<?> first;
    private @Nullable RequestFuture<?> last;

    /** The worker that is counted on to take the next future. */
    private @Nullable Worker current;
    /** It was due when the watch was set, and has not been taken since. */
    private @Nullable RequestFuture<?> watched;

    private boolean watching;
    private boolean lingering;
    private boolean starting;
    private boolean closed;

    CallbackQueue(EndpointRuntime runtime, Lane lane) {
        this.lane = lane;
        pool = runtime.callbacks;
        scheduler = runtime.scheduler;
        newWorker = new Handoff(lane, Runnable::run, () -> AbandonableFuture.execute(pool, new Worker()));
        watch = new LaneTimer(lane, this::onWatch);
    }

    @DontInline
    void add(RequestFuture<?> future) {
        if (closed) {
            lane.defer(() -> AbandonableFuture.execute(pool, future::deliver));
            return;
        }
        if (last == null) {
            first = future;
        } else {
            last.nextDue = future;
        }
        last = future;
        changes.signal();
        if (current == null) {
            startWorker();
        } else if (!lingering) {
            watch();
        }
    }

    /** The lane's timers may be about to stop, so each future gets a task of its own. */
    void close() {
        closed = true;
        for (RequestFuture<?> future = poll(); future != null; future = poll()) {
            add(future);
        }
        changes.signal();
    }

    private @Nullable RequestFuture<?> poll() {
        RequestFuture<?> future = first;
        if (future != null) {
            first = future.nextDue;
            last = first == null ? null : last;
            future.nextDue = null;
            watched = future == watched ? null : watched;
        }
        return future;
    }

    private void startWorker() {
        if (!starting) {
            starting = true;
            newWorker.submit();
        }
    }

    private void watch() {
        if (!watching && last != null) {
            watch.setWithin(MAX_WAIT_NS);
            watching = true;
            watched = last;
        }
    }

    private void onWatch() {
        watching = false;
        if (watched != null) {
            replaceWorker();
        }
        watch();
    }

    private void replaceWorker() {
        current = null;
        if (first != null) {
            startWorker();
        }
    }

    private final class Worker implements CallbackPool.Drainer {
        private boolean begun;
        private boolean ranCallbacks;

        @Override
        public void run() {
            boolean interrupted = Thread.interrupted(); // if the pool has refused this, it runs on a caller's thread
            for (RequestFuture<?> future = next(); future != null; future = next()) {
                ranCallbacks |= future.hasStages();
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
                if (!begun) {
                    starting = false;
                } else if (pool.isSaturated()) {
                    retire();
                    return null;
                }
                begun = true;
                current = current == null ? this : current;
                if (first == null
                        && current == this
                        && ranCallbacks
                        && lane.isDrivenByCallers()
                        && pool.hasIdleThread()
                        && !closed) {
                    linger();
                }
                RequestFuture<?> future = poll();
                if (future == null) {
                    retire();
                } else {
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
