package io.jrxe.internal.progress;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.runtime.Scheduler;
import io.jrxe.internal.runtime.Waitable;
import io.jrxe.internal.spi.Link;
import io.jrxe.internal.transport.Engine;
import org.jspecify.annotations.Nullable;

/**
 * The threads that are blocked on a device. One of them, the leader, runs the engine for all: it spins or sleeps on the
 * socket. The followers are parked, and each is woken once, when its result has come.
 *
 * <p>A woken thread is likely to post and wait again. So a leader that has woken any steps down, and the posts gather.
 * The last thread back, or the one that fills the batch, leads and sends them all.
 */
final class Waiters {
    // A batch leaves early once it has a post from this share of the threads, so that the peer has work meanwhile.
    private static final int BATCHES_PER_ROUND = 2;
    private static final int MAX_GATHERED = 16;
    private static final long MAX_GATHER_NS = MICROSECONDS.toNanos(300);

    /** After this long with no packet the leader parks, where an interrupt reaches it. */
    private static final long MAX_SLEEP_NS = MILLISECONDS.toNanos(10);

    private final Progress progress;
    private final Engine engine;
    private final EngineLock lock;
    private final Standby standby;
    private final Scheduler scheduler;
    private final @Nullable Sleeping sleeper;
    private final SpinPolicy spins = new SpinPolicy();

    private boolean sleeping;
    private long sleepingUntilNs;
    private long gatheringSinceNs;
    private int gathered;
    private int parked;

    /** The followers that have been woken and have not yet run. */
    private int waking;

    Waiters(Progress progress, EngineLock lock, Standby standby, Link link, Scheduler scheduler) {
        this.progress = progress;
        this.lock = lock;
        this.standby = standby;
        this.scheduler = scheduler;
        engine = progress.engine;
        Link.Sleeper socket = link.sleeper();
        sleeper = socket == null ? null : new Sleeping(socket);
    }

    boolean canLead() {
        return sleeper != null;
    }

    boolean hasSleeper() {
        return sleeping;
    }

    boolean hasFollowers() {
        return parked > 0;
    }

    /** Whether a woken thread will run the engine next. */
    boolean haveSuccessor() {
        return waking > 0 && standby.callersArePrompt();
    }

    /** Wakes the sleeper if the engine now needs it sooner than it knew. */
    void followDeadline() {
        if (sleeper != null && engine.wakeUpTime() - sleepingUntilNs < 0) {
            sleepingUntilNs = engine.wakeUpTime();
            sleeper.wake();
        }
    }

    boolean await(Waitable awaited, long nowNs, long deadlineNs, boolean spin) throws InterruptedException {
        int version = awaited.version();
        boolean hasLed = false;
        gathered++;
        do {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            if (standby.hasLeader() || progress.isClosed()) {
                progress.sendUnlessHeld();
                follow(awaited, version, deadlineNs - nowNs);
            } else if (haveSuccessor() && (hasLed || mayGather(nowNs))) {
                standby.expectCaller();
                follow(awaited, version, deadlineNs - nowNs);
                hasLed = false;
            } else if (!lead(awaited, version, deadlineNs, spin)) {
                progress.handOver();
                follow(awaited, version, deadlineNs - scheduler.nanoTime());
            } else if (awaited.version() == version && lock.hasTasks()) {
                standby.expectCaller(); // a task is foreign code, which may take any time
                progress.exit();
                progress.enterToPoll();
            } else {
                hasLed = true;
            }
            if (awaited.version() != version) {
                return true;
            }
            nowNs = scheduler.nanoTime();
        } while (nowNs - deadlineNs < 0);
        return false;
    }

    /** Ends a poll. If a caller has got its result, what can wait for its next post does. */
    void respond(boolean anyResult, long nowNs) {
        boolean holds = anyResult && standby.callersArePrompt();
        boolean gathers = holds && waking > 0 && mayGather(nowNs);
        if (holds && parked + waking > 0) {
            engine.respondAmongCallers(gathers);
        } else {
            engine.respond(holds);
        }
        if (!gathers) {
            gatheringSinceNs = nowNs;
            gathered = 0;
        }
    }

    private boolean mayGather(long nowNs) {
        return gathered < Math.min(MAX_GATHERED, (parked + waking + 1) / BATCHES_PER_ROUND)
                && nowNs - gatheringSinceNs < MAX_GATHER_NS;
    }

    /** Runs the engine until there is a reason to step down. Returns false if that is to park. */
    @DontInline
    private boolean lead(Waitable awaited, int version, long deadlineNs, boolean spin) {
        try {
            standby.beginLead();
            // A lone post leaves at once. With others about, a look at the socket first may add to the batch.
            if (parked + waking == 0 && !engine.holdsPosts() && engine.hasWork()) {
                engine.sendHeld();
            }
            boolean wasBusy = true;
            long busyNs = 0;
            while (!progress.isClosed()) {
                long nowNs = scheduler.nanoTime();
                standby.polled(nowNs, false);
                boolean busy = engine.receive(nowNs, awaited, parked > 0);
                boolean stepsDown = awaited.version() != version || haveSuccessor();
                respond(stepsDown, nowNs);
                if (stepsDown
                        || awaited.version() != version
                        || nowNs - deadlineNs >= 0
                        || lock.hasTasks()
                        || Thread.currentThread().isInterrupted()) {
                    spins.goesOn(busy, nowNs);
                    break;
                }
                busy = busy || engine.hasWork() || progress.helpOthers();
                if (wasBusy) {
                    busyNs = nowNs;
                    if (!busy && spin && waking == 0 && sleeper != null) {
                        spins.begin(nowNs);
                    }
                }
                wasBusy = busy;
                if (spins.goesOn(busy, nowNs) || busy) {
                    if (lock.isWanted()) {
                        progress.exit();
                        progress.enterToPoll();
                    }
                } else if (!sleep(awaited, version, earlier(deadlineNs, busyNs + MAX_SLEEP_NS), busyNs)) {
                    return false;
                }
            }
            return true;
        } finally {
            spins.end();
            standby.endLead();
        }
    }

    /** Returns false if this thread cannot sleep on the socket, or has for long enough. */
    @DontInline
    private boolean sleep(Waitable awaited, int version, long limitNs, long busyNs) {
        if (sleeper == null || engine.io.now() - busyNs >= MAX_SLEEP_NS || VirtualThreads.isCurrent()) {
            return false;
        }
        if (awaited.version() != version || progress.isClosed()) {
            return true;
        }
        standby.beforeSleep();
        sleeping = true;
        sleepingUntilNs = earlier(limitNs, engine.wakeUpTime());
        awaited.add(sleeper);
        long timeoutNs = Math.max(0, sleepingUntilNs - engine.io.now());
        progress.exit();
        try {
            progress.releaseOthers();
            sleeper.socket.sleep(timeoutNs);
        } finally {
            progress.enter();
            awaited.remove(sleeper);
            sleeping = false;
        }
        return true;
    }

    @DontInline
    private void follow(Waitable awaited, int version, long timeoutNs) throws InterruptedException {
        if (awaited.version() != version) {
            return;
        }
        Follower self = new Follower();
        awaited.add(self);
        parked++;
        progress.exit();
        try {
            progress.releaseOthers();
            if (!self.woken) { // a lock on the way here may have used up the permit
                scheduler.park(timeoutNs);
            }
        } finally {
            progress.enter();
            if (self.woken) {
                waking--;
            } else {
                awaited.remove(self);
                parked--;
            }
        }
    }

    private static long earlier(long aNs, long bNs) {
        return aNs - bNs < 0 ? aNs : bNs;
    }

    private final class Follower extends Waitable.Waiter {
        private final Thread thread = Thread.currentThread();
        volatile boolean woken;

        @Override
        protected void wake() {
            woken = true;
            parked--;
            waking++;
            lock.unparkLater(thread);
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
