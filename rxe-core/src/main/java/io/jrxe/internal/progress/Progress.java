package io.jrxe.internal.progress;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.lockdep.Lockdep;
import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.runtime.Scheduler;
import io.jrxe.internal.runtime.Waitable;
import io.jrxe.internal.spi.Link;
import io.jrxe.internal.transport.Engine;
import io.jrxe.internal.transport.qp.Qp;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides which thread runs a device's {@link Engine}: whoever posts, polls or waits, and the link's loop when nobody
 * does. A hand-over between threads would cost more than all the rest of a round trip.
 *
 * <p>At any moment, either a caller leads the {@link Waiters}, or the loop watches the socket ({@link
 * BackgroundProgress}), or a caller is expected and the tick of {@link Standby} is set. So no work waits for a poll that
 * may never come.
 *
 * <p>Everything but the entries themselves is called between {@link #enter} and {@link #exit}.
 */
public final class Progress {
    /** A thread that spins on {@code poll} looks at its other devices this rarely. */
    private static final int EMPTY_POLLS_PER_HELP = 8;

    public final Engine engine;
    private final EngineLock lock;
    private final Link link;
    private final Scheduler scheduler;
    private final Standby standby;
    private final Waiters waiters;
    private final BackgroundProgress background;
    private final WeakReference<Progress> self = new WeakReference<>(this);
    private int emptyPolls;
    private boolean closed;

    public Progress(Engine engine, Link link, Scheduler scheduler, Lockdep lockdep) {
        this.engine = engine;
        this.link = link;
        this.scheduler = scheduler;
        lock = new EngineLock(lockdep);
        standby = new Standby(this, link, scheduler);
        waiters = new Waiters(this, lock, standby, link, scheduler);
        background = new BackgroundProgress(this, lock, standby, waiters, link, scheduler);
    }

    /** Lets packets in. Needs no lock. */
    public void start() {
        link.onReadable(background::onReadable);
        run(standby::takeOver);
    }

    public void enter() {
        lock.lock();
    }

    public void enterToPoll() {
        lock.lockAfterOthers();
    }

    /** Makes sure that someone will see to the engine's next deadline, unlocks, and runs what was deferred. */
    public void exit() {
        try {
            engine.finishCompletions();
            if (waiters.hasSleeper()) {
                waiters.followDeadline();
            } else if (standby.loopServes() && !closed) {
                background.setAlarm();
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

    /** Sends what a caller that will not wait has posted, unless it is worth holding for a batch. */
    public void posted(Qp qp, int count, long bytes) {
        if (!engine.hold(qp, count, bytes) || !mayHold()) {
            engine.sendHeld();
            standby.onSent(scheduler.nanoTime() - engine.io.now());
        }
    }

    /** An event loop is about to call {@link #flush}, so what is due may wait for that. If it is late, the alarm sends. */
    public void holdForFlush() {
        background.hold();
    }

    /** Makes one pass of sending, in which fresh ACKs leave only beside a reply. Returns whether another should follow. */
    @DontInline
    public boolean flush() {
        if (closed) {
            return false;
        }
        engine.sendPosts();
        boolean more = engine.hasSenders();
        background.onFlush(more);
        return more;
    }

    /** Has a user's event loop read the socket. Needs no lock. */
    public void runOn(Executor eventLoop) {
        link.runOn(eventLoop, background::onReadableOnUserLoop);
    }

    /** Sends what is due, unless a poll will within microseconds. */
    public void sendUnlessHeld() {
        if (!mayHold() && !closed && engine.hasWork()) {
            engine.sendHeld();
        }
    }

    /**
     * Runs the engine once for a caller that wants {@code awaited} to change. It may release the lock for a moment.
     *
     * @param willReturn false if the caller is likely to block elsewhere next, having armed a completion queue
     */
    public void poll(Waitable awaited, boolean willReturn) {
        if (closed) {
            return;
        }
        long nowNs = scheduler.nanoTime();
        if (willReturn) {
            if (!waiters.hasFollowers() && standby.countPoll(nowNs)) {
                remember();
            }
            standby.polled(nowNs, waiters.hasSleeper());
        }
        int version = awaited.version();
        boolean heard = engine.receive(nowNs, awaited, false);
        engine.respond(awaited.version() != version && mayHold());
        if (!heard && willReturn && ++emptyPolls % EMPTY_POLLS_PER_HELP == 0) {
            remember();
            helpOthers();
        }
    }

    /**
     * Polls have been finding completions, and so have not run the engine. The loop would keep that backlog up for ever,
     * and no post would be held for a batch.
     */
    @DontInline
    public void onBacklog() {
        if (!closed && !waiters.hasFollowers() && standby.countBacklog(scheduler.nanoTime())) {
            remember();
        }
    }

    /** The caller will not poll for a while. */
    @DontInline
    public void handOver() {
        if (!closed && !standby.loopServes() && !standby.hasLeader()) {
            engine.idle();
            standby.takeOver();
        }
    }

    /** The JVM is about to end: sends what is held, and holds nothing from now on. */
    public void onExit() {
        standby.onExit();
        background.onExit();
        if (!closed) {
            engine.sendHeld();
        }
        handOver();
    }

    public long deadlineAfter(Duration timeout) {
        return scheduler.nanoTime() + Nanos.of(timeout);
    }

    /** Whether a blocked thread can run the engine for as long as it waits. In a simulation it cannot. */
    public boolean canLead() {
        return waiters.canLead();
    }

    /**
     * Sends what the caller has posted, and runs or follows the engine until {@code awaited} changes. Returns false if
     * the deadline comes first.
     */
    @DontInline
    public boolean await(Waitable awaited, long deadlineNs, boolean spin) throws InterruptedException {
        long nowNs = scheduler.nanoTime();
        standby.arrive(nowNs);
        try {
            return waiters.await(awaited, nowNs, deadlineNs, spin);
        } finally {
            leave(scheduler.nanoTime());
            remember();
        }
    }

    /** A blocking call has found its result at once. */
    public void noWait() {
        long nowNs = scheduler.nanoTime();
        standby.arrive(nowNs);
        leave(nowNs);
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

    /** Runs this thread's other devices once, without the lock, and returns whether any had something to do. */
    @DontInline
    boolean helpOthers() {
        RecentDevices recent = RecentDevices.ofThisThread();
        if (!recent.hasOthers(self)) {
            return false;
        }
        exit();
        try {
            return recent.pollOthers(self);
        } finally {
            enter();
        }
    }

    /** With no lock held: this thread is about to block. */
    void releaseOthers() {
        RecentDevices.ofThisThread().releaseOthers(self);
    }

    /** With no lock held: runs the engine once unless someone else does, and returns whether it had something to do. */
    boolean help() {
        if (!lock.tryLock()) {
            return false;
        }
        try {
            if (closed || standby.hasLeader()) {
                return false;
            }
            long nowNs = scheduler.nanoTime();
            standby.arrive(nowNs);
            standby.polled(nowNs, false);
            boolean busy = engine.hasWork();
            busy |= engine.receive(nowNs, null, true);
            engine.respond(false);
            leave(scheduler.nanoTime());
            return busy;
        } finally {
            exit();
        }
    }

    private void remember() {
        if (canLead()) {
            RecentDevices.ofThisThread().add(self);
        }
    }

    private void leave(long nowNs) {
        try {
            if (!closed) {
                standby.leave(nowNs);
                sendUnlessHeld();
            }
        } catch (RuntimeException | Error e) {
            engine.io.dropLog.unexpected(e); // as in exit
            standby.retryLater();
        }
    }

    /** Packets may be held only for a thread that will poll within microseconds. */
    private boolean mayHold() {
        return !standby.loopServes() && !waiters.hasSleeper();
    }
}
