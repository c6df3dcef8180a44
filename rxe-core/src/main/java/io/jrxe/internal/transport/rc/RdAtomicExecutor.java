package io.jrxe.internal.transport.rc;

import io.jrxe.internal.memory.AccessFlags;
import io.jrxe.internal.memory.BufferChain;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.memory.MemoryKey;
import io.jrxe.internal.wire.Operation;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.PacketLayout;

/** Checks and executes the RC requests that have responses of their own: READ, the atomics and FLUSH. */
final class RdAtomicExecutor {
    private final RcResponder responder;
    private final ResponderResources resources;

    RdAtomicExecutor(RcResponder responder) {
        this.responder = responder;
        resources = responder.resources;
    }

    /** Returns the PSN after the request's last. */
    long execute(Packet packet, long psn) throws Fault {
        Operation operation = packet.opcode().operation;
        if (packet.payloadLength() != (operation == Operation.ATOMIC_WRITE ? Long.BYTES : 0)) {
            throw new Fault(Fault.Category.VIOLATION, operation + " came with " + packet.payloadLength() + " bytes");
        }
        resources.makeRoom();
        return switch (operation) {
            case READ -> read(packet, psn);
            case FLUSH -> flush(packet, psn);
            default -> atomic(packet, psn, operation);
        };
    }

    private long read(Packet packet, long psn) throws Fault {
        responder.requireQpRights(AccessFlags.REMOTE_READ);
        long length = packet.dmaLength();
        if (length > PacketLayout.MAX_MESSAGE) {
            throw new Fault(Fault.Category.VIOLATION, "a READ of " + length + " bytes is longer than 2^31");
        }
        if (length > 0) {
            responder
                    .lockRkey(packet.rkey(), packet.address(), length, AccessFlags.REMOTE_READ)
                    .unlock();
        }
        return resources.addRead(psn, packet.address(), packet.rkey(), length);
    }

    private long atomic(Packet packet, long psn, Operation operation) throws Fault {
        int rights = operation == Operation.ATOMIC_WRITE ? AccessFlags.REMOTE_WRITE : AccessFlags.REMOTE_ATOMIC;
        responder.requireQpRights(rights);
        MemoryKey memoryKey = responder.lockRkey(packet.rkey(), packet.address(), Long.BYTES, rights);
        try {
            return resources.addResult(psn, operation, apply(packet, operation, memoryKey));
        } finally {
            memoryKey.unlock();
        }
    }

    private long apply(Packet packet, Operation operation, MemoryKey memoryKey) throws Fault {
        boolean write = operation == Operation.ATOMIC_WRITE;
        long address = packet.address();
        if ((address & 7) != 0 || (write && packet.dmaLength() != Long.BYTES)) {
            throw new Fault(
                    Fault.Category.VIOLATION, String.format("%s at %#x is not one aligned word", operation, address));
        }
        BufferChain memory = memoryKey.region().memory();
        long offset = memoryKey.offsetOf(address);
        long result = 0;
        if (write) {
            memory.writeWord(offset, packet.buffer, packet.payloadOffset());
        } else if (operation == Operation.FETCH_ADD) {
            result = memory.fetchAndAdd(offset, packet.swapOrAdd());
        } else {
            result = memory.compareAndSwap(offset, packet.compare(), packet.swapOrAdd());
        }
        memoryKey.region().onStore(responder.io.laneNumber);
        return result;
    }

    /** Every store is visible already, so only persistence takes work. Either kind fails if the memory is gone. */
    private long flush(Packet packet, long psn) throws Fault {
        int word = packet.feth();
        boolean persistent = (word & PacketLayout.FLUSH_PERSISTENT) != 0;
        int rights = (persistent ? AccessFlags.FLUSH_PERSISTENT : 0)
                | ((word & PacketLayout.FLUSH_GLOBAL) != 0 ? AccessFlags.FLUSH_GLOBAL : 0);
        if (rights == 0) {
            throw new Fault(Fault.Category.INVALID_REQUEST, "a FLUSH asked for neither visibility nor persistence");
        }
        responder.requireQpRights(rights);
        boolean whole = (word & PacketLayout.FLUSH_WHOLE_REGION) != 0;
        long address = whole ? responder.qp.keys.startOf(packet.rkey()) : packet.address();
        MemoryKey memoryKey = responder.lockRkey(packet.rkey(), address, whole ? 0 : packet.dmaLength(), rights);
        try {
            long offset = memoryKey.offsetOf(address);
            long length = whole ? memoryKey.length : packet.dmaLength();
            memoryKey.region().memory().checkPresent(offset, length);
            long end = resources.addResult(psn, Operation.FLUSH, 0);
            if (persistent) {
                responder.beginForcing();
                responder.io.host.force(
                        memoryKey.region(), offset, length, failure -> responder.onForced(failure, psn));
            }
            return end;
        } finally {
            memoryKey.unlock();
        }
    }
}
