package io.jrxe.internal.transport.rc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.internal.queue.Ring;
import io.jrxe.internal.transport.io.IoContext;
import io.jrxe.internal.transport.io.ReorderBuffer;
import io.jrxe.internal.transport.io.TimerHeap;
import io.jrxe.internal.wire.Extension;
import io.jrxe.internal.wire.Opcode;
import io.jrxe.internal.wire.Operation;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.PacketWriter;
import io.jrxe.internal.wire.Psn;
import org.jspecify.annotations.Nullable;

/**
 * The requests that an RC responder cannot execute yet, and keeps unacknowledged, as if they were still on the wire:
 * those behind a gap, and those that wait a moment for a receive. A burst can outnumber the receives of an owner that
 * keeps up with it, and an RNR NAK would then cost a pause and a resend.
 */
final class KeptRequests extends TimerHeap.Entry {
    /** After this long without a new receive, the peer gets its RNR NAK. */
    private static final long RECEIVE_WAIT_NS = MILLISECONDS.toNanos(2);

    private final RcResponder responder;
    private final IoContext io;
    private final ReorderBuffer buffer;

    /** The latest runs of consecutive arrivals. Each selective ACK repeats them, since the one before may be lost. */
    private final Ring<InFlight.PsnRange> arrivals = new Ring<>(InFlight.PsnRange::new);

    private long waitingPsn = Long.MIN_VALUE;
    private long deadlineNs;

    KeptRequests(RcResponder responder) {
        super(responder.qp::abort);
        this.responder = responder;
        io = responder.io;
        buffer = new ReorderBuffer(io, this::discard, responder.qp::abort);
    }

    /** The request with the expected PSN, if that is here. */
    @Nullable
    Packet next() {
        return buffer.advanceTo(responder.ePsn);
    }

    boolean areBehindGap() {
        return next() == null && !buffer.isEmpty();
    }

    /** Returns false if there is no room. */
    boolean add(Packet packet, long psn) {
        return buffer.add(packet, psn, responder.ePsn, responder.qp.path().destination());
    }

    /** Notes a request that was just added, for the selective ACKs. Returns whether it shows a new hole, or fills one. */
    boolean noteArrival(Packet packet, long psn) {
        boolean read = packet.opcode().operation == Operation.READ;
        long end = psn + (read ? PacketLayout.packetCount(packet.dmaLength(), responder.qp.mtu) : 1);
        InFlight.PsnRange run = arrivals.isEmpty() ? null : arrivals.get(arrivals.tail() - 1);
        boolean isNew = run == null || run.end != psn;
        if (run == null || isNew) {
            if (arrivals.size() == Extension.MAX_RANGES) {
                arrivals.remove();
            }
            run = arrivals.add();
            run.start = psn;
        }
        run.end = end;
        return isNew;
    }

    /** Returns false if the socket is full. */
    boolean stageSelectiveAck() {
        while (!arrivals.isEmpty() && arrivals.first().end <= responder.ePsn) {
            arrivals.remove();
        }
        PacketWriter packet =
                responder.start(Opcode.SELECTIVE_ACK, responder.ePsn, arrivals.size() * Extension.RANGE_LENGTH);
        if (packet == null) {
            return false;
        }
        int at = packet.payloadOffset();
        for (long index = arrivals.head(); index < arrivals.tail(); index++, at += Extension.RANGE_LENGTH) {
            InFlight.PsnRange run = arrivals.get(index);
            packet.buffer.putInt(at, Psn.onWire(run.start)).putInt(at + Integer.BYTES, (int) (run.end - run.start));
        }
        io.txBatch.commit();
        return true;
    }

    /** The next request has found no receive. */
    void awaitReceive() {
        if (waitingPsn != responder.ePsn) {
            waitingPsn = responder.ePsn;
            deadlineNs = io.now() + RECEIVE_WAIT_NS;
        }
        io.timers.setRoughly(this, deadlineNs);
    }

    void discard() {
        io.timers.cancel(this);
        buffer.clear();
        arrivals.truncate(arrivals.head());
    }

    @Override
    public void expire() {
        if (io.now() - deadlineNs < 0) {
            io.timers.setRoughly(this, deadlineNs);
        } else {
            responder.endWait(false);
        }
    }
}
