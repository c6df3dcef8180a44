package io.jrxe.internal.lane;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.lane.Poller.Role;
import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.runtime.Waitable;
import io.jrxe.internal.spi.Link;
import org.jspecify.annotations.Nullable;

/**
 * The threads that are blocked on a lane. One of them, the leader, runs the engine for all, and sleeps on the socket. The
 * followers are parked, and each is woken once, when its result has come.
 *
 * <p>A woken follower that is prompt will soon post and wait again. So a leader that has woken one makes it its successor,
 * and parks. The woken threads' posts gather, and the one that fills the batch, or comes last, leads and sends them.
 */
final class Waiters {
    /** No interrupt reaches a thread that sleeps on the socket, so after this much silence the leader parks. */
    private static final long MAX_SILENCE_NS = MILLISECONDS.toNanos(10);

    private final Lane lane;
    private final @Nullable Sleeping sleeping;
    private boolean led;
    private boolean asleep;
    private long wakeUpNs;
    private int parked;
    /** The followers that have been woken and have not yet run. */
    private int waking;

    Waiters(Lane lane, Link.@Nullable Sleeper sleeper) {
        this.lane = lane;
        sleeping = sleeper == null ? null : new Sleeping(sleeper);
    }

    boolean canSleep() {
        return sleeping != null;
    }

    boolean hasLeader() {
        return led;
    }

    boolean hasSleeper() {
        return asleep;
    }

    boolean hasFollowers() {
        return parked > 0;
    }

    boolean areWaking() {
        return waking > 0;
    }

    /** The followers, parked or waking. */
    int count() {
        return parked + waking;
    }

    /** Whether a woken thread will run the engine next. */
    boolean haveSuccessor() {
        return waking > 0 && lane.promptness.isPrompt();
    }

    void wakeSleeperBy(long deadlineNs) {
        if (sleeping != null && deadlineNs - wakeUpNs < 0) {
            wakeUpNs = deadlineNs;
            sleeping.wake();
        }
    }

    boolean await(Waitable awaited, long startNs, long deadlineNs, boolean spin) throws InterruptedException {
        int version = awaited.version();
        lane.batching.addCaller(startNs);
        boolean hasPolled = false;
        long nowNs = startNs;
        do {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            if (led || lane.isClosed()) {
                lane.flushSoon();
                follow(awaited, version, deadlineNs);
            } else if (haveSuccessor() && (hasPolled || lane.batching.wantsCallers(count(), nowNs))) {
                lane.lease.renewForCallers(nowNs, false);
                follow(awaited, version, deadlineNs);
            } else if (!lead(awaited, version, startNs, deadlineNs, spin)) {
                lane.releaseCallersLease();
                follow(awaited, version, deadlineNs);
            } else {
                hasPolled = true;
            }
            if (awaited.version() != version) {
                return true;
            }
            nowNs = lane.clock.nanoTime();
        } while (nowNs - deadlineNs < 0);
        return false;
    }

    /** Runs the engine for a while, and sleeps if it is idle. Returns false if this thread must park instead. */
    @DontInline
    private boolean lead(Waitable awaited, int version, long startNs, long deadlineNs, boolean spin) {
        // A lone post leaves at once. With others about, a look at the socket first may add to the batch.
        if (count() == 0 && !lane.batching.holdsPosts() && lane.engine.hasWork()) {
            lane.flush();
        }
        Role role = !lane.isDrivenByCallers() ? Role.SERVER : spin ? Role.SPINNING_LEADER : Role.LEADER;
        led = true;
        try {
            if (awaited.version() != version) {
                return true;
            } else if (!lane.poller.run(awaited, role, deadlineNs)) {
                long silentSinceNs = Nanos.later(startNs, lane.poller.heardNs());
                return role != Role.SERVER && sleep(awaited, silentSinceNs + MAX_SILENCE_NS, deadlineNs);
            } else if (awaited.version() == version && !haveSuccessor() && lane.lock.isWanted()) {
                lane.exit();
                lane.lock.lockAfterOthers();
            }
            return true;
        } finally {
            led = false;
        }
    }

    /** A virtual thread would keep its carrier all the while, so it does not sleep here. */
    @DontInline
    private boolean sleep(Waitable awaited, long parkAtNs, long deadlineNs) {
        long nowNs = lane.engine.io.now();
        if (sleeping == null || nowNs - parkAtNs >= 0 || VirtualThreads.isCurrent()) {
            return false;
        }
        lane.lease.beforeSleep();
        long untilNs = Nanos.earlier(Nanos.earlier(parkAtNs, deadlineNs), lane.nextDeadline(true));
        wakeUpNs = untilNs;
        awaited.add(sleeping);
        asleep = true;
        try {
            lane.exit();
            sleeping.socket.sleepUntil(untilNs);
        } finally {
            lane.lock.lock();
            asleep = false;
            awaited.remove(sleeping);
        }
        return true;
    }

    @DontInline
    private void follow(Waitable awaited, int version, long deadlineNs) throws InterruptedException {
        if (awaited.version() != version) {
            return;
        }
        Follower self = new Follower();
        awaited.add(self);
        parked++;
        try {
            lane.exit();
            if (!self.woken) { // a lock on the way here may have used up the permit
                lane.clock.park(deadlineNs - lane.clock.nanoTime());
            }
        } finally {
            lane.lock.lock();
            if (self.woken) {
                waking--;
            } else {
                awaited.remove(self);
                parked--;
            }
        }
    }

    private final class Follower extends Waitable.Waiter {
        private final Thread thread = Thread.currentThread();
        private final Deferred unpark = new Deferred() {
            @Override
            protected void run() {
                lane.clock.unpark(thread);
            }
        };
        volatile boolean woken;

        @Override
        protected void wake() {
            woken = true;
            parked--;
            waking++;
            lane.lock.deferWakeUp(unpark);
        }
    }

    private static final class Sleeping extends Waitable.Waiter {
        final Link.Sleeper socket;

        Sleeping(Link.Sleeper socket) {
            this.socket = socket;
        }

        @Override
        protected void wake() {
            socket.wake();
        }
    }
}
