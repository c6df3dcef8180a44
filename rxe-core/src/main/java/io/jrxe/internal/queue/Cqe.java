package io.jrxe.internal.queue;

import io.jrxe.internal.wire.Flow;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.WorkOpcode;
import org.jspecify.annotations.Nullable;

/** A completion queue entry (CQE). */
public final class Cqe {
    public long id;
    public CompletionStatus status = CompletionStatus.SUCCESS;
    public WorkOpcode opcode = WorkOpcode.SEND;
    public int qpNumber;
    public long length;
    public String cause = "";

    // Of a receive.
    public boolean solicited;
    public boolean hasImmediate;
    public boolean hasInvalidatedKey;
    public int immediateOrKey;

    // Of a datagram.
    public @Nullable UdpAddress source;
    public @Nullable Flow flow;
    public int sourceQp;
    public boolean answerToSourcePort;

    /** Copies what tells of a message on a connection. */
    public void set(Cqe other) {
        succeed(other.id, other.opcode, other.qpNumber, other.length);
        hasImmediate = other.hasImmediate;
        hasInvalidatedKey = other.hasInvalidatedKey;
        immediateOrKey = other.immediateOrKey;
    }

    void succeed(long id, WorkOpcode opcode, int qpNumber, long length) {
        this.id = id;
        this.opcode = opcode;
        this.qpNumber = qpNumber;
        this.length = length;
        status = CompletionStatus.SUCCESS;
        cause = "";
        solicited = false;
        hasImmediate = false;
        hasInvalidatedKey = false;
        immediateOrKey = 0;
        source = null;
        sourceQp = 0;
    }
}
