package io.jrxe.internal.transport;

import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.queue.SendWork;
import io.jrxe.internal.wire.Layout;
import io.jrxe.internal.wire.Opcode;
import io.jrxe.internal.wire.PacketWriter;
import io.jrxe.internal.wire.Path;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.WorkOpcode;
import java.nio.ByteOrder;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Turns a request and a PSN into a packet in the outbox. A packet depends on nothing else, so a resend can begin
 * anywhere. Each method returns how many PSNs it has staged: none if the socket is full, or if it had to mark the
 * request as failed.
 */
final class RequestPackets {
    private RequestPackets() {}

    /** How many bytes of the request these PSNs carry or fetch. */
    static long bytesOf(SendWork work, long psn, long endPsn, int mtu) {
        return Math.min(work.length - (psn - work.firstPsn) * mtu, (endPsn - psn) * mtu);
    }

    /** One packet of a SEND or a WRITE, or a run of its middle ones: {@code most} at most, and all in one batch. */
    static int message(Qp qp, SendWork work, long psn, long most, Outbox.@Nullable Receipt receipt) {
        boolean first = psn == work.firstPsn;
        boolean last = psn + 1 == work.endPsn;
        boolean datagram = qp.service == Opcode.UD;
        boolean send = work.opcode == WorkOpcode.SEND;
        Opcode opcode = send
                ? Opcode.send(qp.service, first, last, work.hasImmediate, work.hasInvalidate)
                : Opcode.write(qp.service, first, last, work.hasImmediate);
        int size = (int) bytesOf(work, psn, psn + 1, qp.mtu);
        Path path = datagram ? Objects.requireNonNull(work.path) : qp.path();
        int destinationQp = datagram ? work.destinationQp : qp.settings.destinationQp;
        PacketWriter packet = qp.engine.outbox.start(path, receipt, opcode, destinationQp, psn, size);
        if (packet == null) {
            return 0;
        }
        if (datagram) {
            int qKey = work.qKey < 0 ? qp.settings.qKey : work.qKey; // the top bit asks for the queue pair's own
            packet.deth(qKey, qp.number, qp.engine.address.port() != Layout.ROCE_PORT);
        }
        if (opcode.hasReth()) {
            packet.reth(work.remoteAddress, work.key, work.length);
        }
        if (opcode.hasImmediate()) {
            packet.immediate(work.immediateOrKey);
        } else if (opcode.hasInvalidate()) {
            packet.keyToInvalidate(work.immediateOrKey);
        }
        if (work.solicited && last && (send || work.hasImmediate)) {
            packet.solicited();
        }
        int at = packet.payloadOffset();
        int count =
                opcode.isMiddle() && !work.inline ? qp.engine.outbox.extend(Math.min(most, work.endPsn - 1 - psn)) : 1;
        try {
            long offset = (psn - work.firstPsn) * qp.mtu;
            if (count == 1) {
                work.gather(offset, packet.buffer(), at, size);
            } else {
                work.local.gatherRun(offset, packet.buffer(), at, size, count, Layout.packetLength(opcode, size));
            }
            qp.engine.outbox.commit();
            return count;
        } catch (Fault fault) {
            work.fail(CompletionStatus.LOCAL_PROTECTION_ERROR, fault.reason());
            return 0;
        }
    }

    /** A request that has responses of its own; for a READ, those up to {@code endPsn}. */
    static long answered(Qp qp, SendWork work, long psn, long endPsn) {
        Opcode opcode = switch (work.opcode) {
            case READ -> Opcode.READ;
            case COMPARE_AND_SWAP -> Opcode.COMPARE_SWAP;
            case FETCH_AND_ADD -> Opcode.FETCH_ADD;
            case ATOMIC_WRITE -> Opcode.ATOMIC_WRITE;
            default -> Opcode.FLUSH;
        };
        int size = work.opcode == WorkOpcode.ATOMIC_WRITE ? Long.BYTES : 0;
        PacketWriter packet = qp.engine.outbox.start(qp.path(), null, opcode, qp.settings.destinationQp, psn, size);
        if (packet == null) {
            return 0;
        }
        switch (work.opcode) {
            case READ ->
                packet.reth(
                        work.remoteAddress + (psn - work.firstPsn) * qp.mtu,
                        work.key,
                        bytesOf(work, psn, endPsn, qp.mtu));
            case COMPARE_AND_SWAP, FETCH_AND_ADD ->
                packet.atomicEth(work.remoteAddress, work.key, work.operand, work.compare);
            case ATOMIC_WRITE ->
                packet.reth(work.remoteAddress, work.key, size)
                        .buffer()
                        .putLong(packet.payloadOffset(), inHostOrder(work.operand));
            default -> packet.flushWord(work.flushWord).reth(work.remoteAddress, work.key, work.operand);
        }
        qp.engine.outbox.commit();
        return endPsn - psn;
    }

    /** The value that a big-endian buffer stores as this host would store {@code value}. */
    static long inHostOrder(long value) {
        return ByteOrder.nativeOrder().equals(ByteOrder.BIG_ENDIAN) ? value : Long.reverseBytes(value);
    }
}
