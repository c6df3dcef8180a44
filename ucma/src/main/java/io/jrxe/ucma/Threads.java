package io.jrxe.ucma;

import io.jrxe.internal.Bridge;
import io.jrxe.internal.work.Scheduler;
import io.jrxe.internal.work.Signal;
import io.jrxe.lockdep.CheckedLock;
import io.jrxe.verbs.Rxe;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/** The time, threads and locks of one {@link Endpoints}: real ones, or those of a simulation. */
final class Threads {
    private static final int INTERNAL_THREADS = 2;
    private static final int CALLBACK_THREADS = Math.max(4, Runtime.getRuntime().availableProcessors());

    private final Rxe rxe;
    private final Scheduler scheduler;
    private final Scheduler.Pool internal;
    private final Scheduler.Pool callbacks;
    private boolean closed;

    Threads(Rxe rxe) {
        this.rxe = rxe;
        scheduler = Bridge.get().environment(rxe).scheduler();
        internal = scheduler.newPool("endpoint", INTERNAL_THREADS);
        callbacks = scheduler.newPool("future", CALLBACK_THREADS);
    }

    Scheduler scheduler() {
        return scheduler;
    }

    /** Runs our own work, which no user's callback can hold up. */
    void later(Runnable task) {
        internal.execute(task);
    }

    /** Makes a future that completes on the options' executor, or else on our pool. */
    <T extends @Nullable Object> Promise<T> newFuture(EndpointOptions options) {
        Executor chosen = options.executor();
        return new Promise<>(this, chosen == null ? this::runCallback : chosen);
    }

    /** Makes a future that no user sees, and that can therefore complete on any thread. */
    <T extends @Nullable Object> Promise<T> newPrivateFuture() {
        return new Promise<>(this, Runnable::run);
    }

    CheckedLock newLock(String lockClass) {
        return rxe.lockValidator().newLock(lockClass);
    }

    Signal newSignal() {
        return new Signal(scheduler);
    }

    /** Says that this thread stops polling, so that the devices' loop takes over at once. */
    void stopPolling() {
        Bridge.get().aboutToBlock(rxe);
    }

    synchronized void close() {
        closed = true;
        internal.close();
        callbacks.close();
    }

    private synchronized void runCallback(Runnable task) {
        if (closed) {
            throw new RejectedExecutionException();
        }
        callbacks.execute(task);
    }
}
