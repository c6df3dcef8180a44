package io.jrxe.internal.runtime;

import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Runs a close once, and makes whoever comes second wait for its end. Thread safe. */
public final class CloseOnce {
    /** One mark serves all stacks, since a callback of one may close another. */
    private static final ThreadLocal<Boolean> IN_CALLBACK = ThreadLocal.withInitial(() -> false);

    private final Signal ended;
    private final AtomicReference<@Nullable Thread> closer = new AtomicReference<>();
    private volatile boolean done;

    public CloseOnce(Scheduler scheduler) {

        ended = new Signal(scheduler);
    }

    /** Runs a user's callback, or a task of ours: something that a close may be waiting for. */
    public static void runCallback(Runnable callback) {
        Boolean outer = IN_CALLBACK.get();
        IN_CALLBACK.set(true);
        try {
            callback.run();
        } finally {
            IN_CALLBACK.set(outer);
        }
    }

    public static boolean inCallback() {
        return IN_CALLBACK.get();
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
        } else if (!done && !first.equals(Thread.currentThread()) && !inCallback()) {
            ended.awaitUninterruptibly(() -> done);
        }
    }
}
