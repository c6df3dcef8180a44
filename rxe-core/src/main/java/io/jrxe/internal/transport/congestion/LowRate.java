package io.jrxe.internal.transport.congestion;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

/**
 * The pace of a sender whose share of the path is less than the least window, as in a crowd: the gap between packets, which
 * may be many round trips. The senders settle where about one packet in six is lost. Figures: {@code CrowdTest}.
 */
final class LowRate {
    /** A longer gap would leave too few tries within the peer timeout. */
    private static final long MAX_GAP_NS = SECONDS.toNanos(1);

    // A loss widens the gap by this times the loss rate, which is of the last few packets. So a run of bad luck costs
    // little, and overload much.
    private static final double WIDENING = 0.4;
    private static final int LOSS_MEMORY = 8;

    /** An arrival narrows it by this times the root of its length in round trips, so the slowest senders gain most. */
    private static final double NARROWING = 0.007;

    /** When the queue has drained, an arrival divides it by this. */
    private static final double SPEED_UP = 1.5;

    /** So much delay is the hosts' own. */
    private static final long NO_QUEUE_NS = MICROSECONDS.toNanos(50);

    /** The gap over the queue's delay is the senders for each place in the queue. More is no crowd, but an outage. */
    private static final int MAX_SENDERS_PER_PLACE = 1024;

    private double gapNs;
    private double lossRate = 0.5;
    private long longestQueueNs;

    /** Errs on the long side, since the usual estimate follows a filling queue too slowly. */
    private long rttNs;

    LowRate(long gapNs, long rttNs) {
        this.gapNs = Math.max(1, Math.min(MAX_GAP_NS, gapNs));
        this.rttNs = rttNs;
    }

    double gapNs() {
        return gapNs;
    }

    /** How long a packet may go unanswered. */
    long overdueNs() {
        return (long) (1.5 * Math.max(gapNs, (double) rttNs)) + 3 * NO_QUEUE_NS;
    }

    /** @param queueNs how much longer its round trip was than on an empty path */
    void onDelivered(long tookNs, long queueNs) {
        rttNs = Math.max(tookNs, rttNs - (rttNs - tookNs) / 4);
        lossRate -= lossRate / LOSS_MEMORY;
        longestQueueNs = Math.max(longestQueueNs, queueNs);
        boolean drained = queueNs < NO_QUEUE_NS + longestQueueNs / 2;
        gapNs /= drained ? SPEED_UP : 1 + NARROWING * Math.sqrt(gapNs / tookNs);
        gapNs = Math.max(1, Math.min(gapNs, (double) MAX_SENDERS_PER_PLACE * queueNs));
    }

    void onLost() {
        lossRate += (1 - lossRate) / LOSS_MEMORY;
        gapNs = Math.min((double) MAX_GAP_NS, gapNs * (1 + WIDENING * lossRate));
    }

    /** A packet was resent too soon. */
    void onDuplicate() {
        rttNs = Math.min(MAX_GAP_NS, overdueNs());
    }
}
