package io.jrxe.internal.transport.congestion;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

/** Spaces out bursts to a rate. */
public final class Pacer {
    private static final long BURST_NS = MICROSECONDS.toNanos(400);
    private static final long MIN_BURST = 4 << 10;
    private static final long MAX_BURST = 60 << 10;

    // Timers are late. So much of the time that they lose is made up for, in one go.
    private static final long MIN_CATCH_UP_NS = MICROSECONDS.toNanos(200);
    private static final long MAX_CATCH_UP_NS = MICROSECONDS.toNanos(8000);
    private static final int CATCH_UPS_PER_RTT = 8;

    // The steps of slowDown and speedUp, in bytes a second.
    private static final long FIRST_RATE = 1L << 30;
    private static final long LOWEST_RATE = 1L << 22;
    private static final long HIGHEST_RATE = 1L << 33;

    private long rate;
    private long nextNs;
    private long catchUpNs = MIN_CATCH_UP_NS;
    private long spentNs;
    private boolean spent;
    private boolean waited;

    public boolean isOn() {
        return rate > 0;
    }

    /** In bytes a second, or 0 to turn it off. A longer path is likely to have a longer queue, for larger bursts. */
    public void setRate(long newRate, long minRttNs) {
        rate = newRate;
        catchUpNs = Math.max(MIN_CATCH_UP_NS, Math.min(MAX_CATCH_UP_NS, minRttNs / CATCH_UPS_PER_RTT));
    }

    /** What may be sent in one go while it is on. */
    public long burst() {
        return Math.max(MIN_BURST, Math.min(MAX_BURST, rate / (SECONDS.toNanos(1) / BURST_NS)));
    }

    /** How long the next burst must wait. */
    long delayNs(long nowNs) {
        long delayNs = spent && isOn() ? Math.max(0, nextNs - nowNs) : 0;
        waited |= delayNs > 0;
        return delayNs;
    }

    public void spend(long bytes, long nowNs) {
        if (isOn()) {
            // Time in which there was nothing to send is not made up for.
            boolean backlogged = waited || nowNs - spentNs < MIN_CATCH_UP_NS;
            long fromNs = spent ? nowNs + Math.max(nextNs - nowNs, backlogged ? -catchUpNs : 0) : nowNs;
            nextNs = fromNs + (long) (1e9 * bytes / rate);
            spentNs = nowNs;
            waited = false;
        }
        spent = isOn();
    }

    /** Changes the rate as of the last burst, so that a long wait can end early. */
    void retime(long newRate) {
        if (isOn() && newRate > rate && nextNs - spentNs > 0) {
            nextNs = spentNs + (long) ((double) (nextNs - spentNs) * rate / newRate);
        }
        rate = newRate;
    }

    /** Turns it on, or halves the rate. */
    public void slowDown() {
        rate = isOn() ? Math.max(LOWEST_RATE, rate / 2) : FIRST_RATE;
    }

    /** Doubles the rate, or turns it off. */
    public void speedUp() {
        rate = rate < HIGHEST_RATE ? 2 * rate : 0;
    }
}
