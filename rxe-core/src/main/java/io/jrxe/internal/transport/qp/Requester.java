package io.jrxe.internal.transport.qp;

import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.queue.Cq;
import io.jrxe.internal.queue.Ring;
import io.jrxe.internal.queue.SendWqe;
import io.jrxe.internal.queue.SendWr;
import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.transport.io.IoContext;
import io.jrxe.internal.wire.Opcode;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.Psn;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.WorkOpcode;

/** A send queue. WQEs get their PSNs when they are posted, and start and complete in that order. */
public abstract class Requester {
    public final Qp qp;
    public final IoContext io;
    public final Ring<SendWqe> queue = new Ring<>(SendWqe::new);

    /** The index of the first request that has not started. */
    public long started;

    /** The index of the request whose packet is next. */
    public long cursor;

    public boolean stopped;

    private long unassignedPsn;

    public Requester(Qp qp) {
        this.qp = qp;
        io = qp.io;
    }

    /** Asks for a turn, if there is anything to send. */
    public abstract void resume();

    /** Whether a response will come soon, and with it a chance to send a fuller batch. */
    public boolean expectsAck() {
        return false;
    }

    /** What the other QPs have in flight to or from this one's peer. */
    public long othersInFlight() {
        return 0;
    }

    public long congestionWindow() {
        return 0;
    }

    /** The least round-trip time to the peer, if any was measured. */
    public long minRttNs() {
        return Nanos.FOREVER;
    }

    /** It grows whenever the peer acknowledges something new. Only RC has ACKs. */
    public long unacknowledgedPsn() {
        return 0;
    }

    /** The time since the peer last acknowledged anything. */
    public long sinceAckNs() {
        return Long.MAX_VALUE;
    }

    public void describe(QpSnapshot seen) {
        seen.sendPsn = nextPsn();
        seen.queuedSends = queue.size();
        seen.completedSends = queue.head();
        seen.window = congestionWindow();
    }

    /** Only RC has responses. */
    public void receiveResponse(Packet packet) {}

    /** What holds the oldest request up, as the end of a sentence, or nothing. */
    public String delayCauses() {
        return "";
    }

    public void start(int psn) {
        unassignedPsn = psn;
    }

    /** The QP attributes may have changed, while nothing was in flight. */
    public void onAttrChanged() {}

    public void stop() {
        stopped = true;
    }

    final int nextPsn() {
        return Psn.onWire(unassignedPsn);
    }

    final void checkRoom(int count) {
        int depth = qp.initAttr.sendDepth();
        if (count > depth - queue.size()) {
            throw new RdmaException(
                    RdmaException.Reason.QUEUE_FULL,
                    "the send queue of " + qp + " holds " + queue.size() + " of " + depth + " requests: no room for "
                            + count);
        }
    }

    final long add(SendWr request) {
        SendWqe wqe = queue.add();
        wqe.copyOf(request);
        wqe.firstPsn = unassignedPsn;
        unassignedPsn += wqe.isLocal() ? 0 : PacketLayout.packetCount(wqe.length, qp.mtu);
        wqe.endPsn = unassignedPsn;
        return wqe.length;
    }

    final void flushWqes(String firstFailure) {
        String cause = "flushed because " + firstFailure;
        while (!queue.isEmpty()) {
            SendWqe wqe = queue.remove();
            qp.initAttr.sendCq().addFailure(wqe.id, wqe.opcode, qp.number, CompletionStatus.FLUSHED, cause);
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
    public final void complete() {
        SendWqe wqe = queue.remove();
        Cq cq = qp.initAttr.sendCq();
        if (wqe.hasFailed()) {
            String where = wqe.path != null && qp.initAttr.type() == QpType.UD
                    ? qp + " to " + wqe.path.destination()
                    : qp.describe("to");
            String cause =
                    wqe.opcode + " " + wqe.id + " on " + where + ": " + wqe.cause + " (" + wqe.status.verbsName() + ")";
            cq.addFailure(wqe.id, wqe.opcode, qp.number, wqe.status, cause);
            if (wqe.status != CompletionStatus.GENERAL_ERROR) {
                qp.sendFailed(cause);
                return;
            }
        } else {
            if (wqe.opcode == WorkOpcode.SEND) {
                io.counters.increment(Counter.RDMA_SENDS);
            }
            if (qp.service == Opcode.RC && (wqe.opcode == WorkOpcode.SEND || wqe.hasImmediate)) {
                io.counters.increment(Counter.SENT_MESSAGES);
            }
            if (wqe.signalled || qp.initAttr.signalAll()) {
                cq.publish(cq.start(wqe.id, wqe.opcode, qp.number, wqe.length));
            }
        }
        checkDrained();
    }

    public final void runLocal(SendWqe wqe) {
        try {
            if (wqe.binding != null) {
                wqe.binding.apply(qp);
            } else {
                qp.keys.invalidate(qp, wqe.rkey, false);
            }
        } catch (Fault fault) {
            wqe.fail(
                    fault.category == Fault.Category.BIND
                            ? CompletionStatus.WINDOW_BIND_ERROR
                            : CompletionStatus.LOCAL_OPERATION_ERROR,
                    fault.reason());
        }
    }
}
