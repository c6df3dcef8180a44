package io.jrxe.internal.transport.rc;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.queue.SendWqe;
import io.jrxe.internal.transport.congestion.PeerCongestionWindow;
import io.jrxe.internal.transport.congestion.PeerCongestionWindow.TurnEnd;
import io.jrxe.internal.transport.io.TxBatch;
import io.jrxe.internal.transport.qp.Qp;
import io.jrxe.internal.transport.qp.RequestPackets;
import io.jrxe.internal.transport.qp.Requester;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.WorkOpcode;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The RC requester. It sends WQEs as its {@link PeerCongestionWindow} allows, and goes back N when its {@link
 * RcCompleter} or its {@link RetransmitTimer} finds a loss.
 */
public final class RcRequester extends Requester implements PeerCongestionWindow.Flow {
    final InFlight inFlight = new InFlight();
    final RetransmitTimer timer = new RetransmitTimer(this);
    final RcCompleter completer = new RcCompleter(this);

    private final PeerCongestionWindow.Table windows;
    private @Nullable PeerCongestionWindow window;
    private @Nullable UdpAddress peerAddress;
    private boolean waitingForTurn;
    private boolean paused;

    /** Nothing starts until this PSN is acknowledged: the responder would discard it during a persistent FLUSH. */
    private long barrierPsn;

    /** The end of the last READ or WRITE of no bytes. */
    private long emptyRangePsn;

    // Within a turn: whether its last packet has yet to get AckReq, and how many WQEs that ACK would complete.
    private boolean ackReqPending;
    private int wqesSinceAckReq;
    private long rttSamplePsn;

    public RcRequester(Qp qp, PeerCongestionWindow.Table windows) {
        super(qp);
        this.windows = windows;
    }

    PeerCongestionWindow window() {
        return Objects.requireNonNull(window);
    }

    @Override
    public void start(int psn) {
        super.start(psn);
        inFlight.start(psn);
        onAttrChanged();
    }

    @Override
    public void onAttrChanged() {
        UdpAddress address = qp.path().destination();
        if (!address.equals(peerAddress)) {
            leaveWindow();
            peerAddress = address;
            window = windows.acquire(address);
        }
        timer.resetRetries();
    }

    @Override
    public void stop() {
        super.stop();
        timer.stop();
        leaveWindow();
    }

    @Override
    public void resume() {
        if (!waitingForTurn && !paused && !stopped && cursor < queue.tail()) {
            waitingForTurn = true;
            window().enqueue(this);
        }
    }

    @Override
    public boolean expectsAck() {
        return window != null && window.hasInFlight();
    }

    @Override
    public void receiveResponse(Packet packet) {
        completer.receive(packet);
    }

    @Override
    public String delayCauses() {
        return stopped ? "" : timer.delayCauses();
    }

    @Override
    @DontInline
    public TurnEnd takeTurn(PeerCongestionWindow cwnd) {
        try {
            long allowance = qp.cnpLimiter.allow(Math.min(cwnd.allowance(), cwnd.bytes() - inFlight.cost()));
            long before = inFlight.cost();
            TurnEnd end = allowance > 0 ? send(cwnd, before + allowance) : TurnEnd.DONE;
            if (allowance > 0) {
                qp.cnpLimiter.spend(inFlight.cost() - before);
            }
            waitingForTurn = end != TurnEnd.DONE;
            return end;
        } catch (RuntimeException | Error e) {
            qp.abort(e);
            return TurnEnd.DONE;
        }
    }

    /** Everything before this PSN has been acknowledged or answered. */
    @DontInline
    void acknowledge(long end) {
        inFlight.acknowledge(end, window());
        timer.onProgress();
        paused = false;
        retire();
        resume();
    }

    /** Go-back-N: resends from the oldest unacknowledged PSN, at once or when {@link #unpause} or progress allows. */
    void goBack(boolean pause) {
        io.counters.increment(Counter.COMPLETER_RETRY_ERR);
        inFlight.goBack(window());
        cursor = queue.head();
        paused = pause;
        resume();
    }

    void unpause() {
        paused = false;
        resume();
    }

    /** Fails the request that holds this PSN, once those before it are complete. */
    void fail(long psn, CompletionStatus status, String cause) {
        wqeAt(psn).fail(status, cause);
        retire();
    }

    /**
     * The tail-loss probe: resends the oldest packet and the newest. If the responder has both, it sends an ACK. If it
     * lacks some between them, it sends a new NAK, even if its last one was lost.
     */
    void probe() {
        if (!mayProbeWith(inFlight.unackedPsn)) {
            return;
        }
        io.counters.increment(Counter.PROBES);
        long newest = inFlight.nextPsn - 1;
        resend(inFlight.unackedPsn);
        if (!stopped && newest > inFlight.unackedPsn && mayProbeWith(newest)) {
            long psn = wqeAt(newest).isMessage() ? newest : inFlight.rdAtomicAt(newest).start;
            if (psn > inFlight.unackedPsn) {
                resend(psn);
            }
        }
    }

    SendWqe wqeAt(long psn) {
        long index = queue.head();
        while (queue.get(index).endPsn <= psn) {
            index++;
        }
        return queue.get(index);
    }

    /** While a zero-length READ or WRITE is unacknowledged, Linux rxe refuses a repeated READ with an access error. */
    private boolean mayProbeWith(long psn) {
        return emptyRangePsn <= inFlight.unackedPsn || wqeAt(psn).opcode != WorkOpcode.READ;
    }

    /** An ACK is cumulative, and costs both ends a system call, so WRITEs set AckReq mostly at the end of a turn. */
    private TurnEnd send(PeerCongestionWindow cwnd, long costLimit) {
        TurnEnd end = TurnEnd.DONE;
        for (SendWqe wqe = nextToSend(); wqe != null; wqe = nextToSend()) {
            long psn = inFlight.nextPsn;
            boolean isRdAtomic = !wqe.isMessage();
            if (isRdAtomic && psn == inFlight.unsentPsn && inFlight.rdAtomicCount() >= qp.attr.maxRequesterReads) {
                break;
            }
            long most = isRdAtomic ? endOfRequest(wqe, psn) - psn : packetsWithin(wqe, costLimit + cwnd.slack());
            if (isRdAtomic && !cwnd.admits(costOf(wqe, psn, most))) {
                end = TurnEnd.NEEDS_ROOM;
                break;
            }
            long count = stage(wqe, psn, most);
            if (count == 0) {
                return onStageFailed(wqe);
            }
            onStaged(wqe, psn, count, cwnd);
            long excess = inFlight.cost() - costLimit;
            if (excess >= 0 && (excess >= cwnd.slack() || io.txBatch.isFull())) {
                end = cursor < queue.tail() ? TurnEnd.HAS_MORE : TurnEnd.DONE;
                break;
            }
        }
        setAckReq();
        return end;
    }

    private void onStaged(SendWqe wqe, long psn, long count, PeerCongestionWindow cwnd) {
        long end = psn + count;
        boolean isRdAtomic = !wqe.isMessage();
        ackReqPending = true;
        rttSamplePsn = end > inFlight.unsentPsn ? (isRdAtomic ? psn : end - 1) : RetransmitTimer.NOT_TIMING;
        inFlight.sent(end, costOf(wqe, psn, count), isRdAtomic, cwnd);
        timer.onSent();
        if (end == wqe.endPsn) {
            cursor++;
            wqesSinceAckReq++;
        }
        // Set AckReq when a receive completes, since its owner may close at once, and every sendDepth/4 WQEs.
        boolean completesReceive = end == wqe.endPsn && (wqe.opcode == WorkOpcode.SEND || wqe.hasImmediate);
        if (isRdAtomic || completesReceive || wqesSinceAckReq >= Math.max(1, qp.initAttr.sendDepth() / 4)) {
            setAckReq();
        }
    }

    private void setAckReq() {
        if (ackReqPending) {
            io.txBatch.setAckReq();
            timer.startRttSample(rttSamplePsn);
        }
        ackReqPending = false;
        wqesSinceAckReq = 0;
    }

    /**
     * The socket is full or the WQE has failed. In that case the previous message may have left without AckReq, so its
     * last packet is resent with it.
     */
    private TurnEnd onStageFailed(SendWqe wqe) {
        if (ackReqPending && !io.txBatch.isBlocked()) {
            ackReqPending = false;
            long psn = wqe.firstPsn - 1;
            if (!stopped && psn >= inFlight.unackedPsn && wqeAt(psn).isMessage()) {
                resend(psn);
            }
        }
        setAckReq();
        return wqe.hasFailed() || stopped ? TurnEnd.DONE : TurnEnd.HAS_MORE;
    }

    /** How many full packets it takes to bring the bytes in flight to this limit. */
    private int packetsWithin(SendWqe wqe, long costLimit) {
        return wqe.length <= qp.mtu ? 1 : (int) (costLimit - inFlight.cost() - 1) / (qp.mtu + TxBatch.PACKET_COST) + 1;
    }

    private long costOf(SendWqe wqe, long psn, long count) {
        return RequestPackets.bytesOf(wqe, psn, psn + count, qp.mtu) + count * TxBatch.PACKET_COST;
    }

    /** The WQE that holds the next PSN, if it may be sent now. Executes local WQEs on the way. */
    private @Nullable SendWqe nextToSend() {
        while (!paused && !stopped && cursor < queue.tail()) {
            SendWqe wqe = queue.get(cursor);
            if (cursor == started && !begin(wqe)) {
                return null;
            }
            if (wqe.hasFailed()) {
                retire();
                return null;
            }
            if (wqe.endPsn > inFlight.nextPsn) {
                return wqe;
            }
            cursor++;
            retire();
        }
        return null;
    }

    private boolean begin(SendWqe wqe) {
        boolean mustWait = qp.state() != QpState.RTS
                || inFlight.unackedPsn < barrierPsn
                || (wqe.fenced && inFlight.rdAtomicCount() > 0)
                // An earlier request may need the key again, for a resend.
                || (wqe.opcode == WorkOpcode.INVALIDATE && cursor > queue.head());
        if (mustWait) {
            return false;
        }
        started++;
        if (wqe.isLocal()) {
            runLocal(wqe);
        } else if (!wqe.isMessage() && qp.attr.maxRequesterReads == 0) {
            wqe.fail(CompletionStatus.LOCAL_OPERATION_ERROR, "maxRequesterReads became 0 while it waited in SQD");
        } else if (wqe.opcode == WorkOpcode.FLUSH && (wqe.feth & PacketLayout.FLUSH_PERSISTENT) != 0) {
            barrierPsn = wqe.endPsn;
        } else if (wqe.length == 0 && wqe.opcode != WorkOpcode.SEND) {
            emptyRangePsn = wqe.endPsn;
        }
        return true;
    }

    /** Responses have no congestion window, so a long READ is split into requests that fit ours, two at a time. */
    private long endOfRequest(SendWqe wqe, long psn) {
        if (psn < inFlight.unsentPsn) {
            return inFlight.rdAtomicAt(psn).end;
        }
        if (wqe.endPsn == psn + 1 || !io.options.splitReads()) {
            return wqe.endPsn;
        }
        long piece = window().bytes() / Math.min(2, qp.attr.maxRequesterReads);
        return Math.min(wqe.endPsn, psn + Math.max(1, Math.min(piece, ResponderResources.UNPACED_BYTES) / qp.mtu));
    }

    /** Sends one packet again, with AckReq and outside the congestion window. */
    void resend(long psn) {
        SendWqe wqe = wqeAt(psn);
        if (!wqe.hasFailed() && stage(wqe, psn, wqe.isMessage() ? 1 : inFlight.rdAtomicAt(psn).end - psn) > 0) {
            io.txBatch.setAckReq();
        }
    }

    private long stage(SendWqe wqe, long psn, long most) {
        long count = wqe.isMessage()
                ? RequestPackets.message(qp, wqe, psn, most, null)
                : RequestPackets.rdAtomic(qp, wqe, psn, psn + most);
        if (count == 0) {
            retire();
        }
        return count;
    }

    private void retire() {
        while (queue.head() < started
                && (queue.first().endPsn <= inFlight.unackedPsn || queue.first().hasFailed())) {
            complete();
        }
        cursor = Math.max(cursor, queue.head());
    }

    private void leaveWindow() {
        if (window != null) {
            inFlight.goBack(window);
            if (waitingForTurn) {
                window.dequeue(this);
            }
            windows.release(Objects.requireNonNull(peerAddress));
        }
        window = null;
        peerAddress = null;
        waitingForTurn = false;
    }
}
