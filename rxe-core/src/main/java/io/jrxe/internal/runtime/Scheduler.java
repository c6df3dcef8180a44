package io.jrxe.internal.runtime;

import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;

/** Time, threads and waiting: real ones, or those of a simulation that runs on the caller's thread. */
public interface Scheduler extends AutoCloseable {
    /** A monotonic clock. Compare its values by subtraction. */
    long nanoTime();

    /** Runs a short task that never blocks, once. After {@link #close} the task is dropped. */
    Timer schedule(long delayNs, Runnable task);

    /** Runs a task when the JVM begins to exit, or at once if it has. A simulation never exits. */
    default Timer atExit(Runnable task) {
        return () -> {};
    }

    /** Makes a pool that runs up to {@code maxThreads} tasks at once and keeps no idle thread for long. */
    Pool newPool(String name, int maxThreads);

    /**
     * Blocks until the thread is unparked or the time is up, and may return early. A simulation runs its next event
     * instead.
     */
    void park(long timeoutNs) throws InterruptedException;

    /** Ends a {@link #park} of that thread, or its next one. */
    default void unpark(Thread thread) {
        LockSupport.unpark(thread);
    }

    @Override
    void close();

    /** A scheduled task. */
    interface Timer {
        /** Forgets the task, unless it has started. Does not wait. */
        void cancel();
    }

    /** Threads for tasks that may block. With one thread, tasks run in order. */
    interface Pool extends Executor, AutoCloseable {
        /** Lets queued tasks finish, without waiting for them, and drops later ones. */
        @Override
        void close();
    }
}
