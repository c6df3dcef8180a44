package io.jrxe.internal.transport.rc;

import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.transport.congestion.RttEstimator;
import io.jrxe.internal.transport.io.IoContext;
import io.jrxe.internal.transport.io.TimerHeap;
import io.jrxe.internal.transport.qp.Qp;
import io.jrxe.internal.wire.Psn;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.Counter;

/**
 * An RC requester's ACK timeout, RNR wait and tail-loss probe, and its two retry counts.
 *
 * <p>A probe goes out once an ACK is overdue by the measured RTT. It spends no retry, so a lost packet costs little,
 * while a paused peer still gets its full {@code timeout} times {@code retry_cnt}.
 */
final class RetransmitTimer extends TimerHeap.Entry {

    private static final int UNLIMITED_RNR_RETRIES = 7;
    private static final int MAX_DOUBLINGS = 20;
    private static final int MIN_ATTEMPTS = 8;
    static final long NOT_TIMING = Long.MAX_VALUE;

    /** After this many overdue ACKs the QP releases its share of the congestion window, and probes back off. */
    private static final int STALLED = 2;

    /** A delay below this follows a recent loss. Such a timer is likely to expire, and must be exact. */
    private static final long URGENT_NS = 1_000_000;

    private final RcRequester requester;
    private final IoContext io;
    private final Qp qp;

    private Mode mode = Mode.IDLE;
    private int retriesLeft;
    private int rnrRetriesLeft;

    /** Spent by ACK timeouts in place of retries, if the QP has a peer timeout. A pause of our own costs only one. */
    private long patienceLeftNs;

    private long silentSinceNs;
    private long timeoutAtNs;
    private long overdueAtNs;
    private int overdueCount;
    private long probedNs;
    /** When the current attempt began. A timeout's message names no drop from before it. */
    private long attemptNs;

    /** The RNR NAKs since the last progress. */
    private int rnrNaks;

    private long timedPsn = NOT_TIMING;
    private long timedSinceNs;

    RetransmitTimer(RcRequester requester) {
        super(requester.qp::abort);
        this.requester = requester;
        io = requester.io;
        qp = requester.qp;
    }

    void resetRetries() {
        onPeerAlive();
        rnrRetriesLeft = qp.attr.rnrRetryCount;
    }

    void onSent() {
        if (mode == Mode.IDLE) {
            restart();
        }
    }

    /** Starts an RTT sample, if none is running, on a packet with AckReq that was never sent before. */
    void startRttSample(long psn) {
        if (timedPsn == NOT_TIMING) {
            timedPsn = psn;
            timedSinceNs = io.now();
        }
    }

    void onProgress() {
        resetRetries();
        rnrNaks = 0;
        RttEstimator rtt = requester.window().rtt;
        if (requester.inFlight.unackedPsn > timedPsn) {
            rtt.sample(io.now() - timedSinceNs);
            timedPsn = NOT_TIMING;
        } else if (mode == Mode.AWAITING_ACK && overdueCount > 0 && mayProbe()) {
            rtt.onProbeAnswered(io.now() - probedNs, io.now());
        }
        if (requester.inFlight.isEmpty()) {
            mode = Mode.IDLE;
        } else {
            restart();
        }
    }

    /** The timer runs again from the first packet that is resent. */
    void onGoBack() {
        mode = Mode.IDLE;
        timedPsn = NOT_TIMING;
    }

    /** Spends a retry on a loss. With none left, it fails the oldest WQE and returns false. */
    boolean spendRetry() {
        return retryIf(retriesLeft-- > 0, qp.attr.retryCount + " retries");
    }

    private void onPeerAlive() {
        retriesLeft = qp.attr.retryCount;
        patienceLeftNs = qp.peerTimeoutNs;
    }

    private boolean spendTimeout() {
        if (qp.peerTimeoutNs == 0) {
            return spendRetry();
        }
        patienceLeftNs -= ackTimeoutNs();
        return retryIf(patienceLeftNs > 0, qp.peerTimeoutNs / 1_000_000 + " ms");
    }

    private boolean retryIf(boolean allowed, String limit) {
        if (allowed) {
            requester.window().onLoss();
            return true;
        }
        io.counters.increment(Counter.RETRY_EXCEEDED_ERR);
        long psn = requester.inFlight.unackedPsn;
        requester.fail(
                psn,
                CompletionStatus.RETRY_EXCEEDED,
                "no ACK for PSN " + Psn.onWire(psn) + " after " + limit + delayCauses());
        return false;
    }

    /** What keeps the oldest request from completing, as the end of a sentence, or nothing. */
    String delayCauses() {
        if (mode == Mode.IDLE && requester.queue.isEmpty()) {
            return "";
        }
        String rnr = rnrNaks == 0
                ? ""
                : "; the peer had no receive posted, and sent " + rnrNaks + (rnrNaks == 1 ? " RNR NAK" : " RNR NAKs");
        return rnr + io.dropLog.concerning(qp.path().destination(), attemptNs);
    }

    void onRnrNak(long delayNs) {
        if (mode == Mode.RNR_WAIT) {
            return;
        }
        rnrNaks++;
        if (qp.attr.rnrRetryCount != UNLIMITED_RNR_RETRIES && rnrRetriesLeft-- == 0) {
            io.counters.increment(Counter.RETRY_RNR_EXCEEDED_ERR);
            requester.fail(
                    requester.inFlight.unackedPsn,
                    CompletionStatus.RNR_RETRY_EXCEEDED,
                    "the peer had no receive posted for PSN " + Psn.onWire(requester.inFlight.unackedPsn) + " after "
                            + qp.attr.rnrRetryCount + " retries");
            return;
        }
        onPeerAlive();
        onGoBack();
        requester.goBack(true);
        mode = Mode.RNR_WAIT;
        io.timers.cancel(this);
        io.timers.setNoLaterThan(this, io.now() + delayNs);
    }

    void stop() {
        mode = Mode.IDLE;
        io.timers.cancel(this);
    }

    @Override
    public void expire() {
        if (mode == Mode.RNR_WAIT) {
            mode = Mode.IDLE;
            requester.unpause();
        } else if (mode == Mode.AWAITING_ACK && io.now() - timeoutAtNs >= 0) {
            onTimeout();
        } else if (mode == Mode.AWAITING_ACK && io.now() - overdueAtNs >= 0) {
            onOverdue();
        }
        if (mode == Mode.AWAITING_ACK) {
            arm();
        }
    }

    @Override
    protected boolean isNeeded() {
        return mode != Mode.IDLE;
    }

    /** Sends one packet and waits for its answer: a window's worth would be wasted on a dead peer. */
    private void onTimeout() {
        io.counters.increment(Counter.ACK_TIMEOUTS);
        if (spendTimeout()) {
            timedPsn = NOT_TIMING;
            attemptNs = io.now();
            timeoutAtNs = io.now() + ackTimeoutNs();
            requester.completer.timedOut();
            requester.goBack(true);
            requester.resend(requester.inFlight.unackedPsn);
            scheduleOverdue();
        }
    }

    private void onOverdue() {
        if (++overdueCount == STALLED) {
            requester.inFlight.releaseCwnd(requester.window());
            requester.window().onStalled(silentSinceNs);
        }
        if (mayProbe()) {
            timedPsn = NOT_TIMING;
            probedNs = io.now();
            requester.probe();
        }
        scheduleOverdue();
    }

    private void restart() {
        mode = Mode.AWAITING_ACK;
        silentSinceNs = io.now();
        attemptNs = io.now();
        timeoutAtNs = io.now() + ackTimeoutNs();
        overdueCount = 0;
        scheduleOverdue();
        arm();
    }

    private void scheduleOverdue() {
        if (requester.stopped || (overdueCount >= STALLED && !mayProbe())) {
            overdueAtNs = io.now() + Nanos.FOREVER;
            return;
        }
        int doublings = Math.min(MAX_DOUBLINGS, Math.max(0, overdueCount - STALLED + 1));
        overdueAtNs = io.now() + (requester.window().rtt.probeDelayNs(io.now()) << doublings);
    }

    private void arm() {
        long deadlineNs = overdueAtNs - timeoutAtNs < 0 ? overdueAtNs : timeoutAtNs;
        long delayNs = deadlineNs - io.now();
        if (delayNs < URGENT_NS) {
            io.timers.setNoLaterThan(this, deadlineNs);
        } else if (delayNs < Nanos.FOREVER / 2) {
            io.timers.setRoughly(this, deadlineNs);
        }
    }

    private long ackTimeoutNs() {
        long timeoutNs = qp.attr.timeout == 0 ? Nanos.FOREVER : Nanos.ofTimeCode(qp.attr.timeout);
        return qp.peerTimeoutNs == 0 ? timeoutNs : Math.min(timeoutNs, qp.peerTimeoutNs / MIN_ATTEMPTS + 1);
    }

    private boolean mayProbe() {
        return io.options.probes() && qp.attr.timeout > 0 && qp.attr.retryCount > 0;
    }

    private enum Mode {
        IDLE,
        AWAITING_ACK,
        RNR_WAIT
    }
}
