package io.jrxe.internal.endpoint;

import static java.util.Objects.requireNonNull;

import io.jrxe.internal.Internals;
import io.jrxe.internal.device.RxeContext;
import io.jrxe.internal.lockdep.TrackedLock;
import io.jrxe.internal.runtime.CloseOnce;
import io.jrxe.internal.runtime.Scheduler;
import io.jrxe.verbs.Rxe;
import java.time.Duration;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** The time, threads and locks of one {@code Endpoints}: real ones, or those of a simulation. */
public final class EndpointRuntime {
    private static final int INTERNAL_THREADS = 2;

    public final RxeContext stack;

    public final Scheduler scheduler;
    private final Scheduler.Pool internal;
    final CallbackPool callbacks;

    public EndpointRuntime(Rxe rxe) {
        stack = Internals.STACK.of(rxe);
        scheduler = stack.scheduler;
        internal = scheduler.newPool("endpoint", INTERNAL_THREADS);
        callbacks = new CallbackPool(scheduler, stack.lockdep.newLock("endpoint callbacks"));
    }

    /** Runs our own work, which no user's callback can hold up. */
    public void later(Runnable task) {
        internal.execute(task);
    }

    /** Makes a future that completes on the chosen executor, or else on our pool. */
    public <T extends @Nullable Object> Promise<T> newFuture(@Nullable Executor chosen) {
        return new Promise<>(
                this, chosen == null ? callbacks : task -> chosen.execute(() -> CloseOnce.runCallback(task)));
    }

    /** Makes the future of a blocking call, or throws before the call has started anything. */
    public <T extends @Nullable Object> Promise<T> newBlockingCall(Duration timeout) throws InterruptedException {
        beginBlockingCall(timeout);
        return new Promise<>(this, Runnable::run);
    }

    /** Like {@link #newBlockingCall}, for one that must begin even on a thread that is interrupted. */
    public <T extends @Nullable Object> Promise<T> newPromise() {
        aboutToWait();
        return new Promise<>(this, Runnable::run);
    }

    void beginBlockingCall(Duration timeout) throws InterruptedException {
        requireNonNull(timeout, "timeout");
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        aboutToWait();
    }

    public TrackedLock newLock(String lockClass) {
        return stack.lockdep.newLock(lockClass);
    }

    /** Says that this thread stops polling, so that the devices' loop takes over at once. */
    void stopPolling() {
        stack.aboutToBlock();
    }

    /** Says that this thread, which may be running a callback, is going to wait for an endpoint or a future. */
    void aboutToWait() {
        callbacks.aboutToWait();
    }

    public void close() {
        internal.close();
        callbacks.close();
    }
}
