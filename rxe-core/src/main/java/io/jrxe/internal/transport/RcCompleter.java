package io.jrxe.internal.transport;

import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.queue.SendWork;
import io.jrxe.internal.wire.Operation;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.Psn;
import io.jrxe.internal.wire.Syndrome;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.WorkOpcode;

/**
 * Reads the responses to an RC queue pair's requests. Any response acknowledges the SENDs and WRITEs before it, but only
 * its own response completes a READ or an atomic: one that is passed over was lost.
 */
final class RcCompleter {
    private final RcRequester requester;
    private final Flight flight;
    private final Counters counters;

    /** We have gone back and seen no progress since, so further signs of loss are about the old flight. */
    private boolean recovering;

    RcCompleter(RcRequester requester) {
        this.requester = requester;
        flight = requester.flight;
        counters = requester.engine.counters;
    }

    void receive(Packet packet) {
        long psn = Psn.unwrap(packet.psn(), flight.oldest);
        int syndrome = packet.opcode().hasAeth() ? packet.syndrome() : Syndrome.ACK;
        boolean plain = packet.opcode().operation == Operation.ACKNOWLEDGE;
        if (plain && Syndrome.isFatal(syndrome) && isInOldestRead(psn)) {
            psn = Math.max(psn, flight.oldest); // Linux rxe names the READ's first PSN, though it has answered that
        }
        if (psn < flight.oldest || psn >= flight.fresh) {
            counters.increment(Counter.DROP_STALE);
            requester.peer().roundTrip.answeredTwice();
        } else if (!Syndrome.isAck(syndrome)) {
            onNak(syndrome, psn);
        } else if (!acknowledgeBefore(plain ? psn + 1 : psn)) {
            onPassedOver(psn);
        } else if (!plain) {
            onAnswer(packet, psn);
        }
    }

    void timedOut() {
        recovering = true;
    }

    /** Acknowledges what it can, and returns whether that was everything and the queue pair lives. */
    private boolean acknowledgeBefore(long end) {
        long reached = Math.min(end, flight.firstAwaited());
        if (reached > flight.oldest) {
            advance(reached);
        }
        return reached == end && !requester.stopped;
    }

    private void advance(long end) {
        recovering = false;
        requester.acknowledge(end);
    }

    private void onPassedOver(long psn) {
        if (psn < flight.next) {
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
            requester.timer.wentBack();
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
            requester.timer.receiverNotReady(Syndrome.rnrDelayNs(syndrome));
        } else {
            onLoss();
        }
    }

    private void onFatal(int syndrome, long psn) {
        SendWork work = requester.workAt(psn);
        String what = "PSN " + Psn.onWire(psn) + ", " + work.length + " bytes"
                + (work.opcode == WorkOpcode.SEND
                        ? ""
                        : String.format(" at %#x with key %#x", work.remoteAddress, work.key));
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
    private void onAnswer(Packet packet, long psn) {
        SendWork work = requester.workAt(psn);
        int mtu = requester.qp.mtu;
        int size = work.opcode == WorkOpcode.READ ? (int) RequestPackets.bytesOf(work, psn, psn + 1, mtu) : 0;
        Operation expected = work.isAtomic() ? Operation.ATOMIC_ACKNOWLEDGE : Operation.READ_RESPONSE;
        if (work.isMessage() || packet.opcode().operation != expected || packet.payloadLength() != size) {
            requester.fail(
                    psn,
                    CompletionStatus.BAD_RESPONSE,
                    "PSN " + Psn.onWire(psn) + " was answered by a " + packet.opcode() + " of " + packet.payloadLength()
                            + " bytes; do both ends use path MTU " + mtu + "?");
            return;
        }
        try {
            if (work.isAtomic()) {
                int at = packet.payloadOffset() - Long.BYTES;
                packet.buffer().putLong(at, RequestPackets.inHostOrder(packet.atomicResult()));
                work.local.scatter(0, packet.buffer(), at, Long.BYTES);
                advance(psn + 1);
            } else {
                advance(placeRun(packet, psn, work));
            }
        } catch (Fault fault) {
            requester.fail(psn, CompletionStatus.LOCAL_PROTECTION_ERROR, fault.reason());
        }
    }

    /** Returns the PSN after those placed. The READ's last may be shorter, so it is never part of a run. */
    private long placeRun(Packet packet, long firstPsn, SendWork work) throws Fault {
        long limit = packet.opcode().isMiddle() ? Math.min(work.endPsn - 1, flight.fresh) : firstPsn;
        long psn = firstPsn;
        do {
            work.local.scatter(
                    (psn - work.firstPsn) * requester.qp.mtu,
                    packet.buffer(),
                    packet.payloadOffset(),
                    packet.payloadLength());
        } while (++psn < limit && requester.engine.dispatcher.nextInRun());
        return psn;
    }

    private boolean isInOldestRead(long psn) {
        return flight.firstAwaited() == flight.oldest && psn >= requester.workAt(flight.oldest).firstPsn;
    }
}
