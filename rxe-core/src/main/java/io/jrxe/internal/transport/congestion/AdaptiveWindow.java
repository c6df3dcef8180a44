package io.jrxe.internal.transport.congestion;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.transport.io.IoContext;
import io.jrxe.internal.transport.io.TxBatch;
import io.jrxe.internal.wire.AddressVector;
import org.jspecify.annotations.Nullable;

/**
 * A congestion window that tells congestion from random loss by delay and delivery rate, once in each round trip.
 *
 * <p>While a queue stands on the path, it acts as TCP does, and so shares fairly with it: additive increase, and
 * multiplicative decrease on loss. But unless the queue has overflowed, no cut goes below what sustains the measured
 * delivery rate. Without a queue the path may have room, so the window grows by a quarter, unless its
 * {@link LossClassifier} finds congestion.
 *
 * <p>Where even the least window is too much, a {@link LowRate} takes over.
 */
final class AdaptiveWindow implements CongestionControl {
    private static final long INITIAL_WINDOW = 48 << 10;
    private static final long MIN_WINDOW = 12 << 10;
    private static final long MIN_WINDOW_AFTER_GO_BACK = 32 << 10;
    private static final long MAX_WINDOW = 16 << 20;
    private static final long STEP_AFTER_GO_BACK = 8 << 10;

    private static final double BETA = 0.7;

    /** A full queue drops TCP's longer packets more often than ours, so we yield more. Rows: {@code links sharing}. */
    private static final double BETA_AT_OVERFLOW = 0.55;

    /** A shorter path is not paced: its ACKs space the turns, and timers would only break up full batches. */
    private static final long SHORT_PATH_NS = MICROSECONDS.toNanos(250);

    /** So much delay is put down to bursts and to the hosts, and is no queue. */
    private static final long DELAY_TOLERANCE_NS = MICROSECONDS.toNanos(750);

    private static final long SLOW_START_DELAY_NS = MILLISECONDS.toNanos(4);
    private static final long MIN_RTT_LIFE_NS = SECONDS.toNanos(10);

    // In rounds.
    private static final int RATE_MEMORY = 8;
    private static final int RTT_MEMORY = 4;
    private static final int HOLD_AFTER_CONGESTION = 12;
    private static final int HOLD_AFTER_OVERFLOW = 64;
    private static final int HOLD_AFTER_GO_BACK = 64;
    private static final int DRAIN_LENGTH = 2;

    private final IoContext io;
    private final AddressVector peer;
    private final RttEstimator rtt;
    private final long socketWindow;

    private final int packetCost;

    /** The additive increase. TCP adds about half of a segment, which is larger than our packet. */
    private final int step;

    private long window;
    private boolean slowStart = true;
    private @Nullable LowRate low;

    // When a probe was last found lost, and how long it had been given.
    private long probeLostNs;
    private long probeWaitNs;

    // The current round, which ends when something that was sent in it has arrived.
    private long roundStartNs;
    private long roundRttNs = NO_RTT;
    private long delivered;
    private long lost;
    /** That, and what is only taken for lost. */
    private long missing;

    private boolean overflowed;
    private long peakInFlight;
    private long lastPeakInFlight;

    // In bytes a nanosecond: the rates of the last rounds that used the window, and their best.
    private final double[] rates = new double[RATE_MEMORY];
    private int nextRate;
    private double bestRate;

    private final long[] leastRtts = new long[RTT_MEMORY];
    private int nextRtt;
    private long queueNs;
    private long longestQueueNs;
    private long latestRttNs;

    private long unqueuedNs;

    private final LossClassifier losses = new LossClassifier();

    // The rounds that are left of slow growth after congestion or a go-back, and of half a window.
    private int holdRounds;
    private int goBackRounds;
    private int drainRounds;

    // The last cut, which is undone if all that it was for turns up, or proves to have been lost by chance.
    private long cutNs;
    private long windowBeforeCut;
    private long lostBeforeCut;
    private long deliveredAtCut;
    private boolean onTrial;

    /** The window fits {@code socketWindow}, unless the path is so long that most of it is on the wire. */
    AdaptiveWindow(IoContext io, AddressVector peer, RttEstimator rtt, long socketWindow, int mtu) {
        this.peer = peer;
        this.io = io;
        this.rtt = rtt;
        this.socketWindow = socketWindow;
        packetCost = mtu + TxBatch.PACKET_COST;
        step = mtu * 2 / 3;
        window = Math.min(INITIAL_WINDOW, socketWindow);
        roundStartNs = io.now();
        unqueuedNs = io.now();
        cutNs = io.now() - Nanos.FOREVER;
        probeLostNs = cutNs;
    }

    @Override
    public long window() {
        return drainRounds > 0 ? window / 2 : window;
    }

    /** A little ahead of the window, so that the ACKs set the rate. */
    @Override
    public long pacingRate() {
        if (low != null) {
            return (long) (1e9 * packetCost / low.gapNs());
        } else if (isShortPath()) {
            return 0;
        }
        long rttNs = Math.min(Math.min(rtt.srttNs(), 2 * rtt.minNs()), rtt.minNs() + DELAY_TOLERANCE_NS + queueNs);
        return (long) ((slowStart ? 2e9 : 1.2e9) * window() / rttNs);
    }

    @Override
    public long slack() {
        return isShortPath() && low == null ? window / 4 : 0;
    }

    @Override
    public long lowRateOverdueNs() {
        return low == null ? 0 : low.overdueNs();
    }

    @Override
    public void onSent(long inFlight) {
        peakInFlight = Math.max(peakInFlight, inFlight);
    }

    @Override
    public void onDelivered(long bytes, long sentNs, long rttNs) {
        if (low != null) {
            onDeliveredAtLowRate(low, sentNs);
            return;
        }
        delivered += bytes;
        roundRttNs = Math.min(roundRttNs, rttNs);
        latestRttNs = rttNs == NO_RTT ? latestRttNs : rttNs;
        if (slowStart && isInUse()) {
            grow(bytes);
        }
        if (sentNs - roundStartNs >= 0 && io.now() != roundStartNs && !rtt.isTooSoon(io.now() - roundStartNs)) {
            endRound();
        }
    }

    @Override
    public void onLost(long bytes, long sentNs, boolean certain) {
        if (sentNs - cutNs < 0) {
            return;
        } else if (low != null) {
            low.onLost();
            return;
        }
        lost += certain ? bytes : 0;
        overflowed |= certain && isQueueFull();
        missing += bytes;
        if (2 * missing > used()) { // resending it would only lose it again
            cutToWhatIsLeft(Math.max(0, used() - missing), sentNs);
        }
    }

    @Override
    public void onProbeLost(long waitedNs) {
        probeLostNs = io.now();
        probeWaitNs = waitedNs;
    }

    @Override
    public void onDuplicate() {
        if (low != null) {
            low.onDuplicate();
        }
    }

    @Override
    public void onSelectiveRecovery() {
        goBackRounds = 0;
    }

    @Override
    public void onGoBack(boolean reported) {
        goBackRounds = HOLD_AFTER_GO_BACK;
        if (low != null) {
            low.onLost();
        } else if (reported && BETA * used() < MIN_WINDOW_AFTER_GO_BACK && (probeLostNs - cutNs > 0 || queueNs > 0)) {
            cutToWhatIsLeft(0, Nanos.earlier(roundStartNs, probeLostNs));
        } else if (io.now() - cutNs >= rtt.srttNs()) {
            cutTo(Math.max(MIN_WINDOW_AFTER_GO_BACK, BETA * used()), 1);
        }
    }

    @Override
    public void onSpuriousLoss(long bytes) {
        if (lost > 0) {
            lost = Math.max(0, lost - bytes);
        } else if (lostBeforeCut > 0 && (lostBeforeCut -= bytes) <= 0) {
            undoCut();
        }
    }

    @Override
    public void onSilence() {
        window = Math.max(Math.min(window, MIN_WINDOW_AFTER_GO_BACK), window / 2);
    }

    private boolean isShortPath() {
        return rtt.minNs() < SHORT_PATH_NS || !rtt.isMeasured();
    }

    /** A window that grew unused would let a crowd's first burst be all the larger. On a short path ACKs keep most of it free. */
    private boolean isInUse() {
        return (isShortPath() ? 8 : 2) * Math.max(peakInFlight, lastPeakInFlight) >= window;
    }

    /** Whether the delay is near the longest that has stood. One late ACK is only a busy host, and a sixth of a round trip a burst. */
    private boolean isQueueFull() {
        long delayNs = Math.min(latestRttNs, rtt.srttNs()) - rtt.minNs();
        long leastNs = Math.max(rtt.minNs() / 6, (longestQueueNs + DELAY_TOLERANCE_NS) * 2 / 3);
        return !isShortPath() && delayNs > Math.max(DELAY_TOLERANCE_NS, leastNs);
    }

    private void onDeliveredAtLowRate(LowRate rate, long sentNs) {
        if (sentNs - cutNs < 0) {
            return;
        }
        long tookNs = io.now() - sentNs;
        rate.onDelivered(tookNs, tookNs - Math.min(rtt.minNs(), io.flows.pingRttNs(peer)));
        if (rate.gapNs() * MIN_WINDOW < (double) tookNs * packetCost) {
            low = null;
            rtt.expect(tookNs);
            beginRound();
        }
    }

    /** After probes that were lost, the path takes no more than they asked of it. */
    private void cutToWhatIsLeft(long left, long sentNs) {
        cutTo((double) left, lost);
        holdRounds = HOLD_AFTER_CONGESTION;
        if (left < MIN_WINDOW) {
            long gapNs = rtt.srttNs() * packetCost / Math.max(left, packetCost);
            low = new LowRate(sentNs - probeLostNs <= 0 ? Math.max(gapNs, probeWaitNs) : gapNs, io.now() - sentNs);
        }
    }

    private void endRound() {
        boolean limited = 2 * peakInFlight >= window();
        if (drainRounds > 0) {
            drainRounds--;
        } else if (limited || lost > 0 || (isShortPath() && window < socketWindow && isInUse())) {
            if (limited) {
                // ACKs that were held up come in a rush, which makes a round short.
                sampleRate((double) delivered / Math.max(io.now() - roundStartNs, rtt.srttNs()));
            }
            adapt(roundRttNs == NO_RTT ? rtt.srttNs() : roundRttNs);
        }
        beginRound();
    }

    private void beginRound() {
        roundStartNs = io.now();
        missing = 0;
        overflowed = false;
        roundRttNs = NO_RTT;
        delivered = 0;
        lost = 0;
        lastPeakInFlight = peakInFlight;
        peakInFlight = 0;
    }

    private void sampleRate(double rate) {
        rates[nextRate++ & (RATE_MEMORY - 1)] = rate;
        bestRate = 0;
        for (double recent : rates) {
            bestRate = Math.max(bestRate, recent);
        }
    }

    /** A busy host delays some ACKs, and a queue all of them, so the least of the recent RTTs tells the two apart. */
    private long standingQueueNs(long roundLeastNs) {
        leastRtts[nextRtt++ & (RTT_MEMORY - 1)] = roundLeastNs;
        long leastNs = roundLeastNs;
        for (long recentNs : leastRtts) {
            leastNs = Math.min(leastNs, recentNs);
        }
        return Math.max(0, leastNs - rtt.minNs() - DELAY_TOLERANCE_NS);
    }

    private void adapt(long roundLeastNs) {
        queueNs = standingQueueNs(roundLeastNs);
        longestQueueNs = Math.max(longestQueueNs, queueNs);
        long delayNs = roundLeastNs - rtt.minNs();
        if (roundStartNs != cutNs) { // the round that began at a cut cannot yet show the cut's effect
            losses.add(lost, delivered, window < 0.85 * deliveredAtCut);
        }
        // A loss with no queue shows a lossy link, where TCP is slow whatever we do.
        holdRounds = lost > 0 && delayNs <= DELAY_TOLERANCE_NS && !overflowed && holdRounds > HOLD_AFTER_CONGESTION
                ? 0
                : Math.max(0, holdRounds - 1);
        goBackRounds = Math.max(0, goBackRounds - 1);
        if (lost > 0 && window <= MIN_WINDOW && (queueNs > 0 || losses.isCongested())) {
            cutTo(0, lost);
            low = new LowRate(rtt.srttNs() / 2, rtt.srttNs());
        } else if (onTrial && !losses.wasCongested()) {
            undoCut();
        } else if (lost > 0 && losses.isCongested()) {
            cutTo(Math.max(0.5 * used(), Math.min(BETA * used(), (double) delivered)), lost);
            losses.onCut();
            onTrial = queueNs == 0 && !overflowed;
            holdRounds = overflowed ? HOLD_AFTER_OVERFLOW : HOLD_AFTER_CONGESTION;
        } else if (lost > 0 && overflowed) {
            // It leaves room for others: most of a queue's worth, beside the queue itself.
            double kept = (rtt.minNs() - 0.7 * (rtt.srttNs() - rtt.minNs())) / rtt.srttNs();
            cutTo(Math.max(BETA_AT_OVERFLOW, kept) * used(), lost);
            holdRounds = HOLD_AFTER_OVERFLOW;
        } else if (lost > 0 && queueNs > 0) {
            cutTo(Math.max(BETA * used(), bestRate * (rtt.srttNs() - queueNs)), lost);
            // A flow that joined a queue has taken that for the path. The dip that follows a cut must not look like
            // room.
            holdRounds = HOLD_AFTER_CONGESTION;
        } else if (slowStart) {
            slowStart = isShortPath() || delayNs < Math.max(SLOW_START_DELAY_NS, rtt.minNs() / 8);
        } else if (isShortPath() || peakInFlight >= window - window / 4) {
            grow(increase(delayNs));
        }
        checkMinRtt(queueNs > 0);
    }

    private long increase(long delayNs) {
        if (goBackRounds > 0) {
            return STEP_AFTER_GO_BACK;
        }
        return holdRounds == 0 && delayNs <= DELAY_TOLERANCE_NS ? window / 4 : step;
    }

    /** The route may have become longer. Half a window for a moment empties our share of the queue, and so tells. */
    private void checkMinRtt(boolean queued) {
        if (!queued || isShortPath()) {
            unqueuedNs = io.now();
        } else if (io.now() - unqueuedNs > MIN_RTT_LIFE_NS) {
            unqueuedNs = io.now();
            drainRounds = DRAIN_LENGTH;
            rtt.forgetMin();
        }
    }

    private void grow(long bytes) {
        long most = isShortPath() ? socketWindow : Math.max(socketWindow, (long) (3 * bestRate * rtt.minNs()));
        window = Math.max(window, Math.min(window + bytes, Math.min(most, MAX_WINDOW)));
    }

    /** What a cut starts from: the sender may not have filled the window. */
    private long used() {
        return Math.max(window / 2, Math.min(window, Math.max(peakInFlight, lastPeakInFlight)));
    }

    private void undoCut() {
        low = null;
        window = Math.max(window, windowBeforeCut);
        onTrial = false;
        holdRounds = 0;
    }

    private void cutTo(double target, long lostBytes) {
        slowStart = false;
        cutNs = io.now();
        windowBeforeCut = window;
        lostBeforeCut = lostBytes;
        onTrial = false;
        deliveredAtCut = Math.min(window, delivered);
        lost = 0;
        missing = 0;
        window = Math.min(window, Math.max(MIN_WINDOW, (long) target));
    }
}
