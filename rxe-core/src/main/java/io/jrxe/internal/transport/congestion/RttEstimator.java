package io.jrxe.internal.transport.congestion;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.internal.runtime.Nanos;

/**
 * The RTT to a peer, smoothed as in RFC 6298. From it come the delay of a tail-loss probe, and the time for which an
 * overtaken packet may still be on its way: the reordering window of RFC 8985.
 */
public final class RttEstimator {
    private static final long UNMEASURED_DELAY_NS = MILLISECONDS.toNanos(10);

    /** On a clean path, silence is more likely a busy peer than a loss. */
    private static final long CLEAN_FLOOR_NS = MILLISECONDS.toNanos(2);

    private static final long LOSSY_FLOOR_NS = MICROSECONDS.toNanos(150);
    private static final long LOSS_MEMORY_NS = SECONDS.toNanos(1);
    private static final int MAX_BACKOFF = 8;

    private boolean measured;
    private long srttNs;
    private long rttVarNs;
    private long minNs = Nanos.FOREVER;
    private long reorderWindowNs;
    private int backoff;
    private boolean everLost;
    private long lostNs;
    private boolean probeHelped;
    private long probeHelpedNs;

    public boolean isMeasured() {
        return measured;
    }

    public long srttNs() {
        return srttNs;
    }

    public long minNs() {
        return minNs;
    }

    /** Lets the samples that follow find the least RTT anew. */
    void forgetMin() {
        minNs = srttNs;
    }

    /** The round trip may be this long, though that is no sample. */
    public void expect(long ns) {
        srttNs = Math.max(srttNs, ns);
    }

    /** Whether an answer came too soon to be for something that was sent this long ago. */
    public boolean isTooSoon(long elapsedNs) {
        return measured && elapsedNs < minNs - minNs / 4;
    }

    public long reorderWindowNs() {
        return reorderWindowNs;
    }

    /** A packet has arrived this long after one that overtook it. */
    public void onReordered(long latenessNs) {
        reorderWindowNs = Math.max(reorderWindowNs, Math.min(srttNs, latenessNs + latenessNs / 2));
    }

    /** A pause of either JVM would inflate the estimate for dozens of samples, so one sample can only nudge it up. */
    public void sample(long rawNs) {
        if (measured) {
            long ns = Math.min(rawNs, 2 * srttNs + LOSSY_FLOOR_NS);
            rttVarNs += (Math.abs(ns - srttNs) - rttVarNs) / 4;
            srttNs += (ns - srttNs) / 8;
        } else {
            measured = true;
            srttNs = rawNs;
            rttVarNs = rawNs / 2;
        }
        minNs = Math.min(minNs, rawNs);
        backoff = 0;
    }

    public void onLoss(long nowNs) {
        reorderWindowNs -= reorderWindowNs / 32; // waiting for it was in vain
        everLost = true;
        lostNs = nowNs;
    }

    /**
     * Progress came this long after a tail-loss probe. Within two RTTs, the probe repaired a loss. Otherwise the RTT is
     * longer than estimated, and probes back off until there is a new sample (Karn).
     */
    public void onProbeAnswered(long afterNs, long nowNs) {
        if (afterNs <= Math.max(LOSSY_FLOOR_NS, 2 * srttNs)) {
            probeHelped = true;
            probeHelpedNs = nowNs;
        } else if (backoff < MAX_BACKOFF) {
            backoff++;
        }
    }

    /** A duplicate ACK shows that the last probe was spurious: the peer was only slow. */
    void onDuplicateAck() {
        backoff += probeHelped && backoff < MAX_BACKOFF ? 1 : 0;
        probeHelped = false;
    }

    public long probeDelayNs(long nowNs) {
        if (!measured) {
            return Math.max(UNMEASURED_DELAY_NS << backoff, srttNs + srttNs / 2);
        }
        boolean lossy = (everLost && nowNs - lostNs < LOSS_MEMORY_NS)
                || (probeHelped && nowNs - probeHelpedNs < LOSS_MEMORY_NS);
        long floorNs = lossy ? LOSSY_FLOOR_NS : CLEAN_FLOOR_NS;
        return Math.max(floorNs, srttNs + Math.max(srttNs / 2, 4 * rttVarNs)) << backoff;
    }
}
