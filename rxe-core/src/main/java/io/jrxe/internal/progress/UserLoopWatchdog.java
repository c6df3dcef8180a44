package io.jrxe.internal.progress;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.internal.spi.Link;

/**
 * Leaves the socket to a user's event loop for as long as that keeps reading it. A handler may block there, and the
 * device's other users must not wait for it. So the device's own loop looks at each tick, and watches the socket too
 * after one without a read.
 */
final class UserLoopWatchdog {
    private static final long TICK_NS = MILLISECONDS.toNanos(1);

    private final Standby standby;
    private final Link link;
    private boolean hasRead;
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
        hasRead = true;
    }

    /** Returns whether the device's own loop has stopped watching just now, and so should not read. */
    boolean leaveToUserLoop(long nowNs) {
        if (late || link.userLoop() == null || !standby.leaveToUserLoop()) {
            return false;
        }
        hasRead = false;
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
        if (!hasRead) {
            standby.takeOver();
        }
        hasRead = false;
        tickNs = nowNs + TICK_NS;
        return !standby.userLoopServes();
    }

    /** If packets were waiting, the user's loop is stuck and not idle. It gets the socket back when it next wakes. */
    void onTakenOver(boolean packetsWaited) {
        late = packetsWaited;
    }
}
