package io.jrxe.internal.transport;

import io.jrxe.internal.link.Link;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.Icrc;
import io.jrxe.internal.wire.IpHeader;
import io.jrxe.internal.wire.Opcode;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.PacketWriter;
import io.jrxe.verbs.Counter;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Stages packets and sends them in batches: one path, equal lengths, only the last shorter. Linux gives packet i of a
 * batch the IPv4 id i, so ICRCs are sealed when the batch leaves.
 *
 * <p>A packet joins the batch only at {@link #commit}, so one whose payload could not be copied never leaves.
 *
 * <p>A batch that finds the socket full stays here, and nothing more is staged until it has left.
 */
final class TxBatch {
    private final Engine engine;
    private final Link link;
    private final PacketWriter writer;
    private final Icrc icrc;

    private AddressVector path;
    private @Nullable SendListener listener;
    private int maxSegments;
    private int segmentSize;
    private int lastSize;
    private int count;
    private int end;
    private int unsent;
    private boolean blocked;
    private long stagedBytes;

    // The packets that are started and not committed.
    private int openCount;
    private int openSize;

    TxBatch(Engine engine, Link link) {
        this.engine = engine;
        this.link = link;
        writer = new PacketWriter(link.sendBuffer());
        icrc = new Icrc(link.sendBuffer());
        path = AddressVector.to(link.address());
    }

    /** Begins a packet and writes its BTH, or returns null if the socket is full. */
    @Nullable
    PacketWriter start(
            AddressVector to,
            @Nullable SendListener from,
            Opcode opcode,
            int destinationQp,
            long psn,
            int payloadLength) {
        int size = PacketLayout.packetLength(opcode, payloadLength);
        if (count > 0 && !(fits(size) && from == listener && to.isSameAs(path)) && (blocked || !send())) {
            return null;
        }
        if (count == 0) {
            path = to;
            listener = from;
            segmentSize = size;
            maxSegments = link.maxSegments();
        }
        writer.start(end, opcode, destinationQp, psn, payloadLength);
        openCount = 1;
        openSize = size;
        return writer;
    }

    /**
     * Follows the packet just started, which has only a BTH and no pad, with as many like it as the batch has room for.
     * They bear the next PSNs. Returns how many there are now, which is {@code wanted} at most.
     */
    int extend(long wanted) {
        if (wanted > 1 && openSize == segmentSize) {
            openCount =
                    (int) Math.min(wanted, Math.min(maxSegments - count, (Link.MAX_BATCH_BYTES - end) / segmentSize));
            writer.repeat(openCount - 1, segmentSize);
        }
        return openCount;
    }

    /** Adds the packets just started, now complete, to the batch. */
    void commit() {
        count += openCount;
        end += openCount * openSize;
        lastSize = openSize;
        stagedBytes += (long) openCount * (openSize + PeerCongestionWindow.PACKET_COST);
    }

    /** Makes the packet just started ask for an ACK. */
    void setAckReq() {
        writer.ackRequest();
    }

    /** Whether the batch has no room for another packet like the last. */
    boolean isFull() {
        return !fits(lastSize);
    }

    boolean isBlocked() {
        return blocked;
    }

    /** A measure of all the work done so far. */
    long stagedBytes() {
        return stagedBytes;
    }

    /** Returns false if the socket is full. What the host refuses for any other reason is lost, and reported. */
    boolean send() {
        if (count == 0) {
            return true;
        }
        String refusal = null;
        while (unsent < end) {
            int stop = Math.min(end, unsent + link.maxSegments() * segmentSize);
            try {
                blocked = !sealAndSend(unsent, stop);
                if (blocked) {
                    engine.counters.increment(Counter.SEND_BUFFER_FULL);
                    return false;
                }
            } catch (IOException | RuntimeException | Error e) {
                if (packetsIn(stop - unsent) > link.maxSegments()) {
                    continue; // the link has learnt that it takes only smaller batches
                }
                refusal = e instanceof IOException ? String.valueOf(e.getMessage()) : e.toString();
                engine.dropLog.refused(path.destination(), packetsIn(stop - unsent), refusal);
            }
            unsent = stop;
        }
        blocked = false;
        count = 0;
        end = 0;
        unsent = 0;
        if (listener != null) {
            listener.onSent(refusal);
        }
        return true;
    }

    private boolean sealAndSend(int from, int to) throws IOException {
        int packets = icrc.sealBatch(from, to, segmentSize, link.address(), path.destination());
        if (!link.send(from, to - from, segmentSize, path)) {
            return false;
        }
        engine.counters.increment(Counter.SEND_CALLS);
        engine.counters.add(Counter.SENT_PKTS, packets);
        for (int id = 0, at = from; at < to && engine.isCapturing(); id++, at += segmentSize) {
            int idAndFlags = IpHeader.idAndFlags(id);
            engine.capture(link.sendBuffer(), at, Math.min(segmentSize, to - at), link.address(), path, idAndFlags);
        }
        return true;
    }

    private boolean fits(int size) {
        return !blocked
                && lastSize == segmentSize
                && size <= segmentSize
                && count < maxSegments
                && end + size <= Link.MAX_BATCH_BYTES;
    }

    private int packetsIn(int bytes) {
        return (bytes + segmentSize - 1) / segmentSize;
    }

    /** A sender that gets no ACK, and so must be told what became of its packets. */
    interface SendListener {
        /** All that it has staged has left, or was refused for this reason. */
        void onSent(@Nullable String refusal);
    }
}
