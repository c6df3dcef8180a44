package io.jrxe.internal.endpoint;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.runtime.CloseOnce;
import io.jrxe.internal.runtime.Nanos;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The future of a request. Its outcome is decided under the lane lock, and so is a cancel, so only one of them wins.
 *
 * <p>It completes on the executor, since callbacks run where it does. One that has none needs no executor: the thread
 * that made it or waits for it completes it on the spot, if that thread is in the engine.
 */
final class RequestFuture<T extends @Nullable Object> extends AbandonableFuture<T> implements Runnable {
    @SuppressWarnings("rawtypes")
    private static final AtomicIntegerFieldUpdater<RequestFuture> STAGES =
            AtomicIntegerFieldUpdater.newUpdater(RequestFuture.class, "stages");

    private static final int NONE = 0;
    private static final int SOME = 1;

    /** It is being completed on the spot, so a new stage must wait for that. */
    private static final int TOO_LATE = 2;

    private static final int DELIVERED = 3;

    /** The wait for that is bounded, since a stage from {@code allOf} may be running there, and wait for the adder. */
    private static final long DELIVERY_WAIT_NS = SECONDS.toNanos(1);

    private final Calls<?> calls;
    private volatile int stages;

    // Guarded by the lane lock.
    private @Nullable Call call;
    private @Nullable Thread creator;
    private int joiners;
    private boolean awaitsDispatch;
    private @Nullable Object outcome;

    RequestFuture(Calls<?> calls, Call call) {
        super(calls.runtime);
        this.calls = calls;
        this.call = call;
        call.future = this;
        joiners = 1; // the call that makes it, which dispatches an early outcome as a joiner would
    }

    /**
     * Ends the call that made it. An outcome that is known by now goes to the executor, or else a callback that asks
     * for the next message could recurse without end.
     */
    RequestFuture<T> started() {
        calls.path.lane.engine.finishCompletions();
        joiners = 0;
        if (awaitsDispatch) {
            dispatch(false);
        }
        creator = Thread.currentThread();
        return this;
    }

    /** Under the lane lock. */
    @DontInline
    void decide(@Nullable Object result, @Nullable RuntimeException failure) {
        call = null;
        outcome = failure == null ? result : failure;
        awaitsDispatch = true;
        if (joiners == 0) {
            dispatch(Thread.currentThread().equals(creator));
        }
    }

    boolean hasCallbacks() {
        return stages == SOME || getNumberOfDependents() > 0;
    }

    /** Completes it, with no lock held. */
    @SuppressWarnings("unchecked") // the kind of request settles the type of its result
    void deliver() {
        if (outcome instanceof RuntimeException failure) {
            settleExceptionally(failure);
        } else {
            settle((T) outcome);
        }
    }

    /** The end of {@link #dispatch}, once the lock is released. */
    @Override
    @DontInline
    public void run() {
        if (calls.executor != null) {
            execute(calls.executor, () -> CloseOnce.runCallback(this::deliver));
        } else if (getNumberOfDependents() == 0 && STAGES.compareAndSet(this, NONE, TOO_LATE)) {
            deliver();
            STAGES.lazySet(this, DELIVERED);
        } else {
            calls.path.lane.run(() -> calls.callbacks.add(this));
        }
    }

    /**
     * This future's own methods call this before they add a stage. A stage that comes another way, as from {@code
     * allOf}, is only counted: if another thread adds it in the instant after the count, it runs on the completing
     * thread.
     */
    @Override
    public <U extends @Nullable Object> CompletableFuture<U> newIncompleteFuture() {
        if (!STAGES.compareAndSet(this, NONE, SOME) && stages == TOO_LATE) {
            awaitDelivery();
        }
        return super.newIncompleteFuture();
    }

    /** Being done is not enough: the completing thread sets the result first, and then runs any stage that it finds. */
    private void awaitDelivery() {
        long startNs = System.nanoTime();
        while (stages == TOO_LATE && System.nanoTime() - startNs < DELIVERY_WAIT_NS) {
            LockSupport.parkNanos(1);
        }
    }

    @Override
    boolean park(long timeoutNs) throws InterruptedException {
        if (isDone()) {
            return true;
        }
        long deadlineNs = runtime.scheduler.nanoTime() + Math.max(0, Math.min(timeoutNs, Nanos.FOREVER));
        runtime.aboutToWait();
        Lane lane = calls.path.lane;
        lane.enter();
        joiners++;
        try {
            if (call != null) {
                lane.await(call, deadlineNs, true);
            }
        } finally {
            joiners--;
            if (awaitsDispatch) {
                dispatch(true);
            }
            lane.exit();
        }
        return super.park(deadlineNs - runtime.scheduler.nanoTime());
    }

    @Override
    boolean abandon() {
        return calls.path.lane.call(() -> {
            if (call == null || !calls.path.abandon(call)) {
                return false;
            }
            call = null;
            return true;
        });
    }

    private void dispatch(boolean byOwnThread) {
        awaitsDispatch = false;
        creator = null;
        if (calls.executor != null || (byOwnThread && !hasCallbacks())) {
            calls.path.lane.defer(this);
        } else {
            calls.callbacks.add(this);
        }
    }
}
