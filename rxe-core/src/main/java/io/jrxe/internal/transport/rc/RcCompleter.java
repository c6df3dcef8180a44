package io.jrxe.internal.transport.rc;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.queue.SendWqe;
import io.jrxe.internal.transport.io.Counters;
import io.jrxe.internal.transport.io.IoContext;
import io.jrxe.internal.transport.io.ReorderBuffer;
import io.jrxe.internal.transport.qp.RequestPackets;
import io.jrxe.internal.wire.Extension;
import io.jrxe.internal.wire.Operation;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.Psn;
import io.jrxe.internal.wire.Syndrome;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.WorkOpcode;
import org.jspecify.annotations.Nullable;

/**
 * The RC completer: handles ACKs, NAKs and responses. Any of them acknowledges the SENDs and WRITEs before it, but only
 * its own response completes a READ or an atomic. Responses that come early are kept, and placed in order.
 */
final class RcCompleter {
    private final RcRequester requester;
    private final InFlight inFlight;
    private final LossRecovery recovery;
    private final IoContext io;
    private final Counters counters;
    private @Nullable ReorderBuffer early;
    private long countedGapPsn = -1;

    RcCompleter(RcRequester requester) {
        this.requester = requester;
        inFlight = requester.inFlight;
        recovery = requester.recovery;
        io = requester.io;
        counters = io.counters;
    }

    @DontInline
    void receive(Packet packet) {
        long psn = Psn.unwrap(packet.psn(), inFlight.unackedPsn);
        int syndrome = packet.opcode().hasAeth() ? packet.syndrome() : Syndrome.ACK;
        boolean plain = packet.opcode().operation == Operation.ACKNOWLEDGE;
        if (plain && Syndrome.isFatal(syndrome) && isInOldestRead(psn)) {
            // Linux rxe names the READ's first PSN, though it has answered that.
            psn = Math.max(psn, inFlight.unackedPsn);
        }
        recovery.onHeard(io.rxDemux.inbox.source);
        if (packet.opcode().isExtension()) {
            onSelectiveAck(packet, psn);
        } else if (psn < inFlight.unackedPsn || psn >= inFlight.unsentPsn) {
            counters.increment(Counter.DROP_STALE);

            requester.path().onDuplicate();
        } else if (!Syndrome.isAck(syndrome)) {
            onNak(syndrome, psn);
        } else if (!acknowledgeBefore(plain ? psn + 1 : psn)) {
            onEarly(plain ? null : packet, psn);
        } else if (!plain) {
            onResponse(packet, psn);
        }
        if (inFlight.hasHoles()) {
            recovery.review();
        }
    }

    /** All that is unacknowledged will be asked for again, or never. */
    void forgetEarlyResponses() {
        if (early != null) {
            early.clear();
        }
    }

    /**
     * Acknowledges up to the first outstanding READ or atomic. Returns whether that reached the end with no failure.
     */
    private boolean acknowledgeBefore(long end) {
        inFlight.executed(end);
        long reached = Math.min(inFlight.executedPsn, inFlight.firstRdAtomicPsn());
        if (reached > inFlight.unackedPsn) {
            requester.acknowledge(reached);
        }
        return reached >= end && !requester.stopped;
    }

    private void onSelectiveAck(Packet packet, long expectedPsn) {
        if (expectedPsn < inFlight.unackedPsn || expectedPsn > inFlight.unsentPsn || !recovery.onSelectiveAck()) {
            counters.increment(Counter.DROP_STALE);
            return;
        }
        boolean isNews = expectedPsn > inFlight.executedPsn;
        boolean isLatest = expectedPsn >= inFlight.executedPsn;
        if (isLatest && expectedPsn != countedGapPsn && packet.payloadLength() > 0) {
            countedGapPsn = expectedPsn;
            counters.increment(Counter.RCVD_SEQ_ERR);
        }
        acknowledgeBefore(expectedPsn);
        if (packet.payloadLength() == 0) {
            recovery.onAwaited(expectedPsn);
        }
        if (isLatest && expectedPsn < inFlight.nextPsn && expectedPsn < inFlight.requests.firstMissingPsn()) {
            recovery.goBackOnce(); // the responder has had to drop what it kept
        }
        int end = packet.payloadOffset()
                + Math.min(packet.payloadLength(), Extension.MAX_RANGES * Extension.RANGE_LENGTH);
        for (int at = packet.payloadOffset(); at + Extension.RANGE_LENGTH <= end; at += Extension.RANGE_LENGTH) {
            long start = Psn.unwrap(packet.buffer.getInt(at), expectedPsn);
            long stop = Math.min(inFlight.nextPsn, start + packet.buffer.getInt(at + Integer.BYTES));
            if (start > expectedPsn && start < stop && inFlight.requests.received(start, stop)) {
                requester.timer.onSelectiveProgress();
                isNews = true;
            }
        }
        if (!isNews && packet.payloadLength() > 0 && !requester.stopped) {
            requester.path().onDuplicate();
        }
    }

    /** A response, or an ACK, has overtaken an earlier response. In go-back-N that is an implicit NAK. */
    private void onEarly(@Nullable Packet response, long psn) {
        if (psn >= inFlight.nextPsn || requester.stopped) {
            counters.increment(Counter.DROP_STALE); // it answers what we have yet to send again
        } else if (!recovery.toleratesHoles() || (response != null && !keep(response, psn))) {
            recovery.goBackOnce();
        } else if (inFlight.responses.received(response == null ? psn + 1 : psn, psn + 1)) {
            counters.increment(Counter.KEPT_OUT_OF_ORDER);
            requester.timer.onSelectiveProgress();
        }
    }

    private boolean keep(Packet response, long psn) {
        if (early == null) {
            early = new ReorderBuffer(io, recovery::goBack, requester.qp::abort);
        }
        return !outdatesLaterResponses(response, psn)
                && early.add(
                        response, psn, inFlight.unackedPsn, requester.qp.path().destination());
    }

    /** READs take effect in order, so a later one must not show older memory than this response does. */
    private boolean outdatesLaterResponses(Packet response, long psn) {
        return early != null && early.holdsBeyond(psn) && Extension.hasChanged(response);
    }

    private void onResponse(Packet packet, long psn) {
        if (psn < inFlight.unackedPsn) {
            counters.increment(Counter.DROP_STALE);
            return;
        }
        boolean outdates = outdatesLaterResponses(packet, psn);
        place(packet, psn);
        if (outdates) {
            recovery.goBack();
        }
        while (early != null && !requester.stopped) {
            Packet next = early.advanceTo(inFlight.unackedPsn);
            if (next == null) {
                break;
            }
            place(next, inFlight.unackedPsn);
        }
    }

    private void onNak(int syndrome, long psn) {
        boolean rnr = Syndrome.isRnrNak(syndrome);
        if (!rnr && syndrome != Syndrome.SEQUENCE_ERROR && !Syndrome.isFatal(syndrome)) {
            counters.increment(Counter.DROP_MALFORMED);
            return;
        }
        boolean reached = acknowledgeBefore(psn);
        if (requester.stopped) {
            return;
        }
        if (Syndrome.isFatal(syndrome)) {
            onFatal(syndrome, psn);
            return;
        }
        counters.increment(rnr ? Counter.RCVD_RNR_ERR : Counter.RCVD_SEQ_ERR);
        if (rnr && reached) {
            requester.timer.onRnrNak(Syndrome.rnrDelayNs(syndrome));
        } else {
            recovery.goBackOnce();
        }
    }

    private void onFatal(int syndrome, long psn) {
        SendWqe wqe = requester.wqeAt(psn);
        String what = "PSN " + Psn.onWire(psn) + ", " + wqe.length + " bytes"
                + (wqe.opcode == WorkOpcode.SEND
                        ? ""
                        : String.format(" at %#x with key %#x", wqe.remoteAddress, wqe.rkey));
        switch (syndrome) {
            case Syndrome.INVALID_REQUEST ->
                requester.fail(
                        psn,
                        CompletionStatus.REMOTE_INVALID_REQUEST,
                        "the peer refused " + what
                                + ", as too long for its receive, misaligned, or not allowed on its queue pair");
            case Syndrome.REMOTE_ACCESS_ERROR ->
                requester.fail(psn, CompletionStatus.REMOTE_ACCESS_ERROR, "the peer denied access to " + what);
            default ->
                requester.fail(psn, CompletionStatus.REMOTE_OPERATION_ERROR, "the peer could not carry out " + what);
        }
    }

    /** A READ response is placed by its PSN alone, since responders differ in the opcodes that resume a READ. */
    private void place(Packet packet, long psn) {
        SendWqe wqe = requester.wqeAt(psn);
        int mtu = requester.qp.mtu;
        int size = wqe.opcode == WorkOpcode.READ ? (int) RequestPackets.bytesOf(wqe, psn, psn + 1, mtu) : 0;
        Operation expected = wqe.isAtomic() ? Operation.ATOMIC_ACKNOWLEDGE : Operation.READ_RESPONSE;
        if (wqe.isMessage() || packet.opcode().operation != expected || packet.payloadLength() != size) {
            requester.fail(
                    psn,
                    CompletionStatus.BAD_RESPONSE,
                    "PSN " + Psn.onWire(psn) + " was answered by a " + packet.opcode() + " of " + packet.payloadLength()
                            + " bytes; do both ends use path MTU " + mtu + "?");
            return;
        }
        try {
            if (wqe.isAtomic()) {
                int at = packet.payloadOffset() - Long.BYTES;
                packet.buffer.putLong(at, RequestPackets.inHostOrder(packet.atomicResult()));
                wqe.local.scatter(0, packet.buffer, at, Long.BYTES);
                answered(psn + 1);
            } else {
                answered(placeRun(packet, psn, wqe));
            }
        } catch (Fault fault) {
            requester.fail(psn, CompletionStatus.LOCAL_PROTECTION_ERROR, fault.reason());
        }
    }

    /** The SENDs and WRITEs behind a response may have been acknowledged before it came. */
    private void answered(long end) {
        inFlight.executed(end);
        requester.acknowledge(end);
        if (inFlight.executedPsn > end && !requester.stopped) {
            acknowledgeBefore(end);
        }
    }

    /** Returns the PSN after those placed. The READ's last may be shorter, so it is never part of a run. */
    private long placeRun(Packet packet, long firstPsn, SendWqe wqe) throws Fault {
        long limit = packet.opcode().isMiddle() ? Math.min(wqe.endPsn - 1, inFlight.unsentPsn) : firstPsn;
        int at = packet.payloadOffset();
        int count = 1;
        while (firstPsn + count < limit && io.rxDemux.nextInRun(packet)) {
            count++;
        }
        wqe.local.scatterRun(
                (firstPsn - wqe.firstPsn) * requester.qp.mtu,
                packet.buffer,
                at,
                packet.payloadLength(),
                count,
                packet.length());
        return firstPsn + count;
    }

    private boolean isInOldestRead(long psn) {
        return inFlight.firstRdAtomicPsn() == inFlight.unackedPsn
                && psn >= requester.wqeAt(inFlight.unackedPsn).firstPsn;
    }
}
