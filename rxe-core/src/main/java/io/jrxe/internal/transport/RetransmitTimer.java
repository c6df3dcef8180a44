package io.jrxe.internal.transport;

import io.jrxe.internal.wire.Psn;
import io.jrxe.internal.work.Signal;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.Counter;

/**
 * What an RC requester does about silence, and its two retry budgets.
 *
 * <p>Once an ACK is overdue by the measured round trip it probes, which spends no retry, so that a lost packet costs
 * little while a paused peer still gets its full {@code timeout} times {@code retry_cnt}.
 */
final class RetransmitTimer extends TimerHeap.Entry {
    private static final long TIMEOUT_UNIT_NS = 4096;
    private static final int UNLIMITED_RNR_RETRIES = 7;
    private static final int MAX_DOUBLINGS = 20;
    static final long NOT_TIMING = Long.MAX_VALUE;

    /** After this many overdue ACKs the queue pair gives its share of the window back, and probes back off. */
    private static final int STALLED = 2;

    /** A shorter wait mostly follows a recent loss, so it is likely to run out, and must do so on time. */
    private static final long URGENT_NS = 1_000_000;

    private final RcRequester requester;
    private final Engine engine;
    private final Qp qp;

    private Mode mode = Mode.IDLE;
    private int retriesLeft;
    private int rnrRetriesLeft;
    private long silentSinceNs;
    private long timeoutNs;
    private long overdueNs;
    private int overdueCount;
    private long probedNs;
    /** When the oldest packet was last sent, or last followed progress. Earlier troubles are over. */
    private long attemptNs;

    /** The RNR NAKs since the last progress. */
    private int rnrNaks;

    private long timedPsn = NOT_TIMING;
    private long timedSinceNs;

    RetransmitTimer(RcRequester requester) {
        this.requester = requester;
        engine = requester.engine;
        qp = requester.qp;
    }

    void resetRetries() {
        retriesLeft = qp.attr.retryCount;
        rnrRetriesLeft = qp.attr.rnrRetryCount;
    }

    void onSent() {
        if (mode == Mode.IDLE) {
            restart();
        }
    }

    /** Offers to time a packet that asks for a response and was never sent before. */
    void startRttSample(long psn) {
        if (timedPsn == NOT_TIMING) {
            timedPsn = psn;
            timedSinceNs = engine.now();
        }
    }

    void onProgress() {
        resetRetries();
        rnrNaks = 0;
        RttEstimator rtt = requester.peer().rtt;
        if (requester.inFlight.unackedPsn > timedPsn) {
            rtt.sample(engine.now() - timedSinceNs);
            timedPsn = NOT_TIMING;
        } else if (mode == Mode.AWAITING_ACK && overdueCount > 0 && mayProbe()) {
            rtt.onProbeAnswered(engine.now() - probedNs, engine.now());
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

    /** Takes a retry for a loss, or fails the oldest request and returns false. */
    boolean spendRetry() {
        if (retriesLeft-- > 0) {
            requester.peer().onLoss();
            return true;
        }
        engine.counters.increment(Counter.RETRY_EXCEEDED_ERR);
        long psn = requester.inFlight.unackedPsn;
        requester.fail(
                psn,
                CompletionStatus.RETRY_EXCEEDED,
                "no ACK for PSN " + Psn.onWire(psn) + " after " + qp.attr.retryCount + " retries" + delayCauses());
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
        return rnr + engine.dropLog.concerning(qp.path().destination(), attemptNs);
    }

    void onRnrNak(long delayNs) {
        if (mode == Mode.RNR_WAIT) {
            return;
        }
        rnrNaks++;
        if (qp.attr.rnrRetryCount != UNLIMITED_RNR_RETRIES && rnrRetriesLeft-- == 0) {
            engine.counters.increment(Counter.RETRY_RNR_EXCEEDED_ERR);
            requester.fail(
                    requester.inFlight.unackedPsn,
                    CompletionStatus.RNR_RETRY_EXCEEDED,
                    "the peer had no receive posted for PSN " + Psn.onWire(requester.inFlight.unackedPsn) + " after "
                            + qp.attr.rnrRetryCount + " retries");
            return;
        }
        retriesLeft = qp.attr.retryCount; // the peer is alive
        onGoBack();
        requester.goBack(true);
        mode = Mode.RNR_WAIT;
        engine.timers.cancel(this);
        engine.timers.setNoLaterThan(this, engine.now() + delayNs);
    }

    void stop() {
        mode = Mode.IDLE;
        engine.timers.cancel(this);
    }

    @Override
    void expire() {
        if (mode == Mode.RNR_WAIT) {
            mode = Mode.IDLE;
            requester.unpause();
        } else if (mode == Mode.AWAITING_ACK && engine.now() - timeoutNs >= 0) {
            onTimeout();
        } else if (mode == Mode.AWAITING_ACK && engine.now() - overdueNs >= 0) {
            onOverdue();
        }
        if (mode == Mode.AWAITING_ACK) {
            arm();
        }
    }

    @Override
    void abort(Throwable thrown) {
        qp.abort(thrown);
    }

    /** Sends one packet and waits for its answer: a window's worth would be wasted on a dead peer. */
    private void onTimeout() {
        engine.counters.increment(Counter.ACK_TIMEOUTS);
        if (spendRetry()) {
            timedPsn = NOT_TIMING;
            attemptNs = engine.now();
            timeoutNs = engine.now() + ackTimeoutNs();
            requester.completer.timedOut();
            requester.goBack(true);
            requester.resendOldest();
            scheduleOverdue();
        }
    }

    private void onOverdue() {
        if (++overdueCount == STALLED) {
            requester.inFlight.releaseCwnd(requester.peer());
            requester.peer().onStalled(silentSinceNs);
        }
        if (mayProbe()) {
            timedPsn = NOT_TIMING;
            probedNs = engine.now();
            requester.probe();
        }
        scheduleOverdue();
    }

    private void restart() {
        mode = Mode.AWAITING_ACK;
        silentSinceNs = engine.now();
        attemptNs = engine.now();
        timeoutNs = engine.now() + ackTimeoutNs();
        overdueCount = 0;
        scheduleOverdue();
        arm();
    }

    private void scheduleOverdue() {
        if (requester.stopped || (overdueCount >= STALLED && !mayProbe())) {
            overdueNs = engine.now() + Signal.FOREVER_NS;
            return;
        }
        int doublings = Math.min(MAX_DOUBLINGS, Math.max(0, overdueCount - STALLED + 1));
        overdueNs = engine.now() + (requester.peer().rtt.probeDelayNs(engine.now()) << doublings);
    }

    private void arm() {
        long deadlineNs = overdueNs - timeoutNs < 0 ? overdueNs : timeoutNs;
        long delayNs = deadlineNs - engine.now();
        if (delayNs < URGENT_NS) {
            engine.timers.setNoLaterThan(this, deadlineNs);
        } else if (delayNs < Signal.FOREVER_NS / 2) {
            engine.timers.setRoughly(this, deadlineNs);
        }
    }

    private long ackTimeoutNs() {
        return qp.attr.timeout == 0 ? Signal.FOREVER_NS : TIMEOUT_UNIT_NS << qp.attr.timeout;
    }

    private boolean mayProbe() {
        return engine.options.probes() && qp.attr.timeout > 0 && qp.attr.retryCount > 0;
    }

    private enum Mode {
        IDLE,
        AWAITING_ACK,
        RNR_WAIT
    }
}
