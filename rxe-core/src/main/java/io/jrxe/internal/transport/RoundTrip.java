package io.jrxe.internal.transport;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

/** The measured round trip to a peer (smoothed as in RFC 6298), and from it, when an ACK is overdue. */
final class RoundTrip {
    private static final long UNMEASURED_DELAY_NS = MILLISECONDS.toNanos(10);

    /** On a clean path, silence is more likely a busy peer than a loss. */
    private static final long CLEAN_FLOOR_NS = MILLISECONDS.toNanos(2);

    private static final long LOSSY_FLOOR_NS = MICROSECONDS.toNanos(150);
    private static final long LOSS_MEMORY_NS = SECONDS.toNanos(1);
    private static final int MAX_BACKOFF = 8;

    private boolean measured;
    private long smoothedNs;
    private long variationNs;
    private int backoff;
    private boolean everLost;
    private long lostNs;
    private boolean probeHelped;
    private long probeHelpedNs;

    long smoothedNs() {
        return smoothedNs;
    }

    /** A pause of either JVM would inflate the estimate for dozens of samples, so one sample can only nudge it up. */
    void sample(long rawNs) {
        if (measured) {
            long ns = Math.min(rawNs, 2 * smoothedNs + LOSSY_FLOOR_NS);
            variationNs += (Math.abs(ns - smoothedNs) - variationNs) / 4;
            smoothedNs += (ns - smoothedNs) / 8;
        } else {
            measured = true;
            smoothedNs = rawNs;
            variationNs = rawNs / 2;
        }
        backoff = 0;
    }

    void sawLoss(long nowNs) {
        everLost = true;
        lostNs = nowNs;
    }

    /**
     * Progress came this long after a probe. Soon after means that the probe did it, so something was lost. Otherwise
     * the path is slower than we think, and later probes wait longer until it has been measured (Karn).
     */
    void probeAnswered(long afterNs, long nowNs) {
        if (afterNs <= Math.max(LOSSY_FLOOR_NS, 2 * smoothedNs)) {
            probeHelped = true;
            probeHelpedNs = nowNs;
        } else if (backoff < MAX_BACKOFF) {
            backoff++;
        }
    }

    /** An ACK came twice, so the last probe only seemed to help: the peer was slow. */
    void answeredTwice() {
        probeHelped = false;
    }

    long probeDelayNs(long nowNs) {
        if (!measured) {
            return UNMEASURED_DELAY_NS << backoff;
        }
        boolean lossy = (everLost && nowNs - lostNs < LOSS_MEMORY_NS)
                || (probeHelped && nowNs - probeHelpedNs < LOSS_MEMORY_NS);
        long floorNs = lossy ? LOSSY_FLOOR_NS : CLEAN_FLOOR_NS;
        return Math.max(floorNs, smoothedNs + Math.max(smoothedNs / 2, 4 * variationNs)) << backoff;
    }
}
