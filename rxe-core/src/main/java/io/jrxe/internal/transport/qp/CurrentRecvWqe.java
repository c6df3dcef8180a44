package io.jrxe.internal.transport.qp;

import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.queue.Cqe;
import io.jrxe.internal.queue.ReceiveQueue;
import io.jrxe.internal.queue.RecvWqe;
import io.jrxe.internal.wire.Opcode;
import io.jrxe.internal.wire.Packet;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.WorkOpcode;
import java.nio.ByteBuffer;

/**
 * The receive WQE that a responder is filling: taken from its own or a shared queue, and held until its CQE. A {@link
 * MessageSink} stands in for both the queue and the WQE's memory.
 */
public final class CurrentRecvWqe {
    private final Qp qp;
    private RecvWqe wqe = new RecvWqe();
    private boolean taken;
    long completed;

    CurrentRecvWqe(Qp qp) {
        this.qp = qp;
    }

    boolean isTaken() {
        return taken;
    }

    /** Returns false if none is posted. One that an abandoned message left is used again. */
    public boolean take() {
        if (!taken && qp.sink != null) {
            taken = qp.sink.takesMessage();
        } else if (!taken) {
            ReceiveQueue queue = qp.initAttr.receives();
            queue.lock();
            try {
                if (queue.hasReceive()) {
                    wqe = queue.take(wqe);
                    taken = true;
                }
            } finally {
                queue.unlock();
            }
        }
        return taken;
    }

    boolean hasRoom(long length) {
        return length <= (qp.sink == null ? wqe.local.length() : qp.sink.capacity());
    }

    /** Returns false if the message must wait for memory. */
    boolean makeRoom(long length) throws Fault {
        if (qp.sink != null) {
            return qp.sink.makeRoom(length);
        }
        checkRoom(length);
        return true;
    }

    public void checkRoom(long length) throws Fault {
        if (!hasRoom(length)) {
            throw new Fault(
                    Fault.Category.TOO_LONG,
                    "a message of at least " + length + " bytes met a receive of " + wqe.local.length());
        }
    }

    public void place(long offset, ByteBuffer source, int sourceOffset, int size) throws Fault {
        if (qp.sink == null) {
            wqe.local.scatter(offset, source, sourceOffset, size);
        } else {
            qp.sink.append(source, sourceOffset, size);
        }
    }

    /** Places {@code count} payloads of one size, which are {@code stride} apart. */
    void placeRun(long offset, ByteBuffer source, int sourceOffset, int size, int count, int stride) throws Fault {
        if (qp.sink == null) {
            wqe.local.scatterRun(offset, source, sourceOffset, size, count, stride);
            return;
        }
        for (int i = 0; i < count; i++) {
            qp.sink.append(source, sourceOffset + i * stride, size);
        }
    }

    /** Begins the completion of a message that ended with this packet. {@link #publish} must follow. */
    public Cqe complete(Packet last, WorkOpcode opcode, long length) {
        taken = qp.reusesReceive();
        if (qp.sink != null) {
            qp.sink.endMessage();
        }
        Cqe entry = qp.initAttr.receiveCq().start(wqe.id, opcode, qp.number, length);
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

    public void publish(Cqe entry) {
        qp.io.counters.increment(Counter.RDMA_RECVS);
        if (qp.service == Opcode.RC) {
            qp.io.counters.increment(Counter.RCVD_MESSAGES);
        }
        completed++;
        qp.initAttr.receiveCq().publish(entry);
    }

    /** Completes the receive in use with a failure, and returns the whole cause. */
    public String fail(CompletionStatus status, String reason) {
        String cause =
                "RECEIVE " + wqe.id + " on " + qp.describe("from") + ": " + reason + " (" + status.verbsName() + ")";
        end(status, cause);
        return cause;
    }

    /** A shared queue's other receives belong to the other queue pairs. */
    void flushWqes(String firstFailure) {
        String cause = "flushed because " + firstFailure;
        if (qp.sink != null) {
            end(CompletionStatus.FLUSHED, cause); // which tells the owner
            return;
        }
        while (qp.initAttr.sharesReceives() ? taken : take()) {
            end(CompletionStatus.FLUSHED, cause);
        }
    }

    private void end(CompletionStatus status, String cause) {
        taken = false;
        qp.initAttr.receiveCq().addFailure(wqe.id, WorkOpcode.RECEIVE, qp.number, status, cause);
    }
}
