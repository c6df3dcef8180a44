package io.jrxe.internal.transport;

import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.queue.Cq;
import io.jrxe.internal.queue.Ring;
import io.jrxe.internal.queue.SendWork;
import io.jrxe.internal.wire.Layout;
import io.jrxe.internal.wire.Psn;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.WorkOpcode;

/** A send queue. Requests get their PSNs when they are posted, and start and complete in that order. */
abstract sealed class Requester permits RcRequester, UnreliableRequester {
    final Qp qp;
    final Engine engine;
    final Ring<SendWork> queue = new Ring<>(SendWork::new);

    /** The index of the first request that has not started. */
    long started;

    /** The index of the request whose packet is next. */
    long cursor;

    boolean stopped;

    private long unassignedPsn;

    Requester(Qp qp) {
        this.qp = qp;
        engine = qp.engine;
    }

    static Requester of(Qp qp) {
        return qp.config.type() == QpType.RC ? new RcRequester(qp) : new UnreliableRequester(qp);
    }

    /** Asks for a turn, if there is anything to send. */
    abstract void resume();

    /** Whether a response will come soon, and with it a chance to send a fuller batch. */
    boolean expectsAck() {
        return false;
    }

    void start(int psn) {
        unassignedPsn = psn;
    }

    /** The settings may have changed, while nothing was in flight. */
    void followSettings() {}

    void stop() {
        stopped = true;
    }

    final int nextPsn() {
        return Psn.onWire(unassignedPsn);
    }

    final void checkRoom(int count) {
        int depth = qp.config.sendDepth();
        if (count > depth - queue.size()) {
            throw new RdmaException(
                    RdmaException.Reason.QUEUE_FULL,
                    "the send queue of " + qp + " holds " + queue.size() + " of " + depth + " requests: no room for "
                            + count);
        }
    }

    final long add(SendWork request) {
        SendWork work = queue.add();
        work.copyOf(request);
        work.firstPsn = unassignedPsn;
        unassignedPsn += work.isLocal() ? 0 : Layout.packetCount(work.length, qp.mtu);
        work.endPsn = unassignedPsn;
        return work.length;
    }

    final void flush(String firstFailure) {
        String cause = "flushed because " + firstFailure;
        while (!queue.isEmpty()) {
            SendWork work = queue.remove();
            qp.config.sendCq().addFailure(work.id, work.opcode, qp.number, CompletionStatus.FLUSHED, cause);
        }
        started = queue.tail();
        cursor = started;
    }

    final void checkDrained() {
        if (queue.head() == started) {
            qp.sendsDrained();
        }
    }

    /** Ends the oldest request as its status says. */
    final void complete() {
        SendWork work = queue.remove();
        Cq cq = qp.config.sendCq();
        if (work.hasFailed()) {
            String where = work.path != null && qp.config.type() == QpType.UD
                    ? qp + " to " + work.path.destination()
                    : qp.describe("to");
            String cause = work.opcode + " " + work.id + " on " + where + ": " + work.cause + " ("
                    + work.status.verbsName() + ")";
            cq.addFailure(work.id, work.opcode, qp.number, work.status, cause);
            if (work.status != CompletionStatus.GENERAL_ERROR) {
                qp.sendFailed(cause);
                return;
            }
        } else {
            if (work.opcode == WorkOpcode.SEND) {
                engine.counters.increment(Counter.RDMA_SENDS);
            }
            if (work.signalled || qp.config.signalAll()) {
                cq.publish(cq.start(work.id, work.opcode, qp.number, work.length));
            }
        }
        checkDrained();
    }

    final void runLocal(SendWork work) {
        try {
            if (work.binding != null) {
                work.binding.apply(qp);
            } else {
                engine.keys.invalidate(qp, qp.config.domain(), work.key);
            }
        } catch (Fault fault) {
            work.fail(
                    fault.kind == Fault.Kind.BIND
                            ? CompletionStatus.WINDOW_BIND_ERROR
                            : CompletionStatus.LOCAL_OPERATION_ERROR,
                    fault.reason());
        }
    }
}
