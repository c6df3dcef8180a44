package io.jrxe.internal.transport.qp;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.queue.SendWqe;
import io.jrxe.internal.transport.io.TxBatch;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.Opcode;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.PacketWriter;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.WorkOpcode;
import java.nio.ByteOrder;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Builds the packet for a WQE and a PSN in the {@code TxBatch}. It depends on nothing else, so a resend can begin
 * anywhere. Each method returns how many PSNs it has staged: none if the socket is full, or if it had to mark the WQE
 * as failed.
 */
public final class RequestPackets {
    private RequestPackets() {}

    /** How many bytes of the request these PSNs carry or fetch. */
    public static long bytesOf(SendWqe wqe, long psn, long endPsn, int mtu) {
        return Math.min(wqe.length - (psn - wqe.firstPsn) * mtu, (endPsn - psn) * mtu);
    }

    /** One packet of a SEND or a WRITE, or a run of its middle ones: {@code most} at most, and all in one batch. */
    @DontInline
    public static int message(Qp qp, SendWqe wqe, long psn, long most, TxBatch.@Nullable SendListener listener) {
        boolean first = psn == wqe.firstPsn;
        boolean last = psn + 1 == wqe.endPsn;
        boolean datagram = qp.service == Opcode.UD;
        boolean send = wqe.opcode == WorkOpcode.SEND;
        Opcode opcode = send
                ? Opcode.send(qp.service, first, last, wqe.hasImmediate, wqe.hasInvalidate)
                : Opcode.write(qp.service, first, last, wqe.hasImmediate);
        int size = (int) bytesOf(wqe, psn, psn + 1, qp.mtu);
        AddressVector path = datagram ? Objects.requireNonNull(wqe.path) : qp.path();
        int destinationQp = datagram ? wqe.destinationQp : qp.attr.destinationQp;
        PacketWriter packet = qp.io.txBatch.start(path, listener, opcode, destinationQp, psn, size);
        if (packet == null) {
            return 0;
        }
        if (datagram) {
            int qKey = wqe.qKey < 0 ? qp.attr.qKey : wqe.qKey; // the top bit asks for the queue pair's own
            packet.deth(qKey, qp.number, path.source(qp.io.address).port() != PacketLayout.ROCE_PORT);
        }
        if (opcode.hasReth()) {
            packet.reth(wqe.remoteAddress, wqe.rkey, wqe.length);
        }
        if (opcode.hasImmediate()) {
            packet.immediate(wqe.immediateOrKey);
        } else if (opcode.hasInvalidate()) {
            packet.keyToInvalidate(wqe.immediateOrKey);
        }
        if (wqe.solicited && last && (send || wqe.hasImmediate)) {
            packet.solicited();
        }
        int at = packet.payloadOffset();
        int count = opcode.isMiddle() && !wqe.inline ? qp.io.txBatch.extend(Math.min(most, wqe.endPsn - 1 - psn)) : 1;
        try {
            long offset = (psn - wqe.firstPsn) * qp.mtu;
            if (count == 1) {
                wqe.gather(offset, packet.buffer, at, size);
            } else {
                wqe.local.gatherRun(offset, packet.buffer, at, size, count, PacketLayout.packetLength(opcode, size));
            }
            qp.io.txBatch.commit();
            return count;
        } catch (Fault fault) {
            wqe.fail(CompletionStatus.LOCAL_PROTECTION_ERROR, fault.reason());
            return 0;
        }
    }

    /** A request that has responses of its own; for a READ, those up to {@code endPsn}. */
    public static long rdAtomic(Qp qp, SendWqe wqe, long psn, long endPsn) {
        Opcode opcode = switch (wqe.opcode) {
            case READ -> Opcode.READ;
            case COMPARE_AND_SWAP -> Opcode.COMPARE_SWAP;
            case FETCH_AND_ADD -> Opcode.FETCH_ADD;
            case ATOMIC_WRITE -> Opcode.ATOMIC_WRITE;
            default -> Opcode.FLUSH;
        };
        int size = wqe.opcode == WorkOpcode.ATOMIC_WRITE ? Long.BYTES : 0;
        PacketWriter packet = qp.io.txBatch.start(qp.path(), null, opcode, qp.attr.destinationQp, psn, size);
        if (packet == null) {
            return 0;
        }
        switch (wqe.opcode) {
            case READ -> readRange(packet, wqe, psn, endPsn, qp.mtu);
            case COMPARE_AND_SWAP, FETCH_AND_ADD ->
                packet.atomicEth(wqe.remoteAddress, wqe.rkey, wqe.operand, wqe.compare);
            case ATOMIC_WRITE ->
                packet.reth(wqe.remoteAddress, wqe.rkey, size)
                        .buffer
                        .putLong(packet.payloadOffset(), inHostOrder(wqe.operand));
            default -> packet.feth(wqe.feth).reth(wqe.remoteAddress, wqe.rkey, wqe.operand);
        }
        qp.io.txBatch.commit();
        return endPsn - psn;
    }

    /** Writes the RETH that asks for these responses. */
    public static void readRange(PacketWriter packet, SendWqe read, long psn, long endPsn, int mtu) {
        packet.reth(read.remoteAddress + (psn - read.firstPsn) * mtu, read.rkey, bytesOf(read, psn, endPsn, mtu));
    }

    /** The value that a big-endian buffer stores as this host would store {@code value}. */
    public static long inHostOrder(long value) {
        return ByteOrder.nativeOrder().equals(ByteOrder.BIG_ENDIAN) ? value : Long.reverseBytes(value);
    }
}
