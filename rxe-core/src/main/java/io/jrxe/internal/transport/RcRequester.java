package io.jrxe.internal.transport;

import io.jrxe.internal.queue.SendWqe;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.WorkOpcode;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Sends an RC queue pair's requests, in turns at its {@link PeerCongestionWindow}, and goes back to the oldest unacknowledged PSN when
 * its {@link RcCompleter} or its {@link RetransmitTimer} says so.
 */
final class RcRequester extends Requester {
    final InFlight inFlight = new InFlight();
    final RetransmitTimer timer = new RetransmitTimer(this);
    final RcCompleter completer = new RcCompleter(this);

    private @Nullable PeerCongestionWindow peer;
    private @Nullable UdpAddress peerAddress;
    private boolean waitingForTurn;
    private boolean paused;

    /** Nothing starts until this PSN is acknowledged: the responder would discard it during a persistent FLUSH. */
    private long barrierPsn;

    /** The end of the last READ or WRITE of no bytes. */
    private long emptyRangePsn;

    // Within a turn: whether its last packet has yet to ask for an ACK, and how many requests that ACK would end.
    private boolean ackReqPending;
    private int wqesSinceAckReq;
    private long rttSamplePsn;

    RcRequester(Qp qp) {
        super(qp);
    }

    PeerCongestionWindow peer() {
        return Objects.requireNonNull(peer);
    }

    @Override
    void start(int psn) {
        super.start(psn);
        inFlight.start(psn);
        followSettings();
    }

    @Override
    void followSettings() {
        UdpAddress address = qp.path().destination();
        if (!address.equals(peerAddress)) {
            leavePeer();
            peerAddress = address;
            peer = engine.acquirePeer(address);
        }
        timer.resetRetries();
    }

    @Override
    void stop() {
        super.stop();
        timer.stop();
        leavePeer();
    }

    @Override
    void resume() {
        if (!waitingForTurn && !paused && !stopped && cursor < queue.tail()) {
            waitingForTurn = true;
            peer().enqueue(this);
        }
    }

    @Override
    boolean expectsAck() {
        return peer != null && peer.hasInFlight();
    }

    TurnEnd takeTurn(PeerCongestionWindow shared) {
        long allowance = qp.cnpLimiter.allow(Math.min(shared.allowance(), shared.cwnd() - inFlight.cost()));
        long before = inFlight.cost();
        TurnEnd end = allowance > 0 ? send(shared, before + allowance) : TurnEnd.DONE;
        if (allowance > 0) {
            qp.cnpLimiter.spend(inFlight.cost() - before);
        }
        waitingForTurn = end != TurnEnd.DONE;
        return end;
    }

    /** Everything before this PSN has been acknowledged or answered. */
    void acknowledge(long end) {
        inFlight.acknowledge(end, peer());
        timer.onProgress();
        paused = false;
        retire();
        resume();
    }

    /** Resends from the oldest unacknowledged PSN: at once, or when {@link #unpause} or progress allows. */
    void goBack(boolean pause) {
        engine.counters.increment(Counter.COMPLETER_RETRY_ERR);
        inFlight.goBack(peer());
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

    /** Sends the oldest packet again, outside the window. */
    void resendOldest() {
        resend(inFlight.unackedPsn);
    }

    /**
     * Resends the oldest packet and the newest. If the responder has both, it acknowledges; if it lacks some between
     * them, it finds a new gap and says so, even if its NAK for the old one was lost.
     */
    void probe() {
        if (!mayProbeWith(inFlight.unackedPsn)) {
            return;
        }
        engine.counters.increment(Counter.PROBES);
        long newest = inFlight.nextPsn - 1;
        resendOldest();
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

    /** Near an empty range, Linux rxe answers a repeated READ with a false access error. */
    private boolean mayProbeWith(long psn) {
        return emptyRangePsn <= inFlight.unackedPsn || wqeAt(psn).opcode != WorkOpcode.READ;
    }

    /** One ACK covers all before it, and costs both ends a system call. So of a turn's WRITEs, few but the last ask. */
    private TurnEnd send(PeerCongestionWindow shared, long costLimit) {
        TurnEnd end = TurnEnd.DONE;
        for (SendWqe wqe = nextToSend(); wqe != null; wqe = nextToSend()) {
            long psn = inFlight.nextPsn;
            boolean isRdAtomic = !wqe.isMessage();
            if (isRdAtomic && psn == inFlight.unsentPsn && inFlight.rdAtomicCount() >= qp.attr.maxRequesterReads) {
                break;
            }
            long most = isRdAtomic ? endOfRequest(wqe, psn) - psn : packetsWithin(wqe, costLimit + shared.slack());
            if (isRdAtomic && !shared.admits(costOf(wqe, psn, most))) {
                end = TurnEnd.NEEDS_ROOM;
                break;
            }
            long count = stage(wqe, psn, most);
            if (count == 0) {
                return onStageFailed(wqe);
            }
            onStaged(wqe, psn, count, shared);
            long excess = inFlight.cost() - costLimit;
            if (excess >= 0 && (excess >= shared.slack() || engine.txBatch.isFull())) {
                end = cursor < queue.tail() ? TurnEnd.HAS_MORE : TurnEnd.DONE;
                break;
            }
        }
        setAckReq();
        return end;
    }

    private void onStaged(SendWqe wqe, long psn, long count, PeerCongestionWindow shared) {
        long end = psn + count;
        boolean isRdAtomic = !wqe.isMessage();
        ackReqPending = true;
        rttSamplePsn = end > inFlight.unsentPsn ? (isRdAtomic ? psn : end - 1) : RetransmitTimer.NOT_TIMING;
        inFlight.sent(end, costOf(wqe, psn, count), isRdAtomic, shared);
        timer.onSent();
        if (end == wqe.endPsn) {
            cursor++;
            wqesSinceAckReq++;
        }
        // Whoever takes a receive may close at once. And the send queue must not run dry while we wait.
        boolean completesReceive = end == wqe.endPsn && (wqe.opcode == WorkOpcode.SEND || wqe.hasImmediate);
        if (isRdAtomic || completesReceive || wqesSinceAckReq >= Math.max(1, qp.initAttr.sendDepth() / 4)) {
            setAckReq();
        }
    }

    private void setAckReq() {
        if (ackReqPending) {
            engine.txBatch.setAckReq();
            timer.startRttSample(rttSamplePsn);
        }
        ackReqPending = false;
        wqesSinceAckReq = 0;
    }

    /** Nothing was staged. After a fault, the message before may have left without asking, so its end goes again. */
    private TurnEnd onStageFailed(SendWqe wqe) {
        if (ackReqPending && !engine.txBatch.isBlocked()) {
            ackReqPending = false;
            long psn = wqe.firstPsn - 1;
            if (!stopped && psn >= inFlight.unackedPsn && wqeAt(psn).isMessage()) {
                resend(psn);
            }
        }
        setAckReq();
        return wqe.hasFailed() || stopped ? TurnEnd.DONE : TurnEnd.HAS_MORE;
    }

    /** How many full packets it takes to bring the flight's cost to this limit. */
    private int packetsWithin(SendWqe wqe, long costLimit) {
        return wqe.length <= qp.mtu
                ? 1
                : (int) (costLimit - inFlight.cost() - 1) / (qp.mtu + PeerCongestionWindow.PACKET_COST) + 1;
    }

    private long costOf(SendWqe wqe, long psn, long count) {
        return RequestPackets.bytesOf(wqe, psn, psn + count, qp.mtu) + count * PeerCongestionWindow.PACKET_COST;
    }

    /** The request that holds the next PSN, if it may be sent now. Runs the local requests on the way. */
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

    /** Responses have no window of their own, so a long READ is asked for in pieces that fit ours, two at a time. */
    private long endOfRequest(SendWqe wqe, long psn) {
        if (psn < inFlight.unsentPsn) {
            return inFlight.rdAtomicAt(psn).end;
        }
        if (wqe.endPsn == psn + 1 || !engine.options.splitReads()) {
            return wqe.endPsn;
        }
        long piece = peer().cwnd() / Math.min(2, qp.attr.maxRequesterReads);
        return Math.min(wqe.endPsn, psn + Math.max(1, Math.min(piece, ResponderResources.UNPACED_BYTES) / qp.mtu));
    }

    private void resend(long psn) {
        SendWqe wqe = wqeAt(psn);
        if (!wqe.hasFailed() && stage(wqe, psn, wqe.isMessage() ? 1 : inFlight.rdAtomicAt(psn).end - psn) > 0) {
            engine.txBatch.setAckReq();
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

    private void leavePeer() {
        if (peer != null) {
            inFlight.goBack(peer);
            if (waitingForTurn) {
                peer.dequeue(this);
            }
            engine.releasePeer(Objects.requireNonNull(peerAddress));
        }
        peer = null;
        peerAddress = null;
        waitingForTurn = false;
    }

    enum TurnEnd {
        /** It has nothing that it may send now, and will ask again. */
        DONE,
        HAS_MORE,
        /** It keeps its place until the window has room for a READ's responses. */
        NEEDS_ROOM
    }
}
