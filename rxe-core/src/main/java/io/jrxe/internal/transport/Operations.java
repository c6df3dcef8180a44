package io.jrxe.internal.transport;

import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.memory.Grant;
import io.jrxe.internal.memory.Memory;
import io.jrxe.internal.memory.Rights;
import io.jrxe.internal.wire.Layout;
import io.jrxe.internal.wire.Operation;
import io.jrxe.internal.wire.Packet;
import org.jspecify.annotations.Nullable;

/** Checks and carries out the RC requests that have responses of their own: READ, the atomics and FLUSH. */
final class Operations {
    private final RcResponder responder;
    private final Responses responses;

    Operations(RcResponder responder) {
        this.responder = responder;
        responses = responder.responses;
    }

    /** Returns the PSN after the request's last. */
    long execute(Packet packet, long psn) throws Fault {
        Operation operation = packet.opcode().operation;
        if (packet.payloadLength() != (operation == Operation.ATOMIC_WRITE ? Long.BYTES : 0)) {
            throw new Fault(Fault.Kind.VIOLATION, operation + " came with " + packet.payloadLength() + " bytes");
        }
        responses.makeRoom();
        return switch (operation) {
            case READ -> read(packet, psn);
            case FLUSH -> flush(packet, psn);
            default -> atomic(packet, psn, operation);
        };
    }

    private long read(Packet packet, long psn) throws Fault {
        responder.requireQpRights(Rights.REMOTE_READ);
        long length = packet.dmaLength();
        if (length > Layout.MAX_MESSAGE) {
            throw new Fault(Fault.Kind.VIOLATION, "a READ of " + length + " bytes is longer than 2^31");
        }
        if (length > 0) {
            responder.grant(packet.key(), packet.address(), length, Rights.REMOTE_READ);
        }
        return responses.addRead(psn, packet.address(), packet.key(), length);
    }

    private long atomic(Packet packet, long psn, Operation operation) throws Fault {
        boolean write = operation == Operation.ATOMIC_WRITE;
        int rights = write ? Rights.REMOTE_WRITE : Rights.REMOTE_ATOMIC;
        responder.requireQpRights(rights);
        long address = packet.address();
        Grant grant = responder.grant(packet.key(), address, Long.BYTES, rights);
        if ((address & 7) != 0 || (write && packet.dmaLength() != Long.BYTES)) {
            throw new Fault(
                    Fault.Kind.VIOLATION, String.format("%s at %#x is not one aligned word", operation, address));
        }
        Memory memory = grant.region().memory();
        long offset = grant.offsetOf(address);
        long result = 0;
        if (write) {
            memory.writeWord(offset, packet.buffer(), packet.payloadOffset());
        } else if (operation == Operation.FETCH_ADD) {
            result = memory.fetchAndAdd(offset, packet.swapOrAdd());
        } else {
            result = memory.compareAndSwap(offset, packet.compare(), packet.swapOrAdd());
        }
        grant.region().stores.signal();
        return responses.addResult(psn, operation, result);
    }

    /** Every store is visible already, so only persistence takes work. Either kind fails if the memory is gone. */
    private long flush(Packet packet, long psn) throws Fault {
        int word = packet.flushWord();
        boolean persistent = (word & Layout.FLUSH_PERSISTENT) != 0;
        int rights = (persistent ? Rights.FLUSH_PERSISTENT : 0)
                | ((word & Layout.FLUSH_GLOBAL) != 0 ? Rights.FLUSH_GLOBAL : 0);
        if (rights == 0) {
            throw new Fault(Fault.Kind.INVALID_REQUEST, "a FLUSH asked for neither visibility nor persistence");
        }
        responder.requireQpRights(rights);
        boolean whole = (word & Layout.FLUSH_WHOLE_REGION) != 0;
        long address = whole ? responder.engine.keys.startOf(packet.key()) : packet.address();
        Grant grant = responder.grant(packet.key(), address, whole ? 0 : packet.dmaLength(), rights);
        long offset = grant.offsetOf(address);
        long length = whole ? grant.length() : packet.dmaLength();
        grant.region().memory().checkPresent(offset, length);
        long end = responses.addResult(psn, Operation.FLUSH, 0);
        if (persistent) {
            responder.setForcing(true);
            responses.holdLast();
            responder.engine.services.force(grant.region(), offset, length, failure -> forced(failure, psn));
        }
        return end;
    }

    private void forced(@Nullable Fault failure, long psn) {
        if (responder.isStopped()) {
            return;
        }
        responder.setForcing(false);
        responses.releaseLast(failure == null);
        if (failure != null) {
            responder.refuse(failure, psn);
        }
    }
}
