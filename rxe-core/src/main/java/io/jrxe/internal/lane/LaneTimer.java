package io.jrxe.internal.lane;

import io.jrxe.internal.transport.io.TimerHeap;

/** A task that whoever runs the engine calls after a delay, under the lane lock, which guards this. It needs no thread. */
public final class LaneTimer {
    private final Lane lane;
    private final TimerHeap timers;
    private final TimerHeap.Entry entry;

    public LaneTimer(Lane lane, Runnable task) {
        this.lane = lane;
        timers = lane.engine.io.timers;
        entry = new TimerHeap.Entry(lane.engine.io.dropLog::unexpected) {
            @Override
            public void expire() {
                task.run();
            }
        };
    }

    /** If it is set to an earlier time, that stands. */
    public void setWithin(long delayNs) {
        timers.setNoLaterThan(entry, lane.clock.nanoTime() + delayNs);
    }

    /** Like {@link #setWithin}, for a task that may come a few milliseconds late, which makes sleeping cheaper. */
    public void setRoughly(long delayNs) {
        timers.setRoughly(entry, lane.clock.nanoTime() + delayNs);
    }

    public void cancel() {
        timers.cancel(entry);
    }
}
