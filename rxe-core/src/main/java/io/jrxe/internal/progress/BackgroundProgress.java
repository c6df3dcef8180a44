package io.jrxe.internal.progress;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.runtime.Scheduler;
import io.jrxe.internal.spi.Link;
import io.jrxe.internal.transport.Engine;
import org.jspecify.annotations.Nullable;

/**
 * Runs the engine on the device's event loop when no caller does, since one-sided operations, timers and callbacks get
 * no help from the application. {@link Standby} says when that is.
 */
final class BackgroundProgress {
    private static final int POLLS_PER_WAKE_UP = 64;

    /** After this much the next burst may be due sooner than the loop could sleep and wake. */
    private static final int BULK_BYTES = 4096;

    /** How long packets wait for an event loop's flush. It is under the time after which a peer probes. */
    private static final long MAX_HOLD_NS = MILLISECONDS.toNanos(1);

    private final Progress progress;
    private final EngineLock lock;
    private final Standby standby;
    private final Waiters waiters;
    private final Link link;
    private final Scheduler clock;
    private final UserLoopWatchdog watchdog;
    private final SpinPolicy spins = new SpinPolicy();
    private final Runnable onAlarm = this::onAlarm;
    private Scheduler.@Nullable Timer alarm;
    private long alarmNs;
    private Held held = Held.NOTHING;
    private long heldUntilNs;
    private boolean exiting;

    BackgroundProgress(
            Progress progress, EngineLock lock, Standby standby, Waiters waiters, Link link, Scheduler clock) {
        this.progress = progress;
        this.lock = lock;
        this.standby = standby;
        this.waiters = waiters;
        this.link = link;
        this.clock = clock;
        watchdog = new UserLoopWatchdog(standby, link);
    }

    /** Sees to it that the loop wakes for whatever is due next. */
    @DontInline
    void setAlarm() {
        long deadlineNs = watchdog.limit(nextDeadline());
        if ((alarm == null || deadlineNs - alarmNs < 0) && deadlineNs - progress.engine.io.now() < Nanos.FOREVER / 2) {
            cancelAlarm();
            alarmNs = deadlineNs;
            alarm = link.schedule(Math.max(0, deadlineNs - clock.nanoTime()), onAlarm);
        }
    }

    void hold() {
        if (held == Held.NOTHING) {
            heldUntilNs = clock.nanoTime() + MAX_HOLD_NS;
        }
        held = exiting ? Held.NOTHING : Held.EVERYTHING;
    }

    void onFlush(boolean anotherFollows) {
        if (anotherFollows) {
            held = Held.NOTHING;
            hold();
        } else if (held == Held.EVERYTHING) {
            held = Held.ACKS;
        }
    }

    void onExit() {
        exiting = true;
        held = Held.NOTHING;
    }

    void onReadable() {
        serve(Cause.OWN_LOOP);
    }

    void onReadableOnUserLoop() {
        serve(Cause.USER_LOOP);
    }

    private void onAlarm() {
        serve(Cause.ALARM);
    }

    private long nextDeadline() {
        Engine engine = progress.engine;
        if (held == Held.ACKS && (!engine.hasWork() || engine.hasSenders())) {
            held = Held.NOTHING;
        }
        // A user's loop runs the timers as it reads, so only those that must be exact are worth a wake-up here.
        boolean roughly = standby.userLoopServes();
        if (held == Held.NOTHING) {
            return roughly ? engine.wakeUpTime() : engine.nextDeadline();
        }
        long nowNs = engine.io.now();
        long timerNs = roughly ? engine.io.timers.wakeUpTime(nowNs) : engine.io.timers.nextDeadline(nowNs);
        return timerNs - heldUntilNs < 0 ? timerNs : heldUntilNs;
    }

    private void cancelAlarm() {
        if (alarm != null) {
            alarm.cancel();
        }
        alarm = null;
    }

    /** On a loop. Nothing may be thrown at Netty, which would sleep for a second. */
    @DontInline
    private void serve(Cause cause) {
        progress.enter();
        try {
            long nowNs = clock.nanoTime();
            if (cause == Cause.ALARM) {
                cancelAlarm(); // it may be a newer one, which exit will set again
                serveAlarm(nowNs);
            } else if (progress.isClosed()) {
                return;
            } else if (cause == Cause.USER_LOOP) {
                watchdog.onUserLoop(nowNs);
                pollWhileBusy(nowNs);
            } else if (!watchdog.leaveToUserLoop(nowNs)) {
                pollWhileBusy(nowNs);
            }
        } catch (RuntimeException | Error e) {
            progress.engine.io.dropLog.unexpected(e);
        } finally {
            spins.end();
            progress.exit();
        }
    }

    /** While a user's loop reads the socket, this one polls only for what is due, so as not to take its messages. */
    private void serveAlarm(long nowNs) {
        if (!standby.loopServes() || progress.isClosed()) {
            return;
        }
        if (nowNs - heldUntilNs >= 0) {
            held = Held.NOTHING;
        }
        if (watchdog.tick(nowNs)) {
            watchdog.onTakenOver(pollWhileBusy(nowNs));
        } else if (!standby.userLoopServes() || nextDeadline() - nowNs <= 0) {
            pollWhileBusy(nowNs);
        }
    }

    /** Returns whether anything arrived. */
    private boolean pollWhileBusy(long startNs) {
        Engine engine = progress.engine;
        boolean heard = false;
        boolean wasBulk = false;
        long nowNs = startNs;
        for (int pollsLeft = POLLS_PER_WAKE_UP; pollsLeft > 0 && !progress.isClosed(); nowNs = clock.nanoTime()) {
            long before = engine.bytesMoved();
            heard |= engine.receive(nowNs, null, true);
            if (waiters.haveSuccessor() && !standby.hasLeader()) {
                standby.polled(nowNs, false);
                standby.expectCaller();
                waiters.respond(true, nowNs);
                break;
            }
            boolean holding = held != Held.NOTHING;
            engine.respond(holding);
            boolean bulk = engine.bytesMoved() - before >= BULK_BYTES;
            boolean busy = bulk || (holding ? engine.hasSenders() : engine.hasWork());
            if (wasBulk && !busy && waiters.canLead()) {
                spins.begin(nowNs);
            }
            wasBulk = bulk;
            pollsLeft -= busy ? 1 : 0;
            if (!(spins.goesOn(busy, nowNs) || busy) || lock.isWanted()) {
                break;
            }
        }
        return heard;
    }

    /** What may wait for an event loop's flush. */
    private enum Held {
        NOTHING,
        ACKS,
        EVERYTHING
    }

    private enum Cause {
        OWN_LOOP,
        USER_LOOP,
        ALARM
    }
}
