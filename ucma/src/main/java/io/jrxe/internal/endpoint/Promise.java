package io.jrxe.internal.endpoint;

import io.jrxe.internal.connection.Connection;
import io.jrxe.internal.runtime.Nanos;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The future of a step in the life of a connection or a listener. Either we claim it and deliver a result on its
 * executor, or its user abandons it, by a cancel or a timeout, and we undo the call before it is done. Never both, so
 * no result is lost.
 */
public final class Promise<T extends @Nullable Object> extends AbandonableFuture<T> {
    private static final long GRACE_NS = 1_000_000_000;

    private final Executor executor;
    private final AtomicBoolean claimed = new AtomicBoolean();

    // Made beforehand, since nothing may fail between the claim and the delivery.
    private final Runnable settle = this::settleOutcome;
    private volatile Runnable undo = () -> {};
    private @Nullable T result;
    private @Nullable RuntimeException failure;

    Promise(EndpointRuntime runtime, Executor executor) {
        super(runtime);
        this.executor = executor;
    }

    /** Sets what undoes the call. Call it before the user sees this. */
    void onAbandon(Runnable action) {
        undo = action;
    }

    /** Takes the right to decide the outcome, if nobody has. Any lock may be held. */
    boolean claim() {
        return !claimed.getAndSet(true);
    }

    /** Follows {@link #claim}, with no lock held. */
    void deliver(@Nullable T value) {
        result = value;
        execute(executor, settle);
    }

    public void succeed(@Nullable T value) {
        if (claim()) {
            deliver(value);
        }
    }

    public void fail(RuntimeException cause) {
        if (claim()) {
            failure = cause;
            execute(executor, settle);
        }
    }

    /**
     * The second half of a blocking call: waits for the outcome, and abandons the call on a timeout or an interrupt.
     *
     * @param timeoutNs how long to wait, which may be longer than the {@code timeout} that the caller gave
     * @param whatIsLate makes a timeout's message from " within N ms"
     */
    public T await(long timeoutNs, Duration timeout, UnaryOperator<String> whatIsLate) throws InterruptedException {
        String late = null;
        try {
            if (!park(timeoutNs)) {
                late = whatIsLate.apply(" within " + timeout.toMillis() + " ms");
            }
        } catch (InterruptedException e) {
            if (abandon()) {
                throw e;
            }
            Thread.currentThread().interrupt();
        } catch (RuntimeException | Error e) {
            if (abandon()) {
                throw e;
            }
        }
        if (late != null && abandon()) {
            throw new RdmaException(Reason.TIMED_OUT, late);
        }
        try {
            return join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof RdmaException cause) {
                throw Connection.rethrown(cause);
            }
            throw e.getCause() instanceof RuntimeException misuse ? misuse : e;
        }
    }

    /** For a step that keeps its deadline itself, and can say more of why it passed. This only guards against a stuck pool. */
    T awaitOwnDeadline(Duration timeout, UnaryOperator<String> whatIsLate) throws InterruptedException {
        return await(Math.min(Nanos.of(timeout) + GRACE_NS, Nanos.FOREVER), timeout, whatIsLate);
    }

    @Override
    boolean abandon() {
        if (!claim()) {
            return false;
        }
        undo.run();
        return true;
    }

    private void settleOutcome() {
        if (failure == null) {
            settle(result);
        } else {
            settleExceptionally(failure);
        }
    }
}
