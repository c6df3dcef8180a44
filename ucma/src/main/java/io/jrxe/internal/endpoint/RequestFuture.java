package io.jrxe.internal.endpoint;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.lane.Deferred;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.runtime.CloseOnce;
import io.jrxe.internal.runtime.Nanos;
import org.jspecify.annotations.Nullable;

/**
 * The future of a request. Its outcome is decided under the lane lock, and so is a cancel, so only one of them wins.
 *
 * <p>It completes on the executor, since its stages run where it does. One that has no stage needs no other thread: its
 * own, which made it or waits for it, completes it on the spot if that is the thread in the engine. Leaving the maker out costs a
 * caller that never joins its sends three fifths of its rate.
 */
final class RequestFuture<T extends @Nullable Object> extends AbandonableFuture<T> {

    private final Calls<?> calls;
    private final Deferred afterUnlock = new AfterUnlock();

    // Guarded by the lane lock.
    @Nullable
    RequestFuture<?> nextDue;

    private @Nullable Call call;
    private @Nullable Thread maker;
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
        calls.path.lane.finishCompletions();
        joiners = 0;
        if (awaitsDispatch) {
            dispatch(false);
        }
        maker = Thread.currentThread();
        return this;
    }

    /** Under the lane lock. */
    @DontInline
    void decide(@Nullable Object result, @Nullable RuntimeException failure) {
        call = null;
        outcome = failure == null ? result : failure;
        awaitsDispatch = true;
        if (joiners == 0) {
            dispatch(Thread.currentThread().equals(maker));
        }
    }

    boolean hasStages() {
        return getNumberOfDependents() > 0;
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
        maker = null;
        if (calls.executor != null || (byOwnThread && !hasStages())) {
            calls.path.lane.defer(afterUnlock);
        } else {
            calls.callbacks.add(this);
        }
    }

    private final class AfterUnlock extends Deferred {
        @Override
        @DontInline
        protected void run() {
            if (calls.executor != null) {
                execute(calls.executor, () -> CloseOnce.runCallback(RequestFuture.this::deliver));
            } else if (hasStages()) { // one was added since the dispatch
                calls.path.lane.run(() -> calls.callbacks.add(RequestFuture.this));
            } else {
                deliver();
            }
        }
    }
}
