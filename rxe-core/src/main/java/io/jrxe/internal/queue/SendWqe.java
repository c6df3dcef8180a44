package io.jrxe.internal.queue;

import io.jrxe.internal.memory.Binding;
import io.jrxe.internal.memory.BufferChain;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.memory.SgList;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.WorkOpcode;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A send work request: as the user describes it, and as a copy on a send queue. */
public final class SendWqe {
    private static final ByteBuffer NO_BYTES = ByteBuffer.allocate(0);

    public final SgList local = new SgList();
    public long id;
    public WorkOpcode opcode = WorkOpcode.SEND;
    public boolean signalled = true;
    public boolean solicited;
    public boolean fenced;
    public boolean inline;
    public boolean hasImmediate;
    public boolean hasInvalidate;
    public int immediateOrKey;

    public long remoteAddress;
    public int rkey;

    /** What an atomic swaps in or adds, what an ATOMIC WRITE stores, or how many bytes a FLUSH covers. */
    public long operand;

    public long compare;
    public int feth;
    public @Nullable Binding binding;

    // The destination of a datagram.
    public @Nullable AddressVector path;
    public int destinationQp;
    public int qKey;

    // Of a description only.
    public @Nullable ByteBuffer unregistered;
    public long remoteLength = Long.MAX_VALUE;

    // Of a queued copy only.
    public long length;
    public long firstPsn;
    public long endPsn;
    public CompletionStatus status = CompletionStatus.SUCCESS;
    public String cause = "";
    private ByteBuffer inlineBytes = NO_BYTES;

    /** Whether it runs on this device and sends nothing. */
    public boolean isLocal() {
        return opcode == WorkOpcode.BIND_WINDOW
                || opcode == WorkOpcode.INVALIDATE
                || opcode == WorkOpcode.FAST_REGISTER;
    }

    /** Whether it is a run of packets with a payload, which any acknowledgement completes. */
    public boolean isMessage() {
        return opcode == WorkOpcode.SEND || opcode == WorkOpcode.WRITE;
    }

    public boolean isAtomic() {
        return opcode == WorkOpcode.COMPARE_AND_SWAP || opcode == WorkOpcode.FETCH_AND_ADD;
    }

    public boolean hasFailed() {
        return status != CompletionStatus.SUCCESS;
    }

    /** The bytes that a description moves. */
    public long describedLength() {
        if (isMessage() || opcode == WorkOpcode.READ) {
            return unregistered != null ? unregistered.remaining() : local.length();
        }
        return isAtomic() || opcode == WorkOpcode.ATOMIC_WRITE ? Long.BYTES : 0;
    }

    /** Marks the request to end with this status once those before it have ended. The first failure stands. */
    public void fail(CompletionStatus newStatus, String newCause) {
        if (!hasFailed()) {
            status = newStatus;
            cause = newCause;
        }
    }

    public void copyOf(SendWqe request) {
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
        length = request.describedLength();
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

    private void copyInline(SendWqe request) {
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
