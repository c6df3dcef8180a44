package io.jrxe.internal.transport.rc;

import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.transport.io.IoContext;
import io.jrxe.internal.transport.io.TimerHeap;
import io.jrxe.internal.transport.qp.Qp;
import io.jrxe.internal.transport.qp.RequestPackets;
import io.jrxe.internal.wire.IpHeader;
import io.jrxe.internal.wire.PacketLayout;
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

    /** Doubling would leave the unlucky ones of a crowd waiting long after the rest have finished. */
    private static final double PROBE_BACKOFF = 1.5;

    /** ACK timeouts back off to this part of a peer timeout. */
    private static final int ATTEMPTS_AT_FULL_BACKOFF = 16;

    /** At a low rate, a packet gets this many tries before its ACK timeout. */
    private static final int TRIES_AT_LOW_RATE = 5;

    private static final int MIN_ATTEMPTS = 8;

    /** Packets that arrive behind a hole put the ACK timeout off for this many RTTs, in which the hole may be repaired. */
    private static final int RTTS_FOR_REPAIR = 4;

    /** No path drops a packet with a payload of this size for its length. */
    private static final int HARMLESS_PAYLOAD = 512;

    /** After this many overdue ACKs the QP releases its share of the congestion window, and probes back off. */
    private static final int STALLED = 2;

    /** A delay below this follows a recent loss. Such a timer is likely to expire, and must be exact. */
    private static final long URGENT_NS = 1_000_000;

    final RnrBackoff rnr = new RnrBackoff();

    private final RcRequester requester;
    private final IoContext io;
    private final Qp qp;

    private Mode mode = Mode.IDLE;
    private int retriesLeft;
    private int rnrRetriesLeft;

    /** What ACK timeouts have spent of a peer timeout, which stands in for the retry count. Our own pause costs only one. */
    private long silenceNs;

    private long silentSinceNs;
    private long timeoutAtNs;
    private long overdueAtNs;
    private long overdueWaitNs;
    private int overdueCount;
    private long probedNs;
    /** When the current attempt began. A timeout's message names no drop from before it. */
    private long attemptNs;

    private boolean heardInAttempt;
    private int largestDelivered;

    RetransmitTimer(RcRequester requester) {
        super(requester.qp::abort);
        this.requester = requester;
        io = requester.io;
        qp = requester.qp;
    }

    void resetRetries() {
        onPeerAlive();
        silentSinceNs = io.now();
        rnrRetriesLeft = qp.attr.rnrRetryCount;
    }

    void onSent() {
        if (mode == Mode.IDLE) {
            restart();
        } else if (lowRateOverdueNs() > 0) {
            onResent();
        } else if (overdueCount >= STALLED) {
            requester.inFlight.requests.releaseCwnd();
            requester.inFlight.responses.releaseCwnd();
        }
    }

    /** At a low rate, each packet gets its own time. */
    void onResent() {
        if (mode == Mode.AWAITING_ACK && lowRateOverdueNs() > 0) {
            scheduleOverdue();
            arm();
        }
    }

    long silentSinceNs() {
        return silentSinceNs;
    }

    void onHeard() {
        heardInAttempt = true;
    }

    /** All before this PSN is about to count as acknowledged. */
    void beforeProgress(long end) {
        rnr.onProgress(end - requester.inFlight.unackedPsn);
        if (largestDelivered < qp.mtu) {
            largestDelivered = Math.max(largestDelivered, oldestPayload());
        }
    }

    void onProgress() {
        resetRetries();
        if (mode == Mode.AWAITING_ACK && overdueCount > 0 && mayProbe()) {
            requester.path().rtt.onProbeAnswered(io.now() - probedNs, io.now());
        }
        if (requester.inFlight.isEmpty()) {
            mode = Mode.IDLE;
        } else {
            restart();
        }
    }

    /** Something behind a hole has arrived. */
    void onSelectiveProgress() {
        if (mode == Mode.AWAITING_ACK) {
            if (io.now() - silentSinceNs
                    < RTTS_FOR_REPAIR * requester.path().rtt.srttNs()) {
                timeoutAtNs = io.now() + ackTimeoutNs();
            }
            overdueCount = 0;
            scheduleOverdue();
            arm();
        }
    }

    /**
     * Spends a retry on going back, and runs again from the first packet that is resent. With none left, it fails the
     * oldest WQE and returns false.
     */
    boolean spendRetry() {
        mode = Mode.IDLE;
        return countRetry();
    }

    private boolean countRetry() {
        return retryIf(retriesLeft-- > 0, qp.attr.retryCount + " retries");
    }

    private void onPeerAlive() {
        retriesLeft = qp.attr.retryCount;
        silenceNs = 0;
    }

    private boolean spendTimeout() {
        long limitNs = qp.peerTimeoutNs();
        if (limitNs == 0) {
            return countRetry();
        }
        silenceNs += timeoutAtNs - attemptNs;
        return silenceNs < limitNs
                || retryIf(false, limitNs / 1_000_000 + " ms, a limit that " + qp.peerTimeoutOption() + " sets");
    }

    private boolean retryIf(boolean allowed, String limit) {
        if (allowed) {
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
        int naks = rnr.naks();
        String noted = io.dropLog.concerning(qp.path().destination(), attemptNs);
        if (naks > 0) {
            return "; the peer had no receive posted, and sent " + naks + (naks == 1 ? " RNR NAK" : " RNR NAKs")
                    + noted;
        }
        return noted.isEmpty() && (overdueCount >= STALLED || retriesLeft < qp.attr.retryCount) ? sizeAsCause() : noted;
    }

    /** A path that drops large packets without a word looks like a dead peer, unless the peer answers smaller ones. */
    private String sizeAsCause() {
        int payload = requester.inFlight.unackedPsn == requester.inFlight.unsentPsn ? 0 : oldestPayload();
        boolean answers =
                heardInAttempt || io.flows.hasHeard(qp.path(), silentSinceNs + (io.now() - silentSinceNs) / 2);
        if (payload <= HARMLESS_PAYLOAD || (payload <= largestDelivered && !answers)) {
            return "";
        }
        int length = IpHeader.length(io.address)
                + IpHeader.UDP_LENGTH
                + PacketLayout.BTH_LENGTH
                + payload
                + PacketLayout.ICRC_LENGTH;
        return (answers ? "; the peer answers, so" : "; if the peer is alive,")
                + " the path may drop packets of "
                + length + " bytes or more: lower the path MTU from " + qp.mtu
                + " (DeviceOptions maxMtu, or a command's -m), or give the route the path's true MTU";
    }

    private int oldestPayload() {
        long psn = requester.inFlight.unackedPsn;
        return (int) RequestPackets.bytesOf(requester.wqeAt(psn), psn, psn + 1, qp.mtu);
    }

    void onRnrNak(long delayNs) {
        if (mode == Mode.RNR_WAIT) {
            return;
        }
        boolean unlimited = qp.attr.rnrRetryCount == UNLIMITED_RNR_RETRIES;
        long waitNs = rnr.onNak(delayNs, unlimited, io.now());
        if (!unlimited && rnrRetriesLeft-- == 0) {
            io.counters.increment(Counter.RETRY_RNR_EXCEEDED_ERR);
            requester.fail(
                    requester.inFlight.unackedPsn,
                    CompletionStatus.RNR_RETRY_EXCEEDED,
                    "the peer had no receive posted for PSN " + Psn.onWire(requester.inFlight.unackedPsn) + " after "
                            + qp.attr.rnrRetryCount + " retries");
            return;
        }
        onPeerAlive();
        requester.recovery.rewind(true); // which also has it ignore the sequence NAK that Linux rxe adds
        mode = Mode.RNR_WAIT;
        io.timers.cancel(this);
        io.timers.setNoLaterThan(this, io.now() + waitNs);
    }

    /** The peer has room again. */
    void endRnrWait() {
        if (mode == Mode.RNR_WAIT) {
            mode = Mode.IDLE;
            requester.unpause();
        }
    }

    void stop() {
        mode = Mode.IDLE;
        io.timers.cancel(this);
    }

    @Override
    public void expire() {
        if (mode == Mode.RNR_WAIT) {
            endRnrWait();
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

    private void onTimeout() {
        io.counters.increment(Counter.ACK_TIMEOUTS);
        if (spendTimeout()) {
            attemptNs = io.now();
            heardInAttempt = false;
            timeoutAtNs = io.now() + ackTimeoutNs();
            requester.recovery.onTimeout();
            scheduleOverdue();
        }
    }

    private void onOverdue() {
        if (lowRateOverdueNs() > 0 && mayProbe()) {
            overdueAtNs = io.now() + Nanos.FOREVER;
            requester.recovery.resendAtLowRate(oldestBoard());
            return;
        }
        if (++overdueCount == STALLED) {
            stall(requester.inFlight.requests);
            stall(requester.inFlight.responses);
        }
        if (mayProbe()) {
            probedNs = io.now();
            if (overdueCount > 1) {
                oldestBoard().window().control.onProbeLost(overdueWaitNs);
            }
            requester.recovery.probe(overdueCount == 1, overdueCount <= STALLED);
        }
        scheduleOverdue();
    }

    private void stall(Scoreboard board) {
        board.releaseCwnd();
        board.window().onStalled(silentSinceNs);
    }

    private void restart() {
        mode = Mode.AWAITING_ACK;
        silentSinceNs = io.now();
        attemptNs = io.now();
        heardInAttempt = false;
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
        overdueWaitNs = lowRateOverdueNs();
        if (overdueWaitNs == 0) {
            long delayNs = requester.path().rtt.probeDelayNs(io.now());
            int backoffs = overdueCount - STALLED + 1;
            overdueWaitNs = backoffs > 0 ? io.withJitter(delayNs * Math.pow(PROBE_BACKOFF, backoffs)) : delayNs;
        }
        overdueAtNs = io.now() + overdueWaitNs;
    }

    private Scoreboard oldestBoard() {
        return requester.boardFor(requester.wqeAt(requester.inFlight.unackedPsn));
    }

    private long lowRateOverdueNs() {
        return requester.stopped || !requester.path().hasLowRate()
                ? 0
                : oldestBoard().window().control.lowRateOverdueNs();
    }

    private void arm() {
        long deadlineNs = Nanos.earlier(overdueAtNs, timeoutAtNs);
        long delayNs = deadlineNs - io.now();
        if (delayNs < URGENT_NS) {
            io.timers.setNoLaterThan(this, deadlineNs);
        } else if (delayNs < Nanos.FOREVER / 2) {
            io.timers.setRoughly(this, deadlineNs);
        }
    }

    /** With a retry count it never changes, since the two together are the user's timeout. */
    private long ackTimeoutNs() {
        long timeoutNs = qp.attr.timeout == 0 ? Nanos.FOREVER : Nanos.ofTimeCode(qp.attr.timeout);
        long limitNs = qp.peerTimeoutNs();
        if (limitNs == 0) {
            return timeoutNs;
        }
        long firstNs = Math.min(timeoutNs, limitNs / MIN_ATTEMPTS + 1);
        long waitNs = Math.min(Math.max(firstNs, TRIES_AT_LOW_RATE * lowRateOverdueNs()), limitNs / MIN_ATTEMPTS + 1);
        if (silenceNs > 0) {
            waitNs = io.withJitter((double) Math.max(waitNs, Math.min(silenceNs, limitNs / ATTEMPTS_AT_FULL_BACKOFF)));
        }
        // The last attempt is a short one, so a peer that is back just in time is heard.
        long leftNs = limitNs - silenceNs;
        return leftNs > firstNs ? Math.min(waitNs, leftNs - firstNs) : Math.max(1, leftNs);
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
