package io.jrxe.internal.progress;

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

    private final Progress progress;
    private final EngineLock lock;
    private final Standby standby;
    private final Waiters waiters;
    private final Link link;
    private final Scheduler clock;
    private final SpinPolicy spins = new SpinPolicy();
    private final Runnable onAlarm = this::onAlarm;
    private Scheduler.@Nullable Timer alarm;
    private long alarmNs;

    BackgroundProgress(
            Progress progress, EngineLock lock, Standby standby, Waiters waiters, Link link, Scheduler clock) {
        this.progress = progress;
        this.lock = lock;
        this.standby = standby;
        this.waiters = waiters;
        this.link = link;
        this.clock = clock;
    }

    @DontInline
    void wakeBy(long deadlineNs) {
        if ((alarm == null || deadlineNs - alarmNs < 0) && deadlineNs - progress.engine.io.now() < Nanos.FOREVER / 2) {
            cancelAlarm();
            alarmNs = deadlineNs;
            alarm = link.schedule(Math.max(0, deadlineNs - clock.nanoTime()), onAlarm);
        }
    }

    private void cancelAlarm() {
        if (alarm != null) {
            alarm.cancel();
        }
        alarm = null;
    }

    void onReadable() {
        serve(false);
    }

    private void onAlarm() {
        serve(true);
    }

    /** On the loop. Nothing may be thrown at Netty, which would sleep for a second. */
    @DontInline
    private void serve(boolean byAlarm) {
        progress.enter();
        try {
            if (byAlarm) {
                cancelAlarm(); // it may be a newer one, which exit will set again
            }
            if (!byAlarm || standby.loopServes()) {
                pollWhileBusy();
            }
        } catch (RuntimeException | Error e) {
            progress.engine.io.dropLog.unexpected(e);
        } finally {
            spins.end();
            progress.exit();
        }
    }

    private void pollWhileBusy() {
        Engine engine = progress.engine;
        boolean wasBulk = false;
        for (int pollsLeft = POLLS_PER_WAKE_UP; pollsLeft > 0 && !progress.isClosed(); ) {
            long before = engine.bytesMoved();
            long nowNs = clock.nanoTime();
            engine.receive(nowNs, null, true);
            if (waiters.haveSuccessor() && !standby.hasLeader()) {
                standby.polled(nowNs, false);
                standby.expectCaller();
                waiters.respond(true, nowNs);
                return;
            }
            engine.respond(false);
            boolean bulk = engine.bytesMoved() - before >= BULK_BYTES;
            boolean busy = bulk || engine.hasWork();
            if (wasBulk && !busy && waiters.canLead()) {
                spins.begin(nowNs);
            }
            wasBulk = bulk;
            pollsLeft -= busy ? 1 : 0;
            if (!(spins.goesOn(busy, nowNs) || busy) || lock.isWanted()) {
                return;
            }
        }
    }
}
