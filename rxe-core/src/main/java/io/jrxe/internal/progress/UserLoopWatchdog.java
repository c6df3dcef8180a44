package io.jrxe.internal.progress;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.internal.spi.Link;

/**
 * Leaves the socket to a user's event loop for as long as that keeps reading it. A handler may block there, and the
 * device's other users must not wait for it. So the device's own loop looks at each tick, and watches the socket too
 * after a few without a read.
 */
final class UserLoopWatchdog {
    private static final long TICK_NS = MILLISECONDS.toNanos(1);
    /** With fewer, a loop that only waits for a processor would lose the socket. */
    private static final int TICKS_TO_TAKE_OVER = 4;

    private final Standby standby;
    private final Link link;
    private int silentTicks;
    private boolean late;
    private long tickNs;

    UserLoopWatchdog(Standby standby, Link link) {
        this.standby = standby;
        this.link = link;
    }

    /** The user's loop has woken for the socket. */
    void onUserLoop(long nowNs) {
        late = false;
        leaveToUserLoop(nowNs);
        silentTicks = 0;
    }

    /** Returns whether the device's own loop has stopped watching just now, and so should not read. */
    boolean leaveToUserLoop(long nowNs) {
        if (late || link.userLoop() == null || !standby.leaveToUserLoop()) {
            return false;
        }
        silentTicks = 0;
        tickNs = nowNs + TICK_NS;
        return true;
    }

    /** The earlier of this deadline and the next tick. */
    long limit(long deadlineNs) {
        return standby.userLoopServes() && tickNs - deadlineNs < 0 ? tickNs : deadlineNs;
    }

    /** Returns whether the device's own loop has begun to watch just now. {@link #onTakenOver} must follow. */
    boolean tick(long nowNs) {
        if (!standby.userLoopServes() || nowNs - tickNs < 0) {
            return false;
        }
        if (++silentTicks == TICKS_TO_TAKE_OVER) {
            standby.takeOver();
        }
        tickNs = nowNs + TICK_NS;
        return !standby.userLoopServes();
    }

    /** If packets were waiting, the user's loop is stuck and not idle. It gets the socket back when it next wakes. */
    void onTakenOver(boolean packetsWaited) {
        late = packetsWaited;
    }
}
