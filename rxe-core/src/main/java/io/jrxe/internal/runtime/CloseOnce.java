package io.jrxe.internal.runtime;

import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Runs a close once, and makes whoever comes second wait for its end. Thread safe. */
public final class CloseOnce {
    private final Scheduler scheduler;
    private final Signal ended;
    private final AtomicReference<@Nullable Thread> closer = new AtomicReference<>();
    private volatile boolean done;

    public CloseOnce(Scheduler scheduler) {
        this.scheduler = scheduler;
        ended = new Signal(scheduler);
    }

    public boolean hasBegun() {
        return closer.get() != null;
    }

    /** A callback does not wait, since the first caller may be waiting for it. */
    public void run(Runnable close) {
        Thread first = closer.compareAndExchange(null, Thread.currentThread());
        if (first == null) {
            try {
                close.run();
            } finally {
                done = true;
                ended.signalAll();
            }
        } else if (!done && !first.equals(Thread.currentThread()) && !scheduler.inCallback()) {
            ended.awaitUninterruptibly(() -> done);
        }
    }
}
