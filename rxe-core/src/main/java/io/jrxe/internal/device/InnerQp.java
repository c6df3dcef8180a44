package io.jrxe.internal.device;

import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.memory.Pd;
import io.jrxe.internal.queue.QpOwner;
import io.jrxe.internal.queue.ReceiveQueue;
import io.jrxe.internal.queue.SendWqe;
import io.jrxe.internal.queue.SendWr;
import io.jrxe.internal.transport.Limits;
import io.jrxe.internal.transport.io.TxScheduler;
import io.jrxe.internal.transport.qp.Qp;
import io.jrxe.internal.transport.qp.QpAttr;
import io.jrxe.internal.transport.qp.SendWrChecks;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.WorkOpcode;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A queue pair as its {@link QpOwner} sees it, and all that our other modules know of the transport. Methods are called
 * under the lane lock, unless they say otherwise.
 */
public final class InnerQp {
    /** The most that a post copies, and so the most that may come from unregistered memory. */
    public static final int MAX_INLINE_BYTES = Limits.INLINE_BYTES;
    /** The id in the completion of a keepalive, which has one only if it fails. */
    public static final long KEEPALIVE_ID = Long.MIN_VALUE;

    public final Lane lane;
    private final Qp qp;
    private final ResourceNode node;
    private final Turn turn = new Turn();

    public InnerQp(Lane lane, Qp qp, ResourceNode node) {
        this.lane = lane;
        this.qp = qp;
        this.node = node;
    }

    /** Comes once, before any work is posted. The queue pair must complete on the device's queue for owners. */
    public void setOwner(QpOwner owner) {
        node.checkOpen();
        qp.setOwner(owner);
    }

    public QpOwner owner() {
        return Objects.requireNonNull(qp.owner());
    }

    /** Needs no lock. The listener runs once, outside the lock, when the peer's first request arrives. It must not block. */
    public void onFirstPacket(Runnable listener) {
        lane.run(() -> qp.onFirstPacket(() -> lane.defer(listener)));
    }

    /** Needs no lock. */
    public Pd domain() {
        return qp.domain();
    }

    /** Needs no lock. */
    public boolean isClosed() {
        return node.isClosed();
    }

    public QpState state() {
        return qp.state();
    }

    /** The first failure, if it has stopped. */
    public @Nullable String failure() {
        return qp.failure();
    }

    /** Throws what a user's post of this request would. */
    public void check(SendWr request) {
        SendWrChecks.check(qp, request);
    }

    /** Queues a copy, which leaves with the next flush. The owner keeps to its own count of what is outstanding. */
    public void post(SendWr request) {
        qp.checkRoomForSends(0);
        qp.post(request);
    }

    /** Follows the post of a caller that will not wait for it. */
    public void onPosted(long bytes) {
        lane.onPosted(qp, 1, bytes);
    }

    /**
     * Posts an empty WRITE, unless other work is outstanding or was acknowledged within this time. It needs no key and no receive, and the
     * peer's program never sees it.
     */
    public void postKeepAlive(long recentNs) {
        if (!qp.hasSends() && qp.state() == QpState.RTS && qp.sinceAckNs() >= recentNs) {
            SendWr empty = new SendWr();
            empty.id = KEEPALIVE_ID;
            empty.opcode = WorkOpcode.WRITE;
            empty.signalled = false;
            qp.post(empty);
        }
    }

    /** Has the next flush call {@link QpOwner#takeTurn}. */
    public void requestTurn() {
        qp.io.txScheduler.schedule(turn);
    }

    /** The send that was posted this many before the newest. It must not have completed. */
    public SendWqe sendWqe(int before) {
        return qp.sendWqe(before);
    }

    /** Its receive queue. {@link #receivesPosted} must follow an addition. */
    public ReceiveQueue receives() {
        return qp.initAttr.receives();
    }

    public void receivesPosted() {
        qp.receivesPosted();
    }

    /** Throws what a user's post of a receive would, for the state that it is in. */
    public void checkTakesReceives() {
        qp.checkTakesReceives();
    }

    /** No reply is near, and the peer may be waiting: pending ACKs leave with the next flush. */
    public void expediteAcks() {
        qp.io.acks.expedite();
    }

    /** Sends what waits, and moves to ERR. No memory of a request is touched after that. */
    public void stop() {
        if (lane.engine.has(qp) && qp.state() != QpState.RESET) {
            lane.engine.modifyQp(qp, QpState.ERR, new QpAttr(), Set.of());
        }
    }

    public int mtu() {
        return qp.mtu;
    }

    /** How many bytes congestion control lets all queue pairs have on their way to this one's peer. */
    public long congestionWindow() {
        return qp.congestionWindow();
    }

    public long minRttNs() {
        return qp.minRttNs();
    }

    /** It changes with each packet that is acknowledged. */
    public long unacknowledgedPsn() {
        return qp.unacknowledgedPsn();
    }

    /** What holds its oldest request up, as the end of a sentence, or nothing. */
    public String delayCauses() {
        return qp.delayCauses();
    }

    private final class Turn extends TxScheduler.Sender {
        @Override
        public boolean takeTurn() {
            owner().takeTurn();
            return false;
        }

        @Override
        public void abort(Throwable thrown) {
            owner().onFailure("it failed inside the device: " + thrown);
        }
    }
}
