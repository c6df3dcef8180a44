package io.jrxe.internal.lane;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.internal.transport.io.TimerHeap;
import java.util.concurrent.Executor;

/**
 * Gets a task from under the lane's lock to an executor. If the executor throws, because its queue or the heap is full,
 * the lane's timers try again, so whoever counts on the task is not left waiting.
 */
public final class Handoff extends Deferred {
    private static final long RETRY_NS = MILLISECONDS.toNanos(1);

    private final Lane lane;
    private final Executor executor;
    private final Runnable task;
    private final TimerHeap.Entry retry;

    public Handoff(Lane lane, Executor executor, Runnable task) {
        this.lane = lane;
        this.executor = executor;
        this.task = task;
        retry = new Retry();
    }

    /** Under the lane's lock. */
    public void submit() {
        lane.defer(this);
    }

    @Override
    protected void run() {
        try {
            executor.execute(task);
        } catch (RuntimeException | Error refused) {
            lane.enter();
            try {
                lane.engine.io.timers.setNoLaterThan(retry, lane.clock.nanoTime() + RETRY_NS);
            } finally {
                lane.exit();
            }
        }
    }

    private final class Retry extends TimerHeap.Entry {
        Retry() {
            super(lane.engine.io.dropLog::unexpected);
        }

        @Override
        public void expire() {
            submit();
        }
    }
}
