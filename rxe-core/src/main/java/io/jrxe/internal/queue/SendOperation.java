package io.jrxe.internal.queue;

import io.jrxe.internal.memory.Binding;
import io.jrxe.internal.memory.SgList;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.verbs.WorkOpcode;
import org.jspecify.annotations.Nullable;

/** What a send request is to do: the part that a {@link SendWr} and its {@link SendWqe} have in common. */
public abstract sealed class SendOperation permits SendWr, SendWqe {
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
}
