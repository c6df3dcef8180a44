package io.jrxe.internal.transport.qp;

import io.jrxe.internal.memory.AccessFlags;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.memory.KeyTable;
import io.jrxe.internal.memory.MemoryKey;
import io.jrxe.internal.transport.io.IoContext;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.Psn;
import io.jrxe.verbs.AsyncEvent;
import io.jrxe.verbs.CompletionStatus;

/** The side of a queue pair that serves the peer's requests. */
public abstract class Responder {
    public final Qp qp;
    public final IoContext io;
    public final CurrentRecvWqe recvWqe;
    public long ePsn;

    public Responder(Qp qp) {
        this.qp = qp;
        io = qp.io;
        recvWqe = new CurrentRecvWqe(qp);
    }

    public abstract void receive(Packet packet);

    /** Asks for a turn, if there is anything to send. */
    public void resume() {}

    /** Schedules an ACK for all that has arrived, with or without AckReq, since the QP may be about to end. */
    public void flushAck() {}

    public void onReceivePosted() {}

    public void onAttrChanged() {}

    public void stop() {}

    public void start(int psn) {
        ePsn = psn;
    }

    final int expectedPsn() {
        return Psn.onWire(ePsn);
    }

    public final void requireQpRights(int rights) throws Fault {
        if ((qp.attr.access & rights) != rights) {
            throw new Fault(Fault.Category.VIOLATION, "the queue pair does not grant " + AccessFlags.toSet(rights));
        }
    }

    /** See {@link KeyTable#lock}. */
    public final MemoryKey lockRkey(int key, long address, long length, int rights) throws Fault {
        return qp.keys.lock(qp, key, address, length, rights);
    }

    /** Moves the queue pair to ERR. */
    public final void fail(Fault fault, long psn) {
        String reason = "PSN " + Psn.onWire(psn) + ": " + fault.reason();
        switch (fault.category) {
            case INVALID_REQUEST, BIND ->
                qp.responderFailed(reason, CompletionStatus.REMOTE_INVALID_REQUEST, AsyncEvent.Type.QP_REQUEST_ERROR);
            case VIOLATION ->
                qp.responderFailed(reason, CompletionStatus.REMOTE_INVALID_REQUEST, AsyncEvent.Type.QP_ACCESS_ERROR);
            case ACCESS ->
                qp.responderFailed(reason, CompletionStatus.LOCAL_ACCESS_ERROR, AsyncEvent.Type.QP_ACCESS_ERROR);
            case TOO_LONG ->
                qp.responderFailed(reason, CompletionStatus.LOCAL_LENGTH_ERROR, AsyncEvent.Type.QP_REQUEST_ERROR);
            case LOCAL_MEMORY ->
                qp.responderFailed(reason, CompletionStatus.LOCAL_PROTECTION_ERROR, AsyncEvent.Type.QP_FATAL);
        }
    }
}
