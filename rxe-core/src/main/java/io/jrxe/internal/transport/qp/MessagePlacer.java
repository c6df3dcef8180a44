package io.jrxe.internal.transport.qp;

import io.jrxe.internal.memory.AccessFlags;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.memory.MemoryKey;
import io.jrxe.internal.memory.Mr;
import io.jrxe.internal.wire.Opcode;
import io.jrxe.internal.wire.Operation;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.verbs.WorkOpcode;
import org.jspecify.annotations.Nullable;

/** Places the payload of SENDs and WRITEs, given in order, into memory. RC and UC share it. */
public final class MessagePlacer {
    private final Responder responder;
    private final CurrentRecvWqe recvWqe;
    private final Qp qp;

    /** The operation of the message that has begun and not ended. */
    private @Nullable Operation current;

    private long placed;

    // The RETH of the current WRITE.
    private long address;
    private int rkey;
    private long length;

    public MessagePlacer(Responder responder) {
        this.responder = responder;
        recvWqe = responder.recvWqe;
        qp = responder.qp;
    }

    public boolean isInMessage() {
        return current != null;
    }

    public void abandon() {
        current = null;
    }

    public void checkOrder(Opcode opcode) throws Fault {
        if (opcode.first ? current != null : current != opcode.operation) {
            throw new Fault(
                    Fault.Category.INVALID_REQUEST,
                    opcode + " came " + (current == null ? "with no message begun" : "in the middle of a " + current));
        }
    }

    /**
     * Returns false, having changed nothing, if the packet needs a receive or memory, and there is none. A middle packet may bring
     * {@linkplain RxDemux#nextInRun others} with it, and then ends up pointing at the last.
     */
    public boolean accept(Packet packet) throws Fault {
        Opcode opcode = packet.opcode();
        int size = packet.payloadLength();
        if (opcode.last ? (size > qp.mtu || (size == 0 && !opcode.first)) : size != qp.mtu) {
            throw new Fault(
                    Fault.Category.VIOLATION, opcode + " has " + size + " bytes, but the path MTU is " + qp.mtu);
        }
        boolean send = opcode.operation == Operation.SEND;
        if (!send && opcode.first) {
            responder.requireQpRights(AccessFlags.REMOTE_WRITE);
        }
        if ((send || opcode.hasImmediate()) && !recvWqe.take()) {
            return false;
        }
        if (opcode.first) {
            placed = 0;
        }
        if (send && !recvWqe.makeRoom(placed + size)) {
            return false;
        }
        if (send) {
            placeSend(packet, size);
        } else {
            placeWrite(packet, size);
        }
        placed += size;
        current = opcode.last ? null : opcode.operation;
        if (opcode.last && (send || opcode.hasImmediate())) {
            recvWqe.publish(
                    recvWqe.complete(packet, send ? WorkOpcode.RECEIVE : WorkOpcode.RECEIVE_WRITE_IMMEDIATE, placed));
        }
        return true;
    }

    private void placeSend(Packet packet, int size) throws Fault {

        int at = packet.payloadOffset();
        int stride = packet.length();
        int count = 1;
        while (packet.opcode().isMiddle()
                && recvWqe.hasRoom(placed + (count + 1L) * size)
                && qp.io.rxDemux.nextInRun(packet)) {
            count++;
        }
        recvWqe.placeRun(placed, packet.buffer, at, size, count, stride);
        placed += (count - 1L) * size;
        if (packet.opcode().hasInvalidate()) {
            qp.keys.invalidate(qp, packet.keyToInvalidate(), true);
        }
    }

    private void placeWrite(Packet packet, int size) throws Fault {
        Opcode opcode = packet.opcode();
        if (opcode.first) {
            address = packet.address();
            rkey = packet.rkey();
            length = packet.dmaLength();
        }
        long left = length - placed;
        if (length > PacketLayout.MAX_MESSAGE || (opcode.last ? size != left : size >= left)) {
            throw new Fault(
                    Fault.Category.VIOLATION,
                    opcode + " has " + size + " bytes at offset " + placed + " of a WRITE of " + length);
        }
        if (length == 0) {
            return; // its key and address mean nothing
        }
        // The rkey is checked for each datagram at least, so that closing the region stops the transfer.
        MemoryKey memoryKey = responder.lockRkey(rkey, address + placed, left, AccessFlags.REMOTE_WRITE);
        try {
            store(packet, size, memoryKey.region(), memoryKey.offsetOf(address + placed));
        } finally {
            memoryKey.unlock();
        }
    }

    private void store(Packet packet, int size, Mr region, long offset) throws Fault {
        Opcode opcode = packet.opcode();
        if (opcode.last) {
            region.memory().writeLastByteLast(offset, packet.buffer, packet.payloadOffset(), size);
            region.onStore(qp.io.laneNumber);
            return;
        }
        int at = packet.payloadOffset();
        int stride = packet.length();
        int count = 1;
        while (opcode.isMiddle() && placed + (count + 1L) * size < length && qp.io.rxDemux.nextInRun(packet)) {
            count++;
        }
        region.memory().writeRun(offset, packet.buffer, at, size, count, stride);
        placed += (count - 1L) * size;
    }
}
