package io.jrxe.internal.lane;

import org.jspecify.annotations.Nullable;

/**
 * A task for when the lane's lock has been released. It holds its own link, so deferring it cannot run out of memory.
 * Deferring it again before it has begun adds no run.
 */
public abstract class Deferred {
    @Nullable
    Deferred next;

    volatile boolean queued;

    public static Deferred of(Runnable task) {
        return new Deferred() {
            @Override
            protected void run() {
                task.run();
            }
        };
    }

    protected abstract void run();
}
