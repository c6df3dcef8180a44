package io.jrxe.internal.transport;

import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.queue.CqEntry;
import io.jrxe.internal.queue.ReceiveWork;
import io.jrxe.internal.wire.Packet;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.WorkOpcode;
import java.nio.ByteBuffer;

/** The receive that a responder is filling: taken from its own or a shared queue, and held until it completes. */
final class Receives {
    private final Qp qp;
    private ReceiveWork work = new ReceiveWork();
    private boolean taken;

    Receives(Qp qp) {
        this.qp = qp;
    }

    boolean isTaken() {
        return taken;
    }

    /** Returns false if none is posted. One that an abandoned message left is used again. */
    boolean take() {
        if (!taken && !qp.config.receives().isEmpty()) {
            work = qp.config.receives().take(work);
            taken = true;
        }
        return taken;
    }

    boolean hasRoom(long length) {
        return length <= work.local.length();
    }

    void checkRoom(long length) throws Fault {
        if (!hasRoom(length)) {
            throw new Fault(
                    Fault.Kind.TOO_LONG,
                    "a message of at least " + length + " bytes met a receive of " + work.local.length());
        }
    }

    void place(long offset, ByteBuffer source, int sourceOffset, int size) throws Fault {
        work.local.scatter(offset, source, sourceOffset, size);
    }

    /** Begins the completion of a message that ended with this packet. {@link #publish} must follow. */
    CqEntry complete(Packet last, WorkOpcode opcode, long length) {
        taken = false;
        CqEntry entry = qp.config.receiveCq().start(work.id, opcode, qp.number, length);
        entry.solicited = last.solicited();
        if (last.opcode().hasImmediate()) {
            entry.hasImmediate = true;
            entry.immediateOrKey = last.immediate();
        } else if (last.opcode().hasInvalidate()) {
            entry.hasInvalidatedKey = true;
            entry.immediateOrKey = last.keyToInvalidate();
        }
        return entry;
    }

    void publish(CqEntry entry) {
        qp.engine.counters.increment(Counter.RDMA_RECVS);
        qp.config.receiveCq().publish(entry);
    }

    /** Completes the receive in use with a failure, and returns the whole cause. */
    String fail(CompletionStatus status, String reason) {
        String cause =
                "RECEIVE " + work.id + " on " + qp.describe("from") + ": " + reason + " (" + status.verbsName() + ")";
        end(status, cause);
        return cause;
    }

    /** A shared queue's other receives belong to the other queue pairs. */
    void flush(String firstFailure) {
        String cause = "flushed because " + firstFailure;
        while (qp.config.sharesReceives() ? taken : take()) {
            end(CompletionStatus.FLUSHED, cause);
        }
    }

    private void end(CompletionStatus status, String cause) {
        taken = false;
        qp.config.receiveCq().addFailure(work.id, WorkOpcode.RECEIVE, qp.number, status, cause);
    }
}
