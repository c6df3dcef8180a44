package io.jrxe.internal.runtime;

import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs a close once, and makes whoever comes second wait for its end. Thread safe. */
public final class CloseOnce {
    private static final Failures FAILURES = new Failures("A callback runs with no memory left");

    /** One mark serves all stacks, since a callback of one may close another. It holds no class of ours. */
    private static final ThreadLocal<@Nullable Boolean> IN_CALLBACK = new ThreadLocal<>();

    private final Signal ended;
    private final AtomicReference<@Nullable Thread> closer = new AtomicReference<>();
    private volatile boolean done;

    public CloseOnce(Scheduler scheduler) {

        ended = new Signal(scheduler);
    }

    /** Runs a user's callback, or a task of ours: something that a close may be waiting for. */
    public static void runCallback(Runnable callback) {
        runCallback(callback, Runnable::run);
    }

    /** The callback runs even if there is no memory for the mark. */
    public static <T> void runCallback(T argument, Consumer<T> callback) {
        boolean marked = false;
        try {
            if (!inCallback()) {
                IN_CALLBACK.set(true);
                marked = true;
            }
        } catch (OutOfMemoryError e) {
            FAILURES.log(e);
        }
        try {
            callback.accept(argument);
        } finally {
            if (marked) {
                IN_CALLBACK.set(null);
            }
        }
    }

    public static boolean inCallback() {
        return IN_CALLBACK.get() != null;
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
