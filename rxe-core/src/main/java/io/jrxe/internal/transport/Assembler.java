package io.jrxe.internal.transport;

import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.memory.Grant;
import io.jrxe.internal.memory.Region;
import io.jrxe.internal.memory.Rights;
import io.jrxe.internal.wire.Layout;
import io.jrxe.internal.wire.Opcode;
import io.jrxe.internal.wire.Operation;
import io.jrxe.internal.wire.Packet;
import io.jrxe.verbs.WorkOpcode;
import org.jspecify.annotations.Nullable;

/** Puts the packets of SENDs and WRITEs, given in order, into memory. RC and UC share it. */
final class Assembler {
    private final Responder responder;
    private final Receives receives;
    private final Qp qp;

    /** The operation of the message that has begun and not ended. */
    private @Nullable Operation current;

    private long placed;

    // The RETH of the current WRITE.
    private long address;
    private int key;
    private long length;

    Assembler(Responder responder) {
        this.responder = responder;
        receives = responder.receives;
        qp = responder.qp;
    }

    boolean isInMessage() {
        return current != null;
    }

    void abandon() {
        current = null;
    }

    void checkOrder(Opcode opcode) throws Fault {
        if (opcode.first ? current != null : current != opcode.operation) {
            throw new Fault(
                    Fault.Kind.INVALID_REQUEST,
                    opcode + " came " + (current == null ? "with no message begun" : "in the middle of a " + current));
        }
    }

    /**
     * Returns false, having changed nothing, if the packet needs a receive and none is posted. A middle packet may bring
     * {@linkplain Dispatcher#nextInRun others} with it, and then ends up pointing at the last.
     */
    boolean accept(Packet packet) throws Fault {
        Opcode opcode = packet.opcode();
        int size = packet.payloadLength();
        if (opcode.last ? (size > qp.mtu || (size == 0 && !opcode.first)) : size != qp.mtu) {
            throw new Fault(Fault.Kind.VIOLATION, opcode + " has " + size + " bytes, but the path MTU is " + qp.mtu);
        }
        boolean send = opcode.operation == Operation.SEND;
        if (!send && opcode.first) {
            responder.requireQpRights(Rights.REMOTE_WRITE);
        }
        if ((send || opcode.hasImmediate()) && !receives.take()) {
            return false;
        }
        if (opcode.first) {
            placed = 0;
        }
        if (send) {
            placeSend(packet, size);
        } else {
            placeWrite(packet, size);
        }
        placed += size;
        current = opcode.last ? null : opcode.operation;
        if (opcode.last && (send || opcode.hasImmediate())) {
            receives.publish(
                    receives.complete(packet, send ? WorkOpcode.RECEIVE : WorkOpcode.RECEIVE_WRITE_IMMEDIATE, placed));
            qp.engine.delivered(null);
        }
        return true;
    }

    private void placeSend(Packet packet, int size) throws Fault {
        receives.checkRoom(placed + size);
        receives.place(placed, packet.buffer(), packet.payloadOffset(), size);
        while (packet.opcode().isMiddle() && receives.hasRoom(placed + 2L * size) && qp.engine.dispatcher.nextInRun()) {
            placed += size;
            receives.place(placed, packet.buffer(), packet.payloadOffset(), size);
        }
        if (packet.opcode().hasInvalidate()) {
            qp.engine.keys.invalidate(qp, qp.config.domain(), packet.keyToInvalidate());
        }
    }

    private void placeWrite(Packet packet, int size) throws Fault {
        Opcode opcode = packet.opcode();
        if (opcode.first) {
            address = packet.address();
            key = packet.key();
            length = packet.dmaLength();
        }
        long left = length - placed;
        if (length > Layout.MAX_MESSAGE || (opcode.last ? size != left : size >= left)) {
            throw new Fault(
                    Fault.Kind.VIOLATION,
                    opcode + " has " + size + " bytes at offset " + placed + " of a WRITE of " + length);
        }
        if (length == 0) {
            return; // its key and address mean nothing
        }
        // Checked for each datagram at least, so that closing the region stops the transfer.
        Grant grant = responder.grant(key, address + placed, left, Rights.REMOTE_WRITE);
        Region region = grant.region();
        long offset = grant.offsetOf(address + placed);
        if (opcode.last) {
            region.memory().writeLastByteLast(offset, packet.buffer(), packet.payloadOffset(), size);
            region.stores.signal();
            qp.engine.delivered(region.stores);
            return;
        }
        region.memory().write(offset, packet.buffer(), packet.payloadOffset(), size);
        while (opcode.isMiddle() && placed + 2L * size < length && qp.engine.dispatcher.nextInRun()) {
            placed += size;
            offset += size;
            region.memory().write(offset, packet.buffer(), packet.payloadOffset(), size);
        }
    }
}
