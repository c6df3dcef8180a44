package io.jrxe.internal.endpoint;

import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.runtime.Signal;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** A future whose waits, and those of its dependents, first send what a device holds back, and advance a simulation. */
public class AwaitableFuture<T extends @Nullable Object> extends CompletableFuture<T> {
    private final EndpointRuntime runtime;
    private final AtomicReference<@Nullable Signal> completion = new AtomicReference<>();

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
        if (!isDone()) {
            beginWait().awaitUninterruptibly(this::isDone);
        }
        return super.join();
    }

    /** Waits until this is done, and returns false if the time ran out first. */
    public final boolean park(long timeoutNs) throws InterruptedException {
        return isDone() || beginWait().await(this::isDone, timeoutNs);
    }

    private Signal beginWait() {
        runtime.aboutToWait();
        runtime.stopPolling();
        Signal fresh = new Signal(runtime.scheduler);
        Signal earlier = completion.compareAndExchange(null, fresh);
        if (earlier != null) {
            return earlier;
        }
        var unused = whenComplete((value, failure) -> fresh.signalAll());
        return fresh;
    }
}
