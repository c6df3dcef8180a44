package io.jrxe.internal.progress;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.runtime.Scheduler;
import io.jrxe.internal.spi.Link;
import io.jrxe.internal.spi.Link.Watcher;
import io.jrxe.internal.transport.Engine;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Runs the engine on the device's event loop when no thread polls, since one-sided operations and timers get no help
 * from the application.
 *
 * <p>While a thread polls, a loop that woke for each packet would compete for its core and the lock. So the loop stands
 * by, reads a count of polls at each tick, and takes over when that count hardly moves.
 */
final class BackgroundProgress {
    /** A tick comes this long after the last poll that it knows of, so a poller that stops holds nothing up longer. */
    private static final long TICK_NS = MILLISECONDS.toNanos(15);

    private static final int MIN_POLLS_PER_TICK = 16;

    // A thread that polls this many times, with no longer gap, is assumed to keep polling.
    private static final int STREAK_POLLS = 16;
    private static final long STREAK_GAP_NS = MICROSECONDS.toNanos(400);

    /** After this many polls without a sleep, the socket is removed from epoll. */
    private static final int POLLS_TO_BE_AWAKE = 1024;

    private static final int POLLS_PER_WAKE_UP = 64;

    /** After this much the next burst is due sooner than the loop could sleep and wake, so it spins for a moment. */
    private static final int BULK_BYTES = 4096;

    private final Progress progress;
    private final Link link;
    private final Scheduler clock;
    private final Runnable tick = this::tick;
    private final Runnable onAlarm = this::onAlarm;
    private final AtomicInteger polls = new AtomicInteger();
    private final AtomicLong polledNs = new AtomicLong();

    private Watcher watcher = Watcher.NOBODY;
    private int pollsAwake;
    private boolean ticking;
    private int pollsAtTick;
    private int streak;

    private Scheduler.@Nullable Timer alarm;
    private long alarmNs;

    BackgroundProgress(Progress progress, Link link, Scheduler clock) {
        this.progress = progress;
        this.link = link;
        this.clock = clock;
    }

    boolean isServing() {
        return watcher == Watcher.LOOP;
    }

    void notePoll(long nowNs, boolean mayStandBy) {
        long gapNs = nowNs - polledNs.getPlain();
        polledNs.setOpaque(nowNs);
        polls.setRelease(polls.getPlain() + 1);
        if (watcher == Watcher.SLEEPER && !progress.hasSleeper() && ++pollsAwake == POLLS_TO_BE_AWAKE) {
            watch(Watcher.NOBODY);
        }
        if (!isServing() || !mayStandBy) {
            return;
        }
        streak = gapNs > STREAK_GAP_NS ? 1 : streak + 1;
        if (streak >= STREAK_POLLS) {
            standBy();
        }
    }

    void takeOver() {
        streak = 0;
        watch(Watcher.LOOP);
    }

    void standBy() {
        pollsAwake = 0;
        if (!ticking) {
            pollsAtTick = polls.getPlain();
            link.schedule(TICK_NS, tick);
            ticking = true;
        }
        watch(Watcher.SLEEPER);
    }

    void wakeBy(long deadlineNs) {
        if (alarm != null && deadlineNs - alarmNs >= 0) {
            return;
        }
        if (deadlineNs - progress.engine.io.now() < Nanos.FOREVER / 2) {
            if (alarm != null) {
                alarm.cancel();
            }
            alarm = null;
            alarmNs = deadlineNs;
            alarm = link.schedule(Math.max(0, deadlineNs - clock.nanoTime()), onAlarm);
        }
    }

    /** On the loop: something has arrived. Nothing may be thrown at Netty, which would sleep for a second. */
    void serve() {
        progress.enter();
        try {
            pollWhileBusy();
        } catch (RuntimeException | Error e) {
            progress.engine.io.dropLog.unexpected(e);
        } finally {
            progress.exit();
        }
    }

    private void watch(Watcher wanted) {
        if (watcher != wanted) {
            link.watch(wanted);
            watcher = wanted;
        }
    }

    private void onAlarm() {
        progress.enter();
        try {
            if (alarm != null) {
                alarm.cancel(); // it may be a newer one, which exit will set again
            }
            alarm = null;
            if (isServing()) {
                pollWhileBusy();
            }
        } catch (RuntimeException | Error e) {
            progress.engine.io.dropLog.unexpected(e);
        } finally {
            progress.exit();
        }
    }

    private void pollWhileBusy() {
        Engine engine = progress.engine;
        int spinsLeft = 0;
        for (int pollsLeft = POLLS_PER_WAKE_UP; pollsLeft > 0 && !progress.isClosed(); ) {
            long before = engine.bytesMoved();
            engine.poll(clock.nanoTime(), null, false);
            boolean bulk = engine.bytesMoved() - before >= BULK_BYTES;
            if (bulk) {
                spinsLeft = progress.spins();
            }
            if (bulk || engine.hasWork()) {
                pollsLeft--;
            } else if (spinsLeft-- <= 0) {
                return;
            }
            if (progress.isWanted()) {
                return;
            }
        }
    }

    /** Takes no lock while the poller is busy, so as not to disturb it. */
    private void tick() {
        int count = polls.getAcquire();
        boolean busy = count - pollsAtTick >= MIN_POLLS_PER_TICK;
        pollsAtTick = count;
        long leftNs = polledNs.getOpaque() + TICK_NS - clock.nanoTime();
        if (busy && leftNs > 0) {
            link.schedule(leftNs, tick);
        } else if (progress.call(this::keepsTicking)) {
            link.schedule(TICK_NS, tick);
        }
    }

    private boolean keepsTicking() {
        try {
            if (!progress.hasSleeper() && !progress.isClosed()) {
                takeOver();
            }
            ticking = progress.hasSleeper();
        } catch (RuntimeException | Error e) {
            // Such as a kernel short of epoll watches. The next tick tries again.
            progress.engine.io.dropLog.unexpected(e);
        }
        return ticking;
    }
}
