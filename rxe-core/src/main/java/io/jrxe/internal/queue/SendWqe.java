package io.jrxe.internal.queue;

import io.jrxe.internal.memory.BufferChain;
import io.jrxe.internal.memory.Chunk;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.memory.Mr;
import io.jrxe.internal.memory.Pd;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.WorkOpcode;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A work queue entry: the copy of a send request that is on a send queue (Linux: {@code rxe_send_wqe}). */
public final class SendWqe extends SendOperation {
    private static final ByteBuffer NO_BYTES = ByteBuffer.allocate(0);

    private static final int DETACHED_CHUNK_BYTES = 1 << 30;

    public long length;
    public long firstPsn;
    public long endPsn;
    public CompletionStatus status = CompletionStatus.SUCCESS;
    public String cause = "";
    private ByteBuffer inlineBytes = NO_BYTES;

    public boolean hasFailed() {
        return status != CompletionStatus.SUCCESS;
    }

    /** Marks the request to end with this status once those before it have ended. The first failure stands. */
    public void fail(CompletionStatus newStatus, String newCause) {
        if (!hasFailed()) {
            status = newStatus;
            cause = newCause;
        }
    }

    public void copyOf(SendWr request) {
        id = request.id;
        opcode = request.opcode;
        signalled = request.signalled;
        solicited = request.solicited;
        fenced = request.fenced;
        hasImmediate = request.hasImmediate;
        hasInvalidate = request.hasInvalidate;
        immediateOrKey = request.immediateOrKey;
        remoteAddress = request.remoteAddress;
        rkey = request.rkey;
        operand = request.operand;
        compare = request.compare;
        feth = request.feth;
        binding = request.binding == null ? null : request.binding.assignKey();
        path = request.path;
        destinationQp = request.destinationQp;
        qKey = request.qKey;
        length = request.length();
        status = CompletionStatus.SUCCESS;
        inline = request.inline || request.unregistered != null;
        if (inline) {
            copyInline(request);
        } else {
            local.set(request.local);
        }
    }

    public void gather(long offset, ByteBuffer target, int targetOffset, int size) throws Fault {
        if (inline) {
            target.put(targetOffset, inlineBytes, (int) offset, size);
        } else {
            local.gather(offset, target, targetOffset, size);
        }
    }

    /**
     * Moves to memory of its own, so that the caller's is free although the request goes on. Returns the keyless region
     * of that memory, if it needs any.
     *
     * @throws OutOfMemoryError if there is none, in which case nothing has changed
     */
    public @Nullable Mr detach(Pd domain) throws Fault {
        if (inline || length == 0 || opcode == WorkOpcode.ATOMIC_WRITE) {
            return null;
        }
        List<Chunk> parts = new ArrayList<>();
        for (long offset = 0; offset < length; offset += DETACHED_CHUNK_BYTES) {
            ByteBuffer part = ByteBuffer.allocate((int) Math.min(DETACHED_CHUNK_BYTES, length - offset));
            if (isMessage()) {
                local.gather(offset, part, 0, part.capacity());
            }
            parts.add(new Chunk(part));
        }
        Mr copy = Mr.keyless(domain).lend(new BufferChain(parts));
        local.clear();
        local.add(copy, 0, length);
        return copy;
    }

    private void copyInline(SendWr request) {
        int size = (int) length;
        if (inlineBytes.capacity() < size) {
            inlineBytes = ByteBuffer.allocate(Integer.highestOneBit(size - 1 | 32) * 2);
        }
        try {
            if (request.unregistered != null) {
                BufferChain.readUnregistered(request.unregistered, inlineBytes, size);
            } else {
                request.local.gather(0, inlineBytes, 0, size);
            }
        } catch (Fault fault) {
            fail(CompletionStatus.LOCAL_PROTECTION_ERROR, fault.reason());
        }
    }
}
