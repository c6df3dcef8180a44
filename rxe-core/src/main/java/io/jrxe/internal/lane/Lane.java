package io.jrxe.internal.lane;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.Stacks;
import io.jrxe.internal.lockdep.Lockdep;
import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.runtime.Scheduler;
import io.jrxe.internal.runtime.Waitable;
import io.jrxe.internal.spi.Link;
import io.jrxe.internal.transport.Engine;
import io.jrxe.internal.transport.io.Flush;
import io.jrxe.internal.transport.qp.Qp;
import io.jrxe.verbs.RdmaException;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A lock, an {@link Engine}, its sockets, and one driver: the event loop that was declared, or else the callers who wait
 * and poll. The driver runs the engine itself, since a hand-over between threads costs more than the rest of a round
 * trip. It holds a {@link Lease} while it does, and the {@link Background} thread runs the engine while nobody holds one.
 *
 * <p>Methods are called between {@link #enter} and {@link #exit}, unless they say otherwise.
 */
public final class Lane {
    public final Engine engine;
    public final Link link;
    final Scheduler clock;
    final LaneLock lock;
    final Lease lease;
    final Promptness promptness;
    final Batching batching;
    final Waiters waiters;
    final Poller poller;
    private final Background background;
    private @Nullable Thread loopThread;

    private boolean loopWasOffered;
    private boolean exiting;
    private boolean closed;

    public Lane(Engine engine, Link link, Visits visits, Scheduler clock, Lockdep lockdep) {
        promptness = new Promptness(visits);
        this.engine = engine;
        this.link = link;
        this.clock = clock;
        lock = new LaneLock(lockdep);
        lease = new Lease(link);
        batching = new Batching(engine, link);
        waiters = new Waiters(this, link.sleeper());
        poller = new Poller(this);
        background = new Background(this);
    }

    /** Lets packets in. Needs no lock. */
    public void start() {
        link.start(background);
        run(() -> lease.release(clock.nanoTime()));
    }

    public void enter() {
        Stacks.requireRoom();
        lock.lock();
    }

    /** For a thread that may spin: it lets those who wait for the lock go first. */
    public void enterToPoll() {
        Stacks.requireRoom();
        lock.lockAfterOthers();
    }

    /** Makes sure that some thread wakes for what is due next, unlocks, and runs what was deferred. */
    public void exit() {
        try {
            try {
                engine.finishCompletions();
            } finally {
                setAlarm();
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
        lock.defer(Deferred.of(task));
    }

    /** Like {@link #defer(Runnable)}, and allocates nothing. */
    public void defer(Deferred task) {
        lock.defer(task);
    }

    /** Hands the new completions to the owners of their queue pairs now, and not at the exit. */
    public void finishCompletions() {
        engine.finishCompletions();
    }

    /** Sends all that can leave. */
    public void flush() {
        if (!closed) {
            batching.flush(Flush.ALL, clock.nanoTime());
        }
    }

    /** Sends all that can leave, unless a caller is about to poll, and will. */
    public void flushSoon() {
        if (!expectsPoll() && engine.hasWork()) {
            flush();
        }
    }

    /** Follows the posts of a caller that does not wait for them. They leave now, or with the batch that they wait for. */
    public void onPosted(Qp qp, int count, long bytes) {
        if (!batching.addPosts(qp, count, bytes) || !expectsPoll()) {
            flush();
            promptness.onSent(clock.nanoTime() - engine.io.now());
        }
    }

    /** An event loop has a turn coming, so posts and fresh ACKs may wait for its {@link #endTurn}. */
    public void expectTurn() {
        if (!exiting) {
            batching.expectTurn(clock);
        }
    }

    /** Sends what an event loop has posted in its turn. Returns whether more is left to send. */
    @DontInline
    public boolean endTurn() {
        if (closed) {
            return false;
        }
        batching.endTurn(clock.nanoTime(), !exiting);
        return engine.hasSenders();
    }

    /**
     * Runs the engine once for a caller that does not block.
     *
     * @param awaited what the caller wants to change
     * @param mayReturn false if it is likely to block elsewhere next, having armed a completion queue
     */
    public void poll(Waitable awaited, boolean mayReturn) {
        if (closed) {
            return;
        }
        long nowNs = clock.nanoTime();
        if (!mayReturn) {
            poller.poll(nowNs, awaited);
            return;
        }
        arrive(nowNs, true);
        lease.onPoll(waiters.hasSleeper());
        long bytesBefore = engine.bytesMoved();
        poller.poll(nowNs, awaited);
        long doneNs = engine.bytesMoved() == bytesBefore ? nowNs : clock.nanoTime();
        leave(doneNs, doneNs, waiters.count() == 0);
    }

    /**
     * A poll has found its result without running the engine. It counts as a visit while the background thread serves,
     * or else that thread could keep the caller supplied for ever, and no post would wait for a batch.
     */
    public void skipPoll() {
        if (!lease.isHeld()) {
            long nowNs = clock.nanoTime();
            arrive(nowNs, true);
            leave(nowNs, nowNs, false);
        }
    }

    /**
     * Sends what the caller has posted, and runs the engine or parks until {@code awaited} changes. Returns false if the
     * deadline comes first. The lock is released meanwhile.
     */
    @DontInline
    public boolean await(Waitable awaited, long deadlineNs, boolean spin) throws InterruptedException {
        long nowNs = clock.nanoTime();
        arrive(nowNs, waiters.canSleep());
        try {
            return waiters.await(awaited, nowNs, deadlineNs, spin);
        } finally {
            long doneNs = clock.nanoTime();
            leave(doneNs, doneNs, false);
        }
    }

    /** A blocking call has found its result at once. Such calls alone must not keep the lease, since nobody would poll. */
    public void skipWait() {
        long nowNs = clock.nanoTime();
        arrive(nowNs, waiters.canSleep());
        leave(nowNs, poller.polledNs(), false);
    }

    /** The caller will not be back soon, so the background thread takes over now. */
    public void release() {
        promptness.reset();
        releaseCallersLease();
    }

    /** Needs no lock. */
    public long deadlineAfter(Duration timeout) {
        return clock.nanoTime() + Nanos.of(timeout);
    }

    /** Whether a blocked thread would run the engine for as long as it waits. */
    public boolean isDrivenByCallers() {
        return waiters.canSleep() && !isDrivenByOtherThread();
    }

    /** Makes an event loop the driver, in place of any other, as soon as it gets to it. Needs no lock. */
    public void runOn(Executor eventLoop) {
        if (!link.hasEventLoops()) {
            throw new RdmaException(
                    RdmaException.Reason.UNSUPPORTED, "only the native link can run on another event loop");
        } else if (!link.canWake(eventLoop)) {
            throw new IllegalArgumentException(eventLoop + " is not one event loop of Netty's epoll transport");
        }
        eventLoop.execute(() -> run(() -> {
            declare(eventLoop);
            loopWasOffered &= !eventLoop.equals(link.eventLoop());
        }));
    }

    /** On an event loop: makes it the driver, unless there is one or it cannot be. */
    public void offer(Executor eventLoop) {
        if (link.eventLoop() == null && link.canWake(eventLoop)) {
            loopWasOffered = true;
            declare(eventLoop);
        }
    }

    /** Undoes {@link #offer}, but not {@link #runOn}. */
    public void retract(Executor eventLoop) {
        if (loopWasOffered) {
            withdraw(eventLoop);
        }
    }

    /** Makes the callers the driver again, if that is this event loop now. */
    void withdraw(Executor eventLoop) {
        if (eventLoop.equals(link.eventLoop())) {
            link.setEventLoop(null);
            loopThread = null;
            if (lease.isHeldByLoop()) {
                lease.release(clock.nanoTime());
            }
        }
    }

    /** The JVM is about to end: sends what waits, and lets nothing wait from now on. */
    public void onExit() {
        exiting = true;
        flush();
        release();
    }

    /** Frees the port. {@link Link#awaitClosed} should follow, outside the lock. */
    public void close() {
        if (!closed) {
            try {
                flush();
            } finally {
                closed = true;
                link.close();
            }
        }
    }

    public boolean isClosed() {
        return closed;
    }

    @DontInline
    void releaseCallersLease() {
        if (!closed && lease.isHeldByCallers() && !waiters.hasLeader()) {
            flush();
            engine.io.timers.dropUnneeded(); // they would wake the background thread for nothing
            lease.release(engine.io.now());
        }
    }

    /** When the engine next needs a poll, if no packet comes. A rough time may be later, where that is a cheaper sleep. */
    long nextDeadline(boolean rough) {
        long nowNs = engine.io.now();
        long timerNs = rough ? engine.io.timers.wakeUpTime(nowNs) : engine.io.timers.nextDeadline(nowNs);
        return engine.hasWork() ? Nanos.earlier(timerNs, batching.sendDeadline(nowNs)) : timerNs;
    }

    /** The one rule for who wakes when no packet comes. An event loop wakes only for packets. */
    @DontInline
    private void setAlarm() {
        if (closed) {
            return;
        }
        if (waiters.hasSleeper()) {
            waiters.wakeSleeperBy(nextDeadline(true));
        } else if (lease.isHeldByCallers()) {
            background.wakeBy(lease.endNs());
        } else {
            background.wakeBy(lease.isHeld() ? Nanos.earlier(lease.endNs(), nextDeadline(true)) : nextDeadline(false));
        }
    }

    private void declare(Executor eventLoop) {
        if (!closed && link.setEventLoop(eventLoop)) {
            loopThread = Thread.currentThread();
            release();
        }
    }

    /** A call that blocks on the declared event loop itself has to run the engine in its place. */
    private boolean isDrivenByOtherThread() {
        return link.eventLoop() != null && !Thread.currentThread().equals(loopThread);
    }

    private void arrive(long nowNs, boolean mayDrive) {
        if (mayDrive && !exiting && link.eventLoop() == null) {
            promptness.arrive(nowNs);
        } else {
            promptness.reset();
        }
    }

    /** A prompt caller keeps the lease, and with it whatever waits for a batch. */
    private void leave(long nowNs, long termStartNs, boolean onlyPolls) {
        try {
            promptness.leave(nowNs, engine.io.lane);
            if (promptness.isPrompt() && !closed) {
                lease.renewForCallers(termStartNs, onlyPolls);
            } else {
                releaseCallersLease();
            }
            flushSoon();
        } catch (RuntimeException | Error e) {
            engine.io.dropLog.unexpected(e); // as in exit
        }
    }

    private boolean expectsPoll() {
        return lease.isHeldByCallers() && !waiters.hasSleeper();
    }
}
