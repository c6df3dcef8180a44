package io.jrxe.internal.transport.io;

import static java.util.Objects.requireNonNull;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.spi.PacketIo;
import io.jrxe.internal.spi.PacketTooLargeException;
import io.jrxe.internal.spi.UdpSocket;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.Flow;
import io.jrxe.internal.wire.Icrc;
import io.jrxe.internal.wire.IpHeader;
import io.jrxe.internal.wire.Opcode;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.PacketWriter;
import io.jrxe.internal.wire.Psn;
import io.jrxe.internal.wire.WirePacket;
import io.jrxe.verbs.Counter;
import java.io.IOException;
import java.net.PortUnreachableException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Stages packets and sends them in batches: one path, equal lengths, only the last shorter. Linux gives packet i of a
 * batch the IPv4 id i, so ICRCs are sealed when the batch leaves.
 *
 * <p>A packet joins the batch only at {@link #commit}, so one whose payload could not be copied never leaves.
 *
 * <p>A batch that finds the device's own socket full stays here, and nothing more is staged until it has left. But packets for a
 * dead neighbour can fill a socket for seconds, which must not hold up a flow. So a batch that finds a flow's socket full is lost,
 * as at any full queue, and on a device with flows one of RC or of MADs waits only briefly.
 */
public final class TxBatch {
    /** What a packet takes of a socket buffer beside its payload. */
    public static final int PACKET_COST = 512;
    /** A link of 1 Gbit/s sends two batches meanwhile. */
    private static final long BRIEF_WAIT_NS = 1_000_000;
    /** Stands for the sender of {@link FlowPackets}, whose loss nobody need hear of: some are meant to be too large. */
    private static final SendListener QUIET = refusal -> {};

    private final IoContext io;
    private final PacketIo socket;
    private final PacketWriter writer;
    private final Icrc icrc;
    private final ByteBuffer view;

    private AddressVector path;
    private @Nullable SendListener listener;
    private int maxSegments;
    private int segmentSize;
    private int lastSize;
    private int count;
    private int end;
    private int unsent;
    private int offered;
    private boolean blocked;
    private long blockedNs;
    private boolean hasData;
    /** Whether its sender repeats what is lost. */
    private boolean isRetried;

    private long stagedBytes;

    // The packets that are started and not committed.
    private int openCount;
    private int openSize;

    TxBatch(IoContext io, PacketIo socket) {
        this.io = io;
        this.socket = socket;
        writer = new PacketWriter(socket.sendBuffer());
        icrc = new Icrc(socket.sendBuffer());
        view = socket.sendBuffer().duplicate();
        path = AddressVector.to(socket.address());
    }

    /** Begins a packet and writes its BTH, or returns null if the socket is full. */
    public @Nullable PacketWriter start(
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
            maxSegments = socket.maxSegments(to.destination());
            hasData = false;
            isRetried = from == null || destinationQp == PacketLayout.GSI_QP;
        }
        hasData |= payloadLength > 0;
        writer.start(end, opcode, destinationQp, psn, payloadLength);
        openCount = 1;
        openSize = size;
        return writer;
    }

    /**
     * Follows the packet just started, which has only a BTH and no pad, with as many like it as the batch has room for.
     * They bear the next PSNs. Returns how many there are now, which is {@code wanted} at most.
     */
    public int extend(long wanted) {
        if (wanted > 1 && openSize == segmentSize) {
            openCount = (int)
                    Math.min(wanted, Math.min(maxSegments - count, (PacketIo.MAX_BATCH_BYTES - end) / segmentSize));
            writer.repeat(openCount - 1, segmentSize);
        }
        return openCount;
    }

    /** Adds the packets just started, now complete, to the batch. */
    public void commit() {
        count += openCount;
        end += openCount * openSize;
        lastSize = openSize;
        stagedBytes += (long) openCount * (openSize + TxBatch.PACKET_COST);
    }

    /** A view of these staged bytes, valid until the next call. */
    public ByteBuffer view(int offset, int length) {
        return view.limit(offset + length).position(offset);
    }

    /** Sets AckReq in the packet just started. */
    public void setAckReq() {
        writer.ackRequest();
    }

    /** Sends one of the {@link FlowPackets} now, by itself. */
    void sendFlowPacket(Flow flow, Opcode opcode, long token, byte[] payload) {
        int high = (int) (token >>> 24) & Psn.MASK;
        PacketWriter packet = start(AddressVector.on(flow), QUIET, opcode, high, token, payload.length);
        if (packet != null) {
            packet.buffer.put(packet.payloadOffset(), payload);
            commit();
            send();
        }
    }

    /** Whether a packet on this path could join the batch, if it is short enough. */
    boolean isOpenTo(AddressVector other) {
        return count > 0 && other.isSameAs(path);
    }

    /** Whether the batch has no room for another packet like the last. */
    public boolean isFull() {
        return !fits(lastSize);
    }

    public boolean isBlocked() {
        return blocked;
    }

    /** The bytes staged so far, with {@link #PACKET_COST} for each packet. */
    public long stagedBytes() {
        return stagedBytes;
    }

    /** Returns false if the socket is full. What the host refuses for any other reason is lost, and reported. */
    @DontInline
    public boolean send() {
        if (count == 0) {
            return true;
        }
        String refusal = null;
        while (unsent < end) {
            int stop = Math.min(end, unsent + socket.maxSegments(path.destination()) * segmentSize);
            try {
                if (!sealAndSend(unsent, stop) && waitsForRoom()) {
                    return false;
                }
            } catch (IOException | RuntimeException | Error e) {
                if (packetsIn(stop - unsent, segmentSize) > socket.maxSegments(path.destination())) {
                    continue; // the link has learnt that it takes only smaller batches
                }
                refusal = e instanceof IOException ? String.valueOf(e.getMessage()) : e.toString();
                onRefused(e, stop, refusal);
            }
            unsent = stop;
        }
        blocked = false;
        count = 0;
        end = 0;
        unsent = 0;
        offered = 0;
        if (listener != null) {
            listener.onSent(refusal);
        }
        return true;
    }

    private boolean waitsForRoom() {
        io.counters.increment(Counter.SEND_BUFFER_FULL);
        blockedNs = blocked ? blockedNs : io.now();
        blocked = path.flow() == null && (!isRetried || !io.flows.hasFlows() || io.now() - blockedNs < BRIEF_WAIT_NS);
        return blocked;
    }

    private boolean sealAndSend(int from, int to) throws IOException {
        int packets = icrc.sealBatch(from, to, segmentSize, path.icrcSource(io.address), path.icrcDestination());
        return (io.faults != null && offerToFaults(io.faults, from, to))
                || sendSealed(from, to, segmentSize, packets, path);
    }

    /** Once only, since a rule may count, and a full socket brings the same packets here again. */
    private boolean offerToFaults(FaultInjector faults, int from, int to) throws IOException {
        if (from < offered) {
            return false;
        }
        offered = to;
        return faults.takesBatch(socket.sendBuffer(), from, to, segmentSize, path);
    }

    /** Sends it from a free place in the staging buffer. At a full socket it is lost. */
    void sendAlone(WirePacket packet, int offset) throws IOException {
        int length = packet.bytes().length;
        socket.sendBuffer().put(offset, packet.bytes());
        if (!sendSealed(offset, offset + length, length, 1, packet.path())) {
            io.counters.increment(Counter.SEND_BUFFER_FULL);
        }
    }

    /** Sends a batch that the first lane has sealed, counted and captured. Nothing may be staged. */
    public void sendForFirstLane(byte[] batch, int size, AddressVector way) {
        socket.sendBuffer().put(0, batch);
        try {
            sendOnFlow(requireNonNull(way.flow()), 0, batch.length, size, way);
        } catch (IOException e) {
            io.dropLog.refused(way.destination(), packetsIn(batch.length, size), String.valueOf(e.getMessage()));
        }
    }

    private boolean sendSealed(int from, int to, int size, int packets, AddressVector way) throws IOException {
        Flow flow = way.flow();
        if (!(flow == null ? socket.send(from, to - from, size, way) : sendOnFlow(flow, from, to - from, size, way))) {
            return false;
        }
        io.counters.increment(Counter.SEND_CALLS);
        io.counters.add(Counter.SENT_PKTS, packets);
        io.counters.add(Counter.SENT_BYTES, to - from);
        for (int id = 0, at = from; at < to && io.isCapturing(); id++, at += size) {
            io.capture(
                    socket.sendBuffer(),
                    at,
                    Math.min(size, to - at),
                    way.source(io.address),
                    way,
                    IpHeader.idAndFlags(id));
        }
        return true;
    }

    /** A flow that has closed has nobody to send to. */
    private boolean sendOnFlow(Flow flow, int offset, int length, int size, AddressVector way) throws IOException {
        FlowState state = io.flows.find(flow.local, flow.remote);
        if (state != null && count > 0 && hasData && listener == null) {
            state.onData();
        }
        if (state == null || state.socket == null) {
            UdpSocket shared = io.flows.sharedSocket(flow);
            return shared == null || shared.send(offset, length, size, way);
        }
        // A connected socket fails a send with what ICMP has said of an earlier one.
        for (boolean retried = false; ; retried = true) {
            try {
                return state.socket.send(offset, length, size, way);
            } catch (PortUnreachableException e) {
                state.onRefusal();
                if (retried) {
                    return true;
                }
            } catch (IOException e) {
                if (retried || length > size * socket.maxSegments(flow.remote)) {
                    throw e;
                }
            }
        }
    }

    private void onRefused(Throwable failure, int stop, String why) {
        if (listener == QUIET) {
            return;
        }
        io.dropLog.refused(path.destination(), packetsIn(stop - unsent, segmentSize), why);
        if (failure instanceof PacketTooLargeException large && large.exceedsRoute && listener == null) {
            AddressVector narrow = path;
            Packet first = new Packet(socket.sendBuffer());
            first.wrap(unsent, Math.min(segmentSize, stop - unsent));
            int destinationQp = first.destinationQp();
            io.after(0, () -> io.queuePairs.onTooLarge(narrow, destinationQp, why));
        }
    }

    private boolean fits(int size) {
        return !blocked
                && lastSize == segmentSize
                && size <= segmentSize
                && count < maxSegments
                && end + size <= PacketIo.MAX_BATCH_BYTES;
    }

    private static int packetsIn(int bytes, int size) {
        return (bytes + size - 1) / size;
    }

    /** A sender that gets no ACK, and so must be told what became of its packets. */
    public interface SendListener {
        /** All that it has staged has left, or was refused for this reason. */
        void onSent(@Nullable String refusal);
    }
}
