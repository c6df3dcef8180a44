package io.jrxe.internal.transport.rc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.internal.jfr.FlightEvents;
import io.jrxe.internal.queue.SendWqe;
import io.jrxe.internal.transport.congestion.PeerCongestionWindow;
import io.jrxe.internal.transport.io.IoContext;
import io.jrxe.internal.transport.qp.Qp;
import io.jrxe.internal.transport.qp.RequestPackets;
import io.jrxe.internal.wire.Extension;
import io.jrxe.internal.wire.Opcode;
import io.jrxe.internal.wire.PacketWriter;
import io.jrxe.internal.wire.Psn;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.WorkOpcode;
import org.jspecify.annotations.Nullable;

/**
 * Decides what an RC requester sends again. To a standard responder, which drops all behind a gap, it goes back N. A
 * responder that takes up the offer of the {@link Extension} tells what it has kept, and gets only the holes.
 */
final class LossRecovery {
    private static final long ZERO_PACE_PERIOD_NS = MILLISECONDS.toNanos(100);

    private final RcRequester requester;
    private final Qp qp;
    private final IoContext io;
    private final InFlight inFlight;

    private Peer peer = Peer.STANDARD;

    /** Go-back-N has begun and made no progress yet, so further signs of loss are about the packets sent before it. */
    private boolean goingBack;

    private long wentBackNs;
    private @Nullable Scoreboard wentBackFor;

    /** READs before this PSN may be answered twice, with other bytes the second time. */
    private long repeatedBeforePsn;

    private boolean hasPaced;
    private long pace;
    private long paceSentNs;

    LossRecovery(RcRequester requester) {
        this.requester = requester;
        qp = requester.qp;
        io = requester.io;
        inFlight = requester.inFlight;
    }

    boolean isSelective() {
        return peer == Peer.SELECTIVE;
    }

    /** Linux and NICs send from other ports than they listen on, and so never get the offer. */
    void onHeard(UdpAddress source) {
        if (peer == Peer.STANDARD
                && source.port() == qp.path().destination().port()
                && Extension.isAllowedBy(io.options)) {
            peer = Peer.MAYBE_JRXE;
        }
    }

    void onNewPeer() {
        peer = Peer.STANDARD;
        if (qp.attr.selective) {
            becomeSelective();
        }
    }

    /** Returns false if nothing was offered. */
    boolean onSelectiveAck() {
        if (peer == Peer.OFFERED) {
            becomeSelective();
        }
        return isSelective();
    }

    private void becomeSelective() {
        peer = Peer.SELECTIVE;
        requester.path().outbound.control.onSelectiveRecovery();
        requester.path().inbound.control.onSelectiveRecovery();
    }

    /** Whether a missing response is waited for. If only go-back-N can bring it, that pays only where packets come late. */
    boolean toleratesHoles() {
        return !goingBack
                && (isSelective()
                        || (io.options.selectiveRecovery()
                                && inFlight.unackedPsn >= repeatedBeforePsn
                                && requester.path().rtt.reorderWindowNs() > 0));
    }

    void onProgress() {
        goingBack = false;
        if (wentBackFor != null) {
            PeerCongestionWindow window = wentBackFor.window();
            wentBackFor = null;
            if (window.rtt.isTooSoon(io.now() - wentBackNs)) {
                window.rtt.onReordered(window.rtt.reorderWindowNs() + io.now() - wentBackNs);
                // With a standard peer a late packet costs a window's worth, as a lost one does, so the cut stands.
                if (peer != Peer.STANDARD) {
                    window.control.onSpuriousLoss(window.control.window());
                }
            }
        }
    }

    /** Acts on the holes that are lost by now. */
    void review() {
        inFlight.requests.review();
        inFlight.responses.review();
        if (isSelective()) {
            requester.resume();
        } else if (inFlight.responses.hasLoss()) {
            goBack();
        }
    }

    /** Goes back N, unless that has begun. */
    void goBackOnce() {
        if (goingBack) {
            io.counters.increment(Counter.DROP_STALE);
        } else {
            goBack();
        }
    }

    void goBack() {
        if (!requester.stopped && inFlight.unackedPsn < inFlight.unsentPsn && requester.timer.spendRetry()) {
            record("go back N", inFlight.unackedPsn);
            wentBackNs = io.now();
            wentBackFor = cutWindow(!isSelective());
            rewind(false);
            offer();
        }
    }

    /** Sends one packet and waits for its answer: a window's worth would be wasted on a dead peer. */
    void onTimeout() {
        record("ACK timeout", inFlight.unackedPsn);
        boolean low = cutWindow(false).window().control.lowRateOverdueNs() > 0;
        rewind(!low);
        requester.resend(inFlight.unackedPsn);
    }

    /** Has all from the oldest unacknowledged PSN sent again: at once, or when the pause ends. */
    void rewind(boolean pause) {
        io.counters.increment(Counter.COMPLETER_RETRY_ERR);
        goingBack = true;
        repeatedBeforePsn = inFlight.unsentPsn;
        requester.rewind(pause);
    }

    /**
     * The tail-loss probe: resends the oldest packet and the newest. If the responder has both, it sends an ACK. If it
     * lacks some between them, it says so, even if its last NAK was lost. A selective responder tells all that for one
     * packet, so after the first probe it gets only one.
     */
    void probe(boolean first, boolean withHoles) {
        if (!requester.mayProbeWith(inFlight.unackedPsn)) {
            return;
        }
        if (!isSelective() && inFlight.hasHoles()) {
            return; // the reordering window is about to end
        }
        io.counters.increment(Counter.PROBES);
        record("probe", inFlight.unackedPsn);
        repeatedBeforePsn = inFlight.unsentPsn;
        inFlight.requests.onProbe();
        inFlight.responses.onProbe();
        if (withHoles && inFlight.hasHoles()) {
            inFlight.requests.giveUpOnHoles();
            inFlight.responses.giveUpOnHoles();
            requester.resume();
        }
        long oldest = inFlight.unackedPsn;
        long newest = newestToProbeWith();
        boolean both = first || !isSelective();
        boolean withNewest = newest > oldest && (both || !(goingBack || inFlight.hasHoles()));
        if (both || !withNewest) {
            probeWith(oldest);
        }
        if (withNewest && !requester.stopped) {
            probeWith(newest);
        }
    }

    /** At a low rate a probe would double the load. So what is overdue counts as lost, and waits for its turn. */
    void resendAtLowRate(Scoreboard board) {
        if (isSelective()) {
            repeatedBeforePsn = inFlight.unsentPsn;
            board.giveUpOnAll();
            requester.resume();
        } else {
            board.window().control.onGoBack(false);
            rewind(false);
        }
    }

    /** The responder asks for this PSN: it has room again, or a READ that was asked for again never reached it. */
    void onAwaited(long psn) {
        requester.timer.endRnrWait();
        if (psn < inFlight.nextPsn
                && !requester.stopped
                && !requester.wqeAt(psn).isMessage()) {
            requester.resend(psn);
        }
    }

    /** Resends lost holes until the bytes in flight reach the limit. Returns false if the socket is full. */
    boolean resendHoles(Scoreboard board, long costLimit) {
        while (board.hasLoss() && board.cost() < costLimit) {
            Scoreboard.Span hole = board.firstLost();
            SendWqe wqe = requester.wqeAt(hole.start);
            long most = Math.min(
                    Math.min(hole.end, wqe.endPsn) - hole.start, requester.packetsIn(costLimit - board.cost()));
            long count = wqe.hasFailed() ? 0 : stageHole(board, wqe, hole.start, most);
            if (count == 0) {
                return false;
            }
            io.counters.add(Counter.SELECTIVE_RESENDS, board == inFlight.requests && !wqe.isMessage() ? 1 : count);
            record("resend hole", hole.start);
            long end = hole.start + count;
            if (end >= hole.end || count == most) {
                io.txBatch.setAckReq();
            }
            board.resent(hole, end);
            requester.timer.onResent();
        }
        return true;
    }

    /** Has a selective responder pace its READ responses as we pace the requests. A PACE may be lost, so it is repeated. */
    void tellPace() {
        PeerCongestionWindow window = inFlight.responses.window();
        // At a low rate each request is for one packet, and a wait at the responder would look like a queue.
        long wanted = window.control.lowRateOverdueNs() > 0 ? 0 : window.control.pacingRate();
        long periodNs = wanted == 0 && pace == 0 ? ZERO_PACE_PERIOD_NS : window.rtt.srttNs() / 2;
        if (!isSelective() || (hasPaced ? io.now() - paceSentNs < periodNs : wanted == 0)) {
            return;
        }
        PacketWriter packet = start(Opcode.PACE, inFlight.nextPsn, Extension.PACE_LENGTH);
        if (packet != null) {
            packet.buffer
                    .putLong(packet.payloadOffset(), wanted)
                    .putLong(packet.payloadOffset() + Long.BYTES, window.rtt.minNs());
            io.txBatch.commit();
            hasPaced = true;
            pace = wanted;
            paceSentNs = io.now();
        }
    }

    private long stageHole(Scoreboard board, SendWqe wqe, long psn, long most) {
        if (wqe.isMessage()) {
            return requester.stage(wqe, psn, most);
        }
        long rest = inFlight.rdAtomicAt(psn).end - psn;
        return board == inFlight.responses && mayAskForAlone(psn)
                ? askFor(wqe, psn, Math.min(Math.min(most, rest), Extension.MAX_RESENT_PACKETS))
                : requester.stage(wqe, psn, rest);
    }

    private long newestToProbeWith() {
        long newest = inFlight.nextPsn - 1;
        if (newest <= inFlight.unackedPsn || !requester.mayProbeWith(newest)) {
            return inFlight.unackedPsn;
        }
        return requester.wqeAt(newest).isMessage() || mayAskForAlone(newest)
                ? newest
                : inFlight.rdAtomicAt(newest).start;
    }

    /** A responder that agreed in the handshake also says if it lacks the request, which saves repeating a long READ. */
    private boolean mayAskForAlone(long psn) {
        if (!isSelective() || requester.wqeAt(psn).opcode != WorkOpcode.READ) {
            return false;
        }
        InFlight.PsnRange read = inFlight.rdAtomicAt(psn);
        return read.start < inFlight.executedPsn || (qp.attr.selective && read.end - read.start > 1);
    }

    private void probeWith(long psn) {
        if (mayAskForAlone(psn)) {
            askFor(requester.wqeAt(psn), psn, 1);
        } else {
            requester.resend(psn);
        }
    }

    private long askFor(SendWqe read, long psn, long count) {
        PacketWriter packet = start(Opcode.RESEND, psn, 0);
        if (packet == null) {
            return 0;
        }
        RequestPackets.readRange(packet, read, psn, psn + count, qp.mtu);
        io.counters.increment(Counter.RESENT_PKTS);
        io.txBatch.commit();
        return count;
    }

    /** Charges the loss to the direction that had it, and returns that. */
    private Scoreboard cutWindow(boolean reported) {
        Scoreboard board = requester.boardFor(requester.wqeAt(inFlight.unackedPsn));
        board.window().rtt.onLoss(io.now());
        board.window().control.onGoBack(reported);
        if (isSelective()) {
            board.window().control.onSelectiveRecovery();
        } else {
            io.txScheduler.onGoBack();
        }
        return board;
    }

    /** It waits for the first loss, so that a clean path carries no packet of ours that another stack would not send. */
    private void offer() {
        if (peer == Peer.MAYBE_JRXE || peer == Peer.OFFERED) {
            PacketWriter packet = start(Opcode.write(Opcode.RC, true, true, false), inFlight.unackedPsn - 1, 0);
            if (packet != null) {
                packet.reth(Extension.OFFER_ADDRESS, Extension.OFFER_KEY, 0);
                io.txBatch.commit();
                peer = Peer.OFFERED;
            }
        }
    }

    private void record(String action, long psn) {
        if (FlightEvents.areOn()) {
            FlightEvents.recovery(
                    io.address, qp.number, qp.path().destination(), action, Psn.onWire(psn), qp.congestionWindow());
        }
    }

    private @Nullable PacketWriter start(Opcode opcode, long psn, int payloadLength) {
        return io.txBatch.start(qp.path(), null, opcode, qp.attr.destinationQp, psn, payloadLength);
    }

    /** What is known of the responder. */
    private enum Peer {
        STANDARD,
        MAYBE_JRXE,
        OFFERED,
        SELECTIVE
    }
}
