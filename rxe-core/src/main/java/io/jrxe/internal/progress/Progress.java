package io.jrxe.internal.progress;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.internal.lockdep.Lockdep;
import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.runtime.Scheduler;
import io.jrxe.internal.runtime.Waitable;
import io.jrxe.internal.spi.Link;
import io.jrxe.internal.transport.Engine;
import io.jrxe.internal.transport.qp.Qp;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides which thread runs a device's {@link Engine}: whoever posts, polls or waits, and the link's {@link BackgroundProgress}
 * loop when nobody does. A hand-over between threads would cost more than all the rest of a round trip.
 *
 * <p>Everything but the entries themselves is called between {@link #enter} and {@link #exit}.
 */
public final class Progress {
    /** About 30 µs, which is what sleeping and waking would cost. */
    private static final int SPINS = 64;

    /**
     * A thread that has slept on the socket for this long with no packet parks instead, where an interrupt reaches it.
     */
    private static final long MAX_SLEEP_NS = MILLISECONDS.toNanos(10);

    public final Engine engine;

    private final EngineLock lock;
    private final Link link;
    private final Link.@Nullable Sleeper socket;
    private final Runnable wakeSleeper;
    private final Scheduler scheduler;
    private final BackgroundProgress background;

    private boolean sleeping;
    private long sleepingUntilNs;
    private int parked;
    private boolean closed;

    public Progress(Engine engine, Link link, Scheduler scheduler, Lockdep lockdep) {
        this.engine = engine;
        this.link = link;
        this.scheduler = scheduler;
        Link.Sleeper sleeper = link.sleeper();
        socket = sleeper;
        wakeSleeper = sleeper == null ? () -> {} : sleeper::wake;
        lock = new EngineLock(lockdep);
        background = new BackgroundProgress(this, link, scheduler);
    }

    /** Lets packets in. Needs no lock. */
    public void start() {
        link.onReadable(background::serve);
        run(background::takeOver);
    }

    public void enter() {
        lock.lock();
    }

    public void enterToPoll() {
        lock.lockYielding();
    }

    /** Makes sure that someone will see to the engine's next deadline, unlocks, and runs what was deferred. */
    public void exit() {
        try {
            engine.failOverrunQps();
            if (sleeping && engine.wakeUpTime() - sleepingUntilNs < 0) {
                sleepingUntilNs = engine.wakeUpTime();
                wakeSleeper.run();
            } else if (background.isServing() && !closed) {
                background.wakeBy(engine.nextDeadline());
            }
        } catch (RuntimeException | Error e) {
            engine.io.dropLog.unexpected(e); // the caller's own work is done, and its result must reach it
        } finally {
            lock.unlock();
        }
    }

    /** Enters, calls and exits. */
    public <T extends @Nullable Object> T call(Supplier<T> action) {
        enter();
        try {
            return action.get();
        } finally {
            exit();
        }
    }

    /** Enters, runs and exits. */
    public void run(Runnable action) {
        enter();
        try {
            action.run();
        } finally {
            exit();
        }
    }

    /** Runs foreign code once the lock is released. */
    public void defer(Runnable task) {
        lock.defer(task);
    }

    public void posted(Qp qp, int count, long bytes) {
        engine.posted(qp, count, bytes, mayHold());
    }

    /**
     * Runs the engine once for a caller that wants {@code awaited} to change, and returns whether anything arrived.
     *
     * @param willReturn false if the caller is likely to block elsewhere next, having armed a completion queue
     */
    public boolean poll(Waitable awaited, boolean willReturn) {
        if (closed) {
            return false;
        }
        long nowNs = scheduler.nanoTime();
        if (willReturn) {
            background.notePoll(nowNs, parked == 0);
        }
        return engine.poll(nowNs, awaited, mayHold());
    }

    /** The caller will not poll for a while. */
    public void handOver() {
        if (!closed && mayHold()) {
            engine.sendHeld();
            background.takeOver();
        }
    }

    public long deadlineAfter(Duration timeout) {
        return scheduler.nanoTime() + Nanos.of(timeout);
    }

    /** Runs the engine until {@code awaited} changes, and returns false if the deadline comes first. */
    public boolean await(Waitable awaited, long deadlineNs, boolean spin) throws InterruptedException {
        int version = awaited.version();
        int spinsLeft = spin ? spins() : 0;
        long heardNs = 0;
        for (boolean first = true; awaited.version() == version; first = false) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            boolean heard = poll(awaited, true);
            heardNs = heard || first || engine.hasWork() ? engine.io.now() : heardNs;
            if (awaited.version() != version) {
                break;
            }
            if (closed || engine.io.now() - deadlineNs >= 0) {
                return false;
            }
            if (engine.hasWork() || lock.hasDeferred() || (heard && spin) || spinsLeft-- > 0) {
                exit();
                enterToPoll();
            } else {
                block(awaited, deadlineNs, heardNs + MAX_SLEEP_NS);
            }
        }
        return true;
    }

    /** Frees the port. {@link Link#awaitClosed} should follow, outside the lock. */
    public void close() {
        if (!closed) {
            try {
                engine.sendHeld();
            } finally {
                closed = true;
                link.close();
            }
        }
    }

    boolean isClosed() {
        return closed;
    }

    boolean hasSleeper() {
        return sleeping;
    }

    /** Whether a thread, or a deferred task, is waiting for the lock to be released. */
    boolean isWanted() {
        return lock.isContended() || lock.hasDeferred();
    }

    /** How many empty polls are cheaper than sleeping. A simulation's clock stands still while anyone polls. */
    int spins() {
        return socket == null ? 0 : SPINS;
    }

    /** Packets may be held only for a thread that is polling, and so will be back within microseconds. */
    private boolean mayHold() {
        return !background.isServing() && !sleeping;
    }

    private void block(Waitable awaited, long deadlineNs, long sleepLimitNs) throws InterruptedException {
        if (socket == null || sleeping || sleepLimitNs - engine.io.now() <= 0 || VirtualThreads.isCurrent()) {
            park(awaited, deadlineNs - engine.io.now());
        } else {
            sleep(socket, awaited, earlier(earlier(deadlineNs, sleepLimitNs), engine.wakeUpTime()));
        }
    }

    private void sleep(Link.Sleeper on, Waitable awaited, long untilNs) {
        background.standBy();
        sleeping = true;
        sleepingUntilNs = untilNs;
        awaited.setWaker(wakeSleeper);
        long timeoutNs = Math.max(0, untilNs - engine.io.now());
        exit();
        try {
            on.sleep(timeoutNs);
        } finally {
            enter();
            awaited.setWaker(null);
            sleeping = false;
            if (parked > 0 && !closed) {
                background.takeOver();
            }
        }
    }

    private void park(Waitable awaited, long timeoutNs) throws InterruptedException {
        if (!sleeping) {
            background.takeOver();
        }
        Thread self = Thread.currentThread();
        parked++;
        awaited.addParked(self);
        exit();
        try {
            scheduler.park(timeoutNs);
        } finally {
            enter();
            awaited.removeParked(self);
            parked--;
        }
    }

    private static long earlier(long aNs, long bNs) {
        return aNs - bNs < 0 ? aNs : bNs;
    }
}
