package io.jrxe.internal.sim;

import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.runtime.Scheduler;
import io.jrxe.internal.runtime.SystemScheduler;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * Threads that block in virtual time, as on one processor. Each is a real thread, but runs only inside an event of the
 * timeline, until it parks. So their order follows from the seed, as all else does.
 */
public final class SimulatedCallers {
    /** A woken thread runs later than its waker goes on, as on a real host. */
    private static final long WAKE_UP_NS = 5_000;
    /** Time must pass while a thread spins. */
    private static final long LOOK_NS = 1_000;

    private final Timeline timeline;
    private final Map<Thread, Caller> callers = new HashMap<>();
    private final Semaphore timelinesTurn = new Semaphore(0);
    private boolean enabled;

    SimulatedCallers(Timeline timeline) {
        this.timeline = timeline;
    }

    /** Devices that open from now on have a socket that callers can sleep on, and a look at it takes time. */
    public void enable() {
        enabled = true;
    }

    /** It begins when the simulation next runs. */
    public <T> Future<T> start(Callable<T> job) {
        FutureTask<T> task = new FutureTask<>(job);
        Caller caller = new Caller();
        Thread thread = SystemScheduler.daemons("caller").newThread(() -> {
            caller.turn.acquireUninterruptibly();
            task.run();
            callers.remove(Thread.currentThread());
            timelinesTurn.release();
        });
        callers.put(thread, caller);
        thread.start();
        caller.resumeAfter(0);
        return task;
    }

    boolean areEnabled() {
        return enabled;
    }

    void onLook() {
        if (enabled) {
            timeline.advanceTo(timeline.nowNs() + LOOK_NS);
        }
    }

    /** Returns false if this thread is none of them. */
    boolean park(long timeoutNs) {
        Caller caller = callers.get(Thread.currentThread());
        if (caller != null) {
            if (!caller.unparked) {
                caller.parked = true;
                caller.resumeAfter(Math.min(timeoutNs, Nanos.FOREVER));
                timelinesTurn.release();
                caller.turn.acquireUninterruptibly();
            }
            caller.unparked = false;
        }
        return caller != null;
    }

    void unpark(Thread thread) {
        Caller caller = callers.get(thread);
        if (caller != null && !caller.unparked) {
            caller.unparked = true;
            if (caller.parked) {
                caller.resumeAfter(WAKE_UP_NS);
            }
        }
    }

    private final class Caller {
        final Semaphore turn = new Semaphore(0);
        boolean parked;
        boolean unparked;
        private Scheduler.@Nullable Timer resumption;

        void resumeAfter(long delayNs) {
            if (resumption != null) {
                resumption.cancel();
            }
            resumption = timeline.schedule(delayNs, () -> {
                parked = false;
                turn.release();
                timelinesTurn.acquireUninterruptibly();
            });
        }
    }
}
