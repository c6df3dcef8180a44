package io.jrxe.internal.cm;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.cma.CmCounter;
import io.jrxe.internal.mad.CmMessage;
import io.jrxe.internal.runtime.Scheduler.Timer;
import io.jrxe.internal.wire.AddressVector;
import org.jspecify.annotations.Nullable;

/**
 * A REQ, REP, DREQ or SIDR_REQ, retried with exponential backoff until it is answered or its deadline comes. The
 * interval does not depend on the deadline, so a loss is repaired quickly while a slow peer gets all its time.
 */
public final class RetriedMad {
    /** Longer than most round trips, and a quarter of what TCP waits for a lost SYN. */
    public static final long FIRST_INTERVAL_NS = MILLISECONDS.toNanos(250);

    private static final int MAX_DOUBLINGS = 4;

    private final IbCmHost host;
    private final OutstandingMadLimiter limiter;
    final AddressVector route;
    private final CmMessage message;
    private final Runnable onExpiry;
    private long deadlineNs;
    private int retries;
    private boolean sent;
    private @Nullable Timer timer;

    RetriedMad(IbCm ibCm, AddressVector route, CmMessage message, long timeoutNs, Runnable onExpiry) {
        this.host = ibCm.host;
        this.limiter = ibCm.limiter;
        this.route = route;
        this.message = message;
        this.onExpiry = onExpiry;
        this.deadlineNs = host.nanoTime() + timeoutNs;
    }

    /** How long to wait after so many retries. */
    public static long intervalNs(int retries) {
        return FIRST_INTERVAL_NS << Math.min(retries, MAX_DOUBLINGS);
    }

    boolean wasSent() {
        return sent;
    }

    void transmitWhenAdmitted() {
        limiter.enter(this);
        if (!sent) {
            wakeIn(Long.MAX_VALUE);
        }
    }

    void transmit() {
        sent = true;
        host.send(route, message);
        wakeIn(intervalNs(retries));
    }

    /** For an address that may be forged: one copy for each call, and none by the clock. */
    void transmitOnce() {
        sent = true;
        host.send(route, message);
        wakeIn(Long.MAX_VALUE);
    }

    void allowAtLeast(long timeoutNs) {
        deadlineNs += Math.max(0, timeoutNs - leftNs());
    }

    void allowAtMost(long timeoutNs) {
        deadlineNs -= Math.max(0, leftNs() - timeoutNs);
        if (!sent) {
            wakeIn(Long.MAX_VALUE);
        }
    }

    void cancel() {
        stopTimer();
        limiter.leave(this);
    }

    private long leftNs() {
        return deadlineNs - host.nanoTime();
    }

    private void wakeIn(long delayNs) {
        stopTimer();
        timer = host.schedule(Math.max(0, Math.min(delayNs, leftNs())), this::retry);
    }

    private void stopTimer() {
        if (timer != null) {
            timer.cancel();
            timer = null;
        }
    }

    private void retry() {
        // The peer may wait for more requests before it answers any, so a slot is kept for one interval at most.
        limiter.leave(this);
        if (leftNs() <= 0) {
            onExpiry.run();
            return;
        }
        host.count(CmCounter.RESENT);
        retries++;
        transmit();
    }
}
