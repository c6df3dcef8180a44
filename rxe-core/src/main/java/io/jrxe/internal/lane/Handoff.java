package io.jrxe.internal.lane;

import io.jrxe.internal.runtime.Failures;
import java.util.concurrent.Executor;

/**
 * Gets a task from under the lane's lock to an executor. If the executor throws, because its queue or the heap is full,
 * the lane's timers try again, so whoever counts on the task is not left waiting.
 */
public final class Handoff extends Deferred {

    private final Lane lane;
    private final Executor executor;
    private final Runnable task;
    private final LaneTimer retry;

    public Handoff(Lane lane, Executor executor, Runnable task) {
        this.lane = lane;
        this.executor = executor;
        this.task = task;
        retry = new LaneTimer(lane, this::submit);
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
                retry.setWithin(Failures.PAUSE_NS);
            } finally {
                lane.exit();
            }
        }
    }
}
