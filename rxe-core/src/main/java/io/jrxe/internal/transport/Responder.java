package io.jrxe.internal.transport;

import io.jrxe.internal.memory.AccessFlags;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.memory.MemoryKey;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.Psn;
import io.jrxe.verbs.AsyncEvent;
import io.jrxe.verbs.CompletionStatus;

/** The side of a queue pair that serves the peer's requests. */
abstract sealed class Responder permits RcResponder, UcResponder, UdResponder {
    final Qp qp;
    final Engine engine;
    final CurrentRecvWqe recvWqe;
    long expectedSequence;

    Responder(Qp qp) {
        this.qp = qp;
        engine = qp.engine;
        recvWqe = new CurrentRecvWqe(qp);
    }

    static Responder of(Qp qp) {
        return switch (qp.initAttr.type()) {
            case RC -> new RcResponder(qp);
            case UC -> new UcResponder(qp);
            case UD -> new UdResponder(qp);
        };
    }

    abstract void receive(Packet packet);

    /** Asks for a turn, if there is anything to send. */
    void resume() {}

    /** The queue pair may be about to end, so what has arrived is to be acknowledged, whether or not it asked. */
    void flushAck() {}

    void stop() {}

    final void start(int psn) {
        expectedSequence = psn;
    }

    final int expectedPsn() {
        return Psn.onWire(expectedSequence);
    }

    final void requireQpRights(int rights) throws Fault {
        if ((qp.attr.access & rights) != rights) {
            throw new Fault(Fault.Kind.VIOLATION, "the queue pair does not grant " + AccessFlags.toSet(rights));
        }
    }

    final MemoryKey checkRkey(int key, long address, long length, int rights) throws Fault {
        return engine.keys.check(qp, qp.initAttr.domain(), key, address, length, rights);
    }

    /** Moves the queue pair to ERR. */
    final void fail(Fault fault, long psn) {
        String reason = "PSN " + Psn.onWire(psn) + ": " + fault.reason();
        switch (fault.kind) {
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
