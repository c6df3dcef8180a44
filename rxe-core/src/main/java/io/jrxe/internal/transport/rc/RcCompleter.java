package io.jrxe.internal.transport.rc;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.queue.SendWqe;
import io.jrxe.internal.transport.io.Counters;
import io.jrxe.internal.transport.qp.RequestPackets;
import io.jrxe.internal.wire.Operation;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.Psn;
import io.jrxe.internal.wire.Syndrome;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.WorkOpcode;

/**
 * The RC completer: handles ACKs, NAKs and responses. Any of them acknowledges the SENDs and WRITEs before it, but only
 * its own response completes a READ or an atomic. A response that skips one is an implicit NAK.
 */
final class RcCompleter {
    private final RcRequester requester;
    private final InFlight inFlight;
    private final Counters counters;

    /** Go-back-N has begun and made no progress yet, so further signs of loss are about the packets sent before it. */
    private boolean recovering;

    RcCompleter(RcRequester requester) {
        this.requester = requester;
        inFlight = requester.inFlight;
        counters = requester.io.counters;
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
        if (psn < inFlight.unackedPsn || psn >= inFlight.unsentPsn) {
            counters.increment(Counter.DROP_STALE);
            requester.window().rtt.onDuplicateAck();
        } else if (!Syndrome.isAck(syndrome)) {
            onNak(syndrome, psn);
        } else if (!acknowledgeBefore(plain ? psn + 1 : psn)) {
            onImplicitNak(psn);
        } else if (!plain) {
            onRdAtomicResponse(packet, psn);
        }
    }

    void timedOut() {
        recovering = true;
    }

    /**
     * Acknowledges up to the first outstanding READ or atomic. Returns whether that reached the end with no failure.
     */
    private boolean acknowledgeBefore(long end) {
        long reached = Math.min(end, inFlight.firstRdAtomicPsn());
        if (reached > inFlight.unackedPsn) {
            advance(reached);
        }
        return reached == end && !requester.stopped;
    }

    private void advance(long end) {
        recovering = false;
        requester.acknowledge(end);
    }

    private void onImplicitNak(long psn) {
        if (psn < inFlight.nextPsn) {
            onLoss();
        } else {
            counters.increment(Counter.DROP_STALE); // it answers what we have yet to send again
        }
    }

    private void onLoss() {
        if (recovering || requester.stopped) {
            counters.increment(Counter.DROP_STALE);
        } else if (requester.timer.spendRetry()) {
            recovering = true;
            requester.timer.onGoBack();
            requester.goBack(false);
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
            recovering = true; // Linux rxe follows it with a sequence NAK
            requester.timer.onRnrNak(Syndrome.rnrDelayNs(syndrome));
        } else {
            onLoss();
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
    private void onRdAtomicResponse(Packet packet, long psn) {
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
                advance(psn + 1);
            } else {
                advance(placeRun(packet, psn, wqe));
            }
        } catch (Fault fault) {
            requester.fail(psn, CompletionStatus.LOCAL_PROTECTION_ERROR, fault.reason());
        }
    }

    /** Returns the PSN after those placed. The READ's last may be shorter, so it is never part of a run. */
    private long placeRun(Packet packet, long firstPsn, SendWqe wqe) throws Fault {
        long limit = packet.opcode().isMiddle() ? Math.min(wqe.endPsn - 1, inFlight.unsentPsn) : firstPsn;
        long psn = firstPsn;
        do {
            wqe.local.scatter(
                    (psn - wqe.firstPsn) * requester.qp.mtu,
                    packet.buffer,
                    packet.payloadOffset(),
                    packet.payloadLength());
        } while (++psn < limit && requester.io.rxDemux.nextInRun(packet));
        return psn;
    }

    private boolean isInOldestRead(long psn) {
        return inFlight.firstRdAtomicPsn() == inFlight.unackedPsn
                && psn >= requester.wqeAt(inFlight.unackedPsn).firstPsn;
    }
}
