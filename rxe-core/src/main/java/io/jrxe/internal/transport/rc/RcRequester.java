package io.jrxe.internal.transport.rc;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.queue.SendWqe;
import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.transport.congestion.PeerCongestionWindow;
import io.jrxe.internal.transport.congestion.PeerCongestionWindow.TurnEnd;
import io.jrxe.internal.transport.congestion.PeerPath;
import io.jrxe.internal.transport.io.PacketPool;
import io.jrxe.internal.transport.io.ReorderBuffer;
import io.jrxe.internal.transport.io.TxBatch;
import io.jrxe.internal.transport.qp.Qp;
import io.jrxe.internal.transport.qp.QpSnapshot;
import io.jrxe.internal.transport.qp.RequestPackets;
import io.jrxe.internal.transport.qp.Requester;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.Psn;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.WorkOpcode;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The RC requester. It sends WQEs as the windows of its {@link PeerPath} allow. Its {@link RcCompleter} and its {@link
 * RetransmitTimer} find losses, and {@link LossRecovery} makes up for them.
 */
public final class RcRequester extends Requester {
    /** A piece of a READ is held while a hole in it is repaired, so the pieces together span this many windows. */
    private static final int WINDOWS_OF_READS = 3;

    final InFlight inFlight = new InFlight(io, this::reviewHoles, qp::abort);
    final RetransmitTimer timer = new RetransmitTimer(this);
    final LossRecovery recovery = new LossRecovery(this);
    private final RcCompleter completer = new RcCompleter(this);
    private final Direction outbound = new Direction(inFlight.requests);
    private final Direction inbound = new Direction(inFlight.responses);

    private final PeerPath.Table paths;
    private @Nullable PeerPath path;
    private boolean paused;
    private long resentPackets;

    /** Nothing starts until this PSN is acknowledged: a standard responder would discard it during a persistent FLUSH. */
    private long barrierPsn;

    /** The end of the last READ or WRITE of no bytes. */
    private long emptyRangePsn;

    // Within a turn: whether its last packet has yet to get AckReq, and how many WQEs that ACK would complete.
    private boolean ackReqPending;
    private int wqesSinceAckReq;

    public RcRequester(Qp qp, PeerPath.Table paths) {
        super(qp);
        this.paths = paths;
    }

    PeerPath path() {
        return Objects.requireNonNull(path);
    }

    @Override
    public void start(int psn) {
        super.start(psn);
        inFlight.start(psn);
        onAttrChanged();
    }

    @Override
    public void onAttrChanged() {
        if (path == null || !path.leadsTo(qp.path())) {
            leavePath();
            path = paths.acquire(qp.path(), qp.mtu);
            inFlight.requests.use(path.outbound);
            inFlight.responses.use(path.inbound);
            recovery.onNewPeer();
        }
        timer.resetRetries();
    }

    @Override
    public void stop() {
        super.stop();
        timer.stop();
        leavePath();
    }

    @Override
    public void resume() {
        if (paused || stopped) {
            return;
        }
        if (cursor < queue.tail()) {
            directionOf(queue.get(cursor)).askForTurn();
        }
        if (inFlight.requests.hasLoss()) {
            outbound.askForTurn();
        }
        if (inFlight.responses.hasLoss()) {
            inbound.askForTurn();
        }
    }

    @Override
    public boolean expectsAck() {
        return path != null && path.inFlight() > 0;
    }

    @Override
    public long othersInFlight() {
        return path == null ? 0 : path.inFlight() - inFlight.requests.cost() - inFlight.responses.cost();
    }

    @Override
    public long congestionWindow() {
        return path == null ? 0 : path.outbound.control.window();
    }

    @Override
    public long minRttNs() {
        return path == null ? Nanos.FOREVER : path.rtt.minNs();
    }

    @Override
    public long unacknowledgedPsn() {
        return inFlight.unackedPsn;
    }

    @Override
    public void describe(QpSnapshot seen) {
        super.describe(seen);
        seen.unacknowledgedPsn = Psn.onWire(inFlight.unackedPsn);
        seen.roundTripNs = path == null ? 0 : path.rtt.srttNs();
        seen.resentPackets = resentPackets;
    }

    @Override
    public void receiveResponse(Packet packet) {
        timer.onHeard();
        completer.receive(packet);
    }

    @Override
    public String delayCauses() {
        return stopped ? "" : timer.delayCauses();
    }

    @Override
    public long sinceAckNs() {
        return io.now() - timer.silentSinceNs();
    }

    /** Everything before this PSN has been acknowledged or answered. */
    @DontInline
    void acknowledge(long end) {
        timer.beforeProgress(end);
        inFlight.acknowledge(end);
        recovery.onProgress();
        timer.onProgress();
        paused = false;
        retire();
        resume();
    }

    /** Resends from the oldest unacknowledged PSN, at once or when {@link #unpause} or progress allows. */
    void rewind(boolean pause) {
        inFlight.goBack();
        completer.forgetEarlyResponses();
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

    SendWqe wqeAt(long psn) {
        long low = queue.head();
        for (long high = queue.first().endPsn > psn ? low : queue.tail() - 1; low < high; ) {
            long middle = (low + high) >>> 1;
            if (queue.get(middle).endPsn <= psn) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return queue.get(low);
    }

    /** The direction in which a WQE's bytes flow. */
    Scoreboard boardFor(SendWqe wqe) {
        return directionOf(wqe).board;
    }

    /** While a zero-length READ or WRITE is unacknowledged, Linux rxe refuses a repeated READ with an access error. */
    boolean mayProbeWith(long psn) {
        return emptyRangePsn <= inFlight.unackedPsn || wqeAt(psn).opcode != WorkOpcode.READ;
    }

    /** How many full packets it takes to reach this cost. */
    long packetsIn(long cost) {
        return (cost - 1) / (qp.mtu + TxBatch.PACKET_COST) + 1;
    }

    private Direction directionOf(SendWqe wqe) {
        return wqe.isMessage() || wqe.isLocal() ? outbound : inbound;
    }

    private void reviewHoles() {
        recovery.review();
    }

    /** An ACK is cumulative, and costs both ends a system call, so WRITEs set AckReq mostly at the end of a turn. */
    private TurnEnd send(Direction direction, long costLimit) {
        Scoreboard board = direction.board;
        if (board.hasLoss() && !paused) {
            if (!recovery.resendHoles(board, costLimit)) {
                return io.txBatch.isBlocked() ? TurnEnd.HAS_MORE : TurnEnd.DONE;
            }
            if (board.cost() >= costLimit) {
                return TurnEnd.HAS_MORE;
            }
        }
        PeerCongestionWindow cwnd = board.window();
        long slack = cwnd.control.slack();
        long limitPsn = inFlight.unackedPsn + maxUnacknowledged();
        TurnEnd end = TurnEnd.DONE;
        for (SendWqe wqe = nextToSend(); wqe != null && inFlight.nextPsn < limitPsn; wqe = nextToSend()) {
            long psn = inFlight.nextPsn;
            boolean isRdAtomic = !wqe.isMessage();
            if (isRdAtomic != (direction == inbound)) {
                directionOf(wqe).askForTurn();
                break;
            }
            long most = 1;
            if (isRdAtomic) {
                if (psn == inFlight.unsentPsn && inFlight.rdAtomicCount() >= qp.attr.maxRequesterReads) {
                    break;
                }
                most = endOfRequest(wqe, psn, cwnd) - psn;
                if (!cwnd.admits(costOf(wqe, psn, most))) {
                    end = TurnEnd.NEEDS_ROOM;
                    break;
                }
                recovery.tellPace();
            } else if (wqe.length > qp.mtu) {
                most = Math.min(limitPsn - psn, packetsIn(costLimit + slack - board.cost()));
            }
            long count = stage(wqe, psn, most);
            if (count == 0) {
                return onStageFailed(wqe);
            }
            book(psn + count, costOf(wqe, psn, count), isRdAtomic);
            onStaged(wqe, psn + count);
            if (isShortMessage(wqe) && !stageShortMessages(limitPsn, costLimit - board.cost())) {
                return onStageFailed(queue.get(cursor));
            }
            long excess = board.cost() - costLimit;
            if (excess >= 0 && (excess >= slack || io.txBatch.isFull())) {
                end = cursor < queue.tail() ? TurnEnd.HAS_MORE : TurnEnd.DONE;
                break;
            }
        }
        setAckReq();
        return end;
    }

    /**
     * Goes on with the new messages of one packet that come next, and books them as one, which is a good part of
     * their cost. Returns false if one could not be staged.
     */
    private boolean stageShortMessages(long limitPsn, long maxCost) {
        long psn = inFlight.nextPsn;
        long cost = 0;
        boolean staged = true;
        while (staged && cursor == started && cursor < queue.tail() && psn < limitPsn && cost < maxCost) {
            SendWqe wqe = queue.get(cursor);
            if (!isShortMessage(wqe) || wqe.hasFailed() || !begin(wqe)) {
                break;
            }
            staged = stage(wqe, psn, 1) > 0;
            if (staged) {
                cost += wqe.length + TxBatch.PACKET_COST;
                onStaged(wqe, ++psn);
            }
        }
        if (cost > 0) {
            book(psn, cost, false);
        }
        return staged;
    }

    private boolean isShortMessage(SendWqe wqe) {
        return wqe.isMessage() && wqe.length <= qp.mtu;
    }

    /** In PSNs. What is behind a hole must fit the buffer that keeps it. */
    private long maxUnacknowledged() {
        if (!inFlight.hasHoles()) {
            return timer.rnr.maxPackets();
        }
        int kept = ReorderBuffer.MAX_BYTES / PacketPool.costOf(qp.mtu + PacketPool.HEADER_BYTES);
        return Math.min(timer.rnr.maxPackets(), Math.min(kept, ReorderBuffer.MAX_SPAN) * 3 / 4);
    }

    /** The PSNs up to {@code end} are on their way. */
    private void book(long end, long cost, boolean isRdAtomic) {
        inFlight.sent(end, cost, isRdAtomic);
        timer.onSent();
    }

    private void onStaged(SendWqe wqe, long end) {
        ackReqPending = true;
        if (end == wqe.endPsn) {
            cursor++;
            wqesSinceAckReq++;
        }
        // Set AckReq when a receive completes, since its owner may close at once, and every sendDepth/4 WQEs.
        boolean completesReceive = end == wqe.endPsn && (wqe.opcode == WorkOpcode.SEND || wqe.hasImmediate);
        if (!wqe.isMessage() || completesReceive || wqesSinceAckReq >= Math.max(1, qp.initAttr.sendDepth() / 4)) {
            setAckReq();
        }
    }

    private void setAckReq() {
        if (ackReqPending) {
            io.txBatch.setAckReq();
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

    /**
     * A responder keeps no congestion window, so a long READ is split into requests that fit ours: two of them, or on a
     * paced path as many as may be outstanding, since a standard responder answers each in one burst.
     */
    private long endOfRequest(SendWqe wqe, long psn, PeerCongestionWindow cwnd) {
        if (psn < inFlight.unsentPsn) {
            return inFlight.rdAtomicAt(psn).end;
        }
        if (wqe.endPsn == psn + 1 || !io.options.splitReads()) {
            return wqe.endPsn;
        }
        long window = cwnd.control.window();
        int depth = qp.attr.maxRequesterReads;
        long span = recovery.isSelective() ? WINDOWS_OF_READS * window : window;
        long piece = Math.min(window / Math.min(2, depth), Math.max(cwnd.burst(), span / depth));
        if (!recovery.isSelective() || cwnd.control.pacingRate() == 0) {
            piece = Math.min(piece, ResponderResources.UNPACED_BYTES);
        }
        long packets = Math.min(piece / qp.mtu, ResponseDigests.MAX_PACKETS);
        return Math.min(wqe.endPsn, psn + Math.max(1, packets));
    }

    /** Sends one packet again, with AckReq and outside the congestion window. */
    void resend(long psn) {
        SendWqe wqe = wqeAt(psn);
        if (!wqe.hasFailed() && stage(wqe, psn, wqe.isMessage() ? 1 : inFlight.rdAtomicAt(psn).end - psn) > 0) {
            io.txBatch.setAckReq();
        }
    }

    /** Returns how many PSNs it has staged: none if the socket is full or the WQE has failed. */
    long stage(SendWqe wqe, long psn, long most) {
        long count = wqe.isMessage()
                ? RequestPackets.message(qp, wqe, psn, most, null)
                : RequestPackets.rdAtomic(qp, wqe, psn, psn + most);
        if (count == 0) {
            retire();
        } else if (psn < inFlight.unsentPsn) {
            long again = wqe.isMessage() ? Math.min(count, inFlight.unsentPsn - psn) : 1;
            resentPackets += again;
            io.counters.add(Counter.RESENT_PKTS, again);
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

    private void leavePath() {
        if (path != null) {
            inFlight.goBack();
            completer.forgetEarlyResponses();
            outbound.leave();
            inbound.leave();
            paths.release(path);
        }
        path = null;
    }

    /** This QP's place in the round-robin of one of the two windows. */
    private final class Direction implements PeerCongestionWindow.Contender {
        final Scoreboard board;
        private boolean waiting;

        Direction(Scoreboard board) {
            this.board = board;
        }

        void askForTurn() {
            if (!waiting) {
                waiting = true;
                board.window().enqueue(this);
            }
        }

        void leave() {
            if (waiting) {
                waiting = false;
                board.window().dequeue(this);
            }
        }

        @Override
        @DontInline
        public TurnEnd takeTurn() {
            try {
                PeerCongestionWindow cwnd = board.window();
                long before = board.cost();
                long allowance = qp.cnpLimiter.allow(Math.min(cwnd.allowance(), cwnd.control.window() - before));
                TurnEnd end = TurnEnd.DONE;
                if (allowance > 0) {
                    end = send(this, before + allowance);
                    qp.cnpLimiter.spend(Math.max(0, board.cost() - before));
                }
                waiting = end != TurnEnd.DONE;
                return end;
            } catch (RuntimeException | Error e) {
                qp.abort(e);
                return TurnEnd.DONE;
            }
        }
    }
}
