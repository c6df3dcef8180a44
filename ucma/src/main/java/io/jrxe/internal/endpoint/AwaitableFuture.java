package io.jrxe.internal.endpoint;

import static java.util.Objects.requireNonNull;

import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.runtime.Signal;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.jspecify.annotations.Nullable;

/** A future whose waits, and those of its dependents, first send what a device holds back, and advance a simulation. */
public class AwaitableFuture<T extends @Nullable Object> extends CompletableFuture<T> {
    @SuppressWarnings("rawtypes")
    private static final AtomicReferenceFieldUpdater<AwaitableFuture, Signal> COMPLETION =
            AtomicReferenceFieldUpdater.newUpdater(AwaitableFuture.class, Signal.class, "completion");

    final EndpointRuntime runtime;
    private volatile @Nullable Signal completion;

    AwaitableFuture(EndpointRuntime runtime) {
        this.runtime = runtime;
    }

    @Override
    public <U extends @Nullable Object> CompletableFuture<U> newIncompleteFuture() {
        return new AwaitableFuture<>(runtime);
    }

    @Override
    public T get() throws InterruptedException, ExecutionException {
        park(Nanos.FOREVER);
        return super.get();
    }

    @Override
    public T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        park(unit.toNanos(timeout));
        return super.get(0, unit);
    }

    @Override
    public T join() {
        boolean interrupted = false;
        while (!isDone()) {
            try {
                park(Nanos.FOREVER);
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        return super.join();
    }

    /** Waits until this is done, and returns false if the time ran out first. */
    boolean park(long timeoutNs) throws InterruptedException {
        return isDone() || beginWait().await(this::isDone, timeoutNs);
    }

    private Signal beginWait() {
        runtime.aboutToWait();
        runtime.stopPolling();
        Signal fresh = new Signal(runtime.scheduler);
        if (!COMPLETION.compareAndSet(this, null, fresh)) {
            return requireNonNull(completion);
        }
        var unused = whenComplete((value, failure) -> fresh.signalAll());
        return fresh;
    }
}
