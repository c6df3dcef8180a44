package io.jrxe.internal.lane;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.lane.Poller.Role;
import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.spi.Link;
import java.util.concurrent.Executor;

/**
 * What the background thread and a declared event loop do when the link wakes them. One-sided operations, timers and
 * callbacks get no help from the application, so the background thread runs the engine whenever no {@link Lease} is held.
 */
final class Background implements Link.Reader {
    private final Lane lane;
    /** The event loop let its lease run out while packets waited. It gets the lease again when it next wakes. */
    private boolean loopIsStuck;

    /** When the lane last said that it needs this thread. A busy driver keeps putting that off. */
    private volatile long neededNs;

    Background(Lane lane) {
        this.lane = lane;
    }

    /** Under the lane lock. */
    void wakeBy(long deadlineNs) {
        if (deadlineNs != neededNs) {
            neededNs = deadlineNs;
        }
        lane.link.wakeBy(deadlineNs);
    }

    @Override
    public void onReadable() {
        serve(Cause.PACKET);
    }

    @Override
    public void onReadableOnLoop() {
        serve(Cause.PACKET_ON_LOOP);
    }

    /**
     * It leaves a busy driver's lock alone. And it is back within the time that packets wait for an event loop's turn, so that the loop need
     * not wake it for each.
     */
    @Override
    public void onAlarm() {
        long nowNs = lane.clock.nanoTime();
        long dueNs = neededNs;
        if (nowNs - dueNs >= 0) {
            serve(Cause.ALARM);
        } else {
            lane.link.wakeBy(
                    lane.lease.isHeldByLoop() ? Nanos.earlier(dueNs, nowNs + Batching.MAX_TURN_WAIT_NS) : dueNs);
        }
    }

    @Override
    public void onLoopEnded(Executor eventLoop) {
        lane.run(() -> lane.withdraw(eventLoop));
    }

    /** Nothing may be thrown at Netty, which would sleep for a second. */
    @DontInline
    private void serve(Cause cause) {
        lane.enter();
        try {
            if (lane.isClosed()) {
                return;
            }
            long nowNs = lane.clock.nanoTime();
            if (cause == Cause.ALARM) {
                onAlarm(nowNs);
            } else if (cause == Cause.PACKET_ON_LOOP) {
                loopIsStuck = false;
                poll();
                offerLoopTheLease(lane.engine.io.now());
            } else if (lane.lease.isHeld() || !offerLoopTheLease(nowNs)) {
                poll();
            }
        } catch (RuntimeException | Error e) {
            lane.engine.io.dropLog.unexpected(e);
        } finally {
            lane.exit();
        }
    }

    private void onAlarm(long nowNs) {
        Lease lease = lane.lease;
        if (lane.waiters.hasSleeper()) {
            return; // it has an alarm of its own
        }
        if (lease.isHeld() && nowNs - lease.endNs() >= 0) {
            boolean wasLoops = lease.isHeldByLoop();
            lane.promptness.onTermEnded();
            lease.release(nowNs);
            poll();
            lane.engine.io.timers.dropUnneeded();
            loopIsStuck |= wasLoops && lane.poller.heardNs() - nowNs >= 0;
        } else if (!lease.isHeldByCallers() && lane.nextDeadline(false) - nowNs <= 0) {
            poll();
        }
    }

    private boolean offerLoopTheLease(long nowNs) {
        boolean takes = lane.link.eventLoop() != null && !loopIsStuck && !lane.waiters.hasLeader() && !lane.isClosed();
        if (takes) {
            lane.lease.renewForLoop(nowNs);
        }
        return takes;
    }

    private void poll() {
        lane.poller.run(null, Role.SERVER, 0);
        if (lane.waiters.haveSuccessor() && !lane.isClosed()) {
            lane.lease.renewForCallers(lane.engine.io.now(), false);
        }
    }

    private enum Cause {
        PACKET,
        PACKET_ON_LOOP,
        ALARM
    }
}
