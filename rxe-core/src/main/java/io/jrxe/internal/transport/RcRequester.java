package io.jrxe.internal.transport;

import io.jrxe.internal.queue.SendWork;
import io.jrxe.internal.wire.Layout;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.WorkOpcode;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Sends an RC queue pair's requests, in turns at its {@link Peer}, and goes back to the oldest unacknowledged PSN when
 * its {@link RcCompleter} or its {@link AckTimer} says so.
 */
final class RcRequester extends Requester {
    final Flight flight = new Flight();
    final AckTimer timer = new AckTimer(this);
    final RcCompleter completer = new RcCompleter(this);

    private @Nullable Peer peer;
    private @Nullable UdpAddress peerAddress;
    private boolean waitingForTurn;
    private boolean paused;

    /** Nothing starts until this PSN is acknowledged: the responder would discard it during a persistent FLUSH. */
    private long barrierPsn;

    /** The end of the last READ or WRITE of no bytes. */
    private long emptyRangePsn;

    // Within a turn: whether its last packet has yet to ask for an ACK, and how many requests that ACK would end.
    private boolean unasked;
    private int unaskedRequests;
    private long timeablePsn;

    RcRequester(Qp qp) {
        super(qp);
    }

    Peer peer() {
        return Objects.requireNonNull(peer);
    }

    @Override
    void start(int psn) {
        super.start(psn);
        flight.start(psn);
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
        timer.refill();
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

    TurnEnd takeTurn(Peer shared) {
        long allowance = qp.throttle.allow(Math.min(shared.allowance(), shared.window() - flight.cost()));
        long before = flight.cost();
        TurnEnd end = allowance > 0 ? send(shared, before + allowance) : TurnEnd.DONE;
        if (allowance > 0) {
            qp.throttle.spend(flight.cost() - before);
        }
        waitingForTurn = end != TurnEnd.DONE;
        return end;
    }

    /** Everything before this PSN has been acknowledged or answered. */
    void acknowledge(long end) {
        flight.acknowledge(end, peer());
        timer.progressed();
        paused = false;
        retire();
        resume();
    }

    /** Resends from the oldest unacknowledged PSN: at once, or when {@link #unpause} or progress allows. */
    void goBack(boolean pause) {
        engine.counters.increment(Counter.COMPLETER_RETRY_ERR);
        flight.goBack(peer());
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
        workAt(psn).fail(status, cause);
        retire();
    }

    /** Sends the oldest packet again, outside the window. */
    void resendOldest() {
        resend(flight.oldest);
    }

    /**
     * Resends the oldest packet and the newest. If the responder has both, it acknowledges; if it lacks some between
     * them, it finds a new gap and says so, even if its NAK for the old one was lost.
     */
    void probe() {
        if (!mayProbeWith(flight.oldest)) {
            return;
        }
        engine.counters.increment(Counter.PROBES);
        long newest = flight.next - 1;
        resendOldest();
        if (!stopped && newest > flight.oldest && mayProbeWith(newest)) {
            long psn = workAt(newest).isMessage() ? newest : flight.awaitedAt(newest).start;
            if (psn > flight.oldest) {
                resend(psn);
            }
        }
    }

    SendWork workAt(long psn) {
        long index = queue.head();
        while (queue.get(index).endPsn <= psn) {
            index++;
        }
        return queue.get(index);
    }

    /** Near an empty range, Linux rxe answers a repeated READ with a false access error. */
    private boolean mayProbeWith(long psn) {
        return emptyRangePsn <= flight.oldest || workAt(psn).opcode != WorkOpcode.READ;
    }

    /** One ACK covers all before it, and costs both ends a system call. So of a turn's WRITEs, few but the last ask. */
    private TurnEnd send(Peer shared, long costLimit) {
        TurnEnd end = TurnEnd.DONE;
        for (SendWork work = nextToSend(); work != null; work = nextToSend()) {
            long psn = flight.next;
            boolean answered = !work.isMessage();
            if (answered && psn == flight.fresh && flight.awaitedCount() >= qp.settings.maxRequesterReads) {
                break;
            }
            long most = answered ? endOfRequest(work, psn) - psn : packetsWithin(work, costLimit + shared.slack());
            if (answered && !shared.admits(costOf(work, psn, most))) {
                end = TurnEnd.NEEDS_ROOM;
                break;
            }
            long count = stage(work, psn, most);
            if (count == 0) {
                return interrupted(work);
            }
            sent(work, psn, count, shared);
            long excess = flight.cost() - costLimit;
            if (excess >= 0 && (excess >= shared.slack() || engine.outbox.isFull())) {
                end = cursor < queue.tail() ? TurnEnd.HAS_MORE : TurnEnd.DONE;
                break;
            }
        }
        askForAck();
        return end;
    }

    private void sent(SendWork work, long psn, long count, Peer shared) {
        long end = psn + count;
        boolean answered = !work.isMessage();
        unasked = true;
        timeablePsn = end > flight.fresh ? (answered ? psn : end - 1) : AckTimer.NOT_TIMING;
        flight.sent(end, costOf(work, psn, count), answered, shared);
        timer.sent();
        if (end == work.endPsn) {
            cursor++;
            unaskedRequests++;
        }
        // Whoever takes a receive may close at once. And the send queue must not run dry while we wait.
        boolean completesReceive = end == work.endPsn && (work.opcode == WorkOpcode.SEND || work.hasImmediate);
        if (answered || completesReceive || unaskedRequests >= Math.max(1, qp.config.sendDepth() / 4)) {
            askForAck();
        }
    }

    private void askForAck() {
        if (unasked) {
            engine.outbox.ackRequest();
            timer.time(timeablePsn);
        }
        unasked = false;
        unaskedRequests = 0;
    }

    /** Nothing was staged. After a fault, the message before may have left without asking, so its end goes again. */
    private TurnEnd interrupted(SendWork work) {
        if (unasked && !engine.outbox.isBlocked()) {
            unasked = false;
            long psn = work.firstPsn - 1;
            if (!stopped && psn >= flight.oldest && workAt(psn).isMessage()) {
                resend(psn);
            }
        }
        askForAck();
        return work.hasFailed() || stopped ? TurnEnd.DONE : TurnEnd.HAS_MORE;
    }

    /** How many full packets it takes to bring the flight's cost to this limit. */
    private int packetsWithin(SendWork work, long costLimit) {
        return work.length <= qp.mtu ? 1 : (int) (costLimit - flight.cost() - 1) / (qp.mtu + Peer.PACKET_COST) + 1;
    }

    private long costOf(SendWork work, long psn, long count) {
        return RequestPackets.bytesOf(work, psn, psn + count, qp.mtu) + count * Peer.PACKET_COST;
    }

    /** The request that holds the next PSN, if it may be sent now. Runs the local requests on the way. */
    private @Nullable SendWork nextToSend() {
        while (!paused && !stopped && cursor < queue.tail()) {
            SendWork work = queue.get(cursor);
            if (cursor == started && !begin(work)) {
                return null;
            }
            if (work.hasFailed()) {
                retire();
                return null;
            }
            if (work.endPsn > flight.next) {
                return work;
            }
            cursor++;
            retire();
        }
        return null;
    }

    private boolean begin(SendWork work) {
        boolean mustWait = qp.state() != QpState.RTS
                || flight.oldest < barrierPsn
                || (work.fenced && flight.awaitedCount() > 0)
                // An earlier request may need the key again, for a resend.
                || (work.opcode == WorkOpcode.INVALIDATE && cursor > queue.head());
        if (mustWait) {
            return false;
        }
        started++;
        if (work.isLocal()) {
            runLocal(work);
        } else if (!work.isMessage() && qp.settings.maxRequesterReads == 0) {
            work.fail(CompletionStatus.LOCAL_OPERATION_ERROR, "maxRequesterReads became 0 while it waited in SQD");
        } else if (work.opcode == WorkOpcode.FLUSH && (work.flushWord & Layout.FLUSH_PERSISTENT) != 0) {
            barrierPsn = work.endPsn;
        } else if (work.length == 0 && work.opcode != WorkOpcode.SEND) {
            emptyRangePsn = work.endPsn;
        }
        return true;
    }

    /** Responses have no window of their own, so a long READ is asked for in pieces that fit ours, two at a time. */
    private long endOfRequest(SendWork work, long psn) {
        if (psn < flight.fresh) {
            return flight.awaitedAt(psn).end;
        }
        if (work.endPsn == psn + 1 || !engine.options.splitReads()) {
            return work.endPsn;
        }
        long piece = peer().window() / Math.min(2, qp.settings.maxRequesterReads);
        return Math.min(work.endPsn, psn + Math.max(1, Math.min(piece, Responses.UNPACED_BYTES) / qp.mtu));
    }

    private void resend(long psn) {
        SendWork work = workAt(psn);
        if (!work.hasFailed() && stage(work, psn, work.isMessage() ? 1 : flight.awaitedAt(psn).end - psn) > 0) {
            engine.outbox.ackRequest();
        }
    }

    private long stage(SendWork work, long psn, long most) {
        long count = work.isMessage()
                ? RequestPackets.message(qp, work, psn, most, null)
                : RequestPackets.answered(qp, work, psn, psn + most);
        if (count == 0) {
            retire();
        }
        return count;
    }

    private void retire() {
        while (queue.head() < started
                && (queue.first().endPsn <= flight.oldest || queue.first().hasFailed())) {
            complete();
        }
        cursor = Math.max(cursor, queue.head());
    }

    private void leavePeer() {
        if (peer != null) {
            flight.goBack(peer);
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
