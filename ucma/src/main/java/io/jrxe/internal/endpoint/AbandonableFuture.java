package io.jrxe.internal.endpoint;

import io.jrxe.internal.runtime.Failures;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The future of one call. Whoever completes it from outside gives the call up, unless its outcome is decided. */
abstract class AbandonableFuture<T extends @Nullable Object> extends AwaitableFuture<T> {
    AbandonableFuture(EndpointRuntime runtime) {
        super(runtime);
    }

    /** Undoes the call, or returns false if it is too late. */
    abstract boolean abandon();

    @Override
    public final boolean cancel(boolean mayInterruptIfRunning) {
        return abandon() ? super.cancel(mayInterruptIfRunning) : isCancelled();
    }

    @Override
    public final boolean complete(T value) {
        return abandon() && super.complete(value);
    }

    @Override
    public final CompletableFuture<T> completeAsync(Supplier<? extends T> supplier, Executor on) {
        var unused = CompletableFuture.supplyAsync(supplier, on)
                .handle((value, e) -> e == null ? complete(value) : completeExceptionally(e));
        return this;
    }

    @Override
    public final boolean completeExceptionally(Throwable failure) {
        return abandon() && super.completeExceptionally(failure);
    }

    final void settle(@Nullable T value) {
        super.complete(value);
    }

    /** Unlike a result, a failure takes memory to store, and a full heap is when futures fail. */
    final void settleExceptionally(RuntimeException failure) {
        while (!isDone()) {
            try {
                super.completeExceptionally(failure);
            } catch (OutOfMemoryError e) {
                LockSupport.parkNanos(Failures.PAUSE_NS);
            }
        }
    }

    /** An executor that was shut down, or is broken, must not leave a waiter hanging. */
    static void execute(Executor executor, Runnable completion) {
        try {
            executor.execute(completion);
        } catch (RuntimeException | Error e) {
            completion.run();
        }
    }
}
