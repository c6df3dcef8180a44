package io.jrxe.ucma;

import static java.util.Objects.requireNonNull;

import io.jrxe.internal.Bridge;
import io.jrxe.internal.work.Scheduler;
import io.jrxe.internal.work.Signal;
import io.jrxe.lockdep.CheckedLock;
import io.jrxe.verbs.Rxe;
import java.time.Duration;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** The time, threads and locks of one {@link Endpoints}: real ones, or those of a simulation. */
final class EndpointRuntime {
    private static final int INTERNAL_THREADS = 2;

    private final Rxe rxe;
    private final Scheduler scheduler;
    private final Scheduler.Pool internal;
    private final CallbackPool callbacks;

    EndpointRuntime(Rxe rxe) {
        this.rxe = rxe;
        scheduler = Bridge.get().environment(rxe).scheduler();
        internal = scheduler.newPool("endpoint", INTERNAL_THREADS);
        callbacks = new CallbackPool(scheduler);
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
        return new Promise<>(
                this, chosen == null ? callbacks : task -> chosen.execute(() -> scheduler.runCallback(task)));
    }

    /** Makes a future that no user sees, and that can therefore complete on any thread. */
    <T extends @Nullable Object> Promise<T> newPrivateFuture() {
        return new Promise<>(this, Runnable::run);
    }

    /** Makes the future of a blocking call, or throws before the call has started anything. */
    <T extends @Nullable Object> Promise<T> newBlockingCall(Duration timeout) throws InterruptedException {
        requireNonNull(timeout, "timeout");
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        aboutToWait();
        return newPrivateFuture();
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

    /** Says that this thread, which may be running a callback, is going to wait for an endpoint or a future. */
    void aboutToWait() {
        callbacks.aboutToWait();
    }

    void close() {
        internal.close();
        callbacks.close();
    }
}
