package io.jrxe.internal.transport.unreliable;

import io.jrxe.internal.queue.SendWqe;
import io.jrxe.internal.transport.io.TxBatch;
import io.jrxe.internal.transport.io.TxScheduler;
import io.jrxe.internal.transport.qp.Qp;
import io.jrxe.internal.transport.qp.RequestPackets;
import io.jrxe.internal.transport.qp.Requester;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.QpState;
import org.jspecify.annotations.Nullable;

/** The requester of UC and UD. A request is complete when the socket has taken its last packet. */
public final class UnreliableRequester extends Requester implements TxBatch.SendListener {
    private static final int TURN_BYTES = 128 << 10;

    private final TxScheduler.Sender sender = new TxScheduler.Sender() {
        @Override
        public boolean takeTurn() {
            return send();
        }

        @Override
        public void abort(Throwable thrown) {
            qp.abort(thrown);
        }
    };

    /** How many packets of the request at the cursor are staged. */
    private int staged;

    public UnreliableRequester(Qp qp) {
        super(qp);
    }

    @Override
    public void resume() {
        if (cursor < queue.tail()) {
            io.txScheduler.schedule(sender);
        }
    }

    @Override
    public void onSent(@Nullable String refusal) {
        if (stopped) {
            return;
        }
        if (refusal != null) {
            for (long i = queue.head(); i < cursor + (staged > 0 ? 1 : 0); i++) {
                queue.get(i).fail(CompletionStatus.GENERAL_ERROR, "this host refused to send it: " + refusal);
            }
        }
        // The batch may be leaving in another queue pair's turn, which must not get the blame.
        try {
            while (queue.head() < cursor) {
                complete();
            }
        } catch (RuntimeException | Error e) {
            qp.abort(e);
        }
    }

    private boolean send() {
        long allowance = qp.cnpLimiter.allow(TURN_BYTES);
        long start = io.txBatch.stagedBytes();
        boolean more = allowance > 0;
        while (more && (io.txBatch.stagedBytes() - start < allowance || !io.txBatch.isFull())) {
            more = !stopped && cursor < queue.tail() && (cursor < started || qp.state() == QpState.RTS);
            if (more && !step(queue.get(cursor))) {
                break;
            }
        }
        qp.cnpLimiter.spend(io.txBatch.stagedBytes() - start);
        return more;
    }

    /** Stages some packets, or ends a request that has no more to send. Returns false if the socket is full. */
    private boolean step(SendWqe wqe) {
        started = cursor + 1;
        if (wqe.isLocal() || wqe.hasFailed()) {
            if (!io.txBatch.send()) { // those before it must complete first
                return false;
            }
            if (wqe.isLocal()) {
                runLocal(wqe);
            }
            moveOn();
            complete();
            return true;
        }
        int packets = RequestPackets.message(qp, wqe, wqe.firstPsn + staged, Long.MAX_VALUE, this);
        if (packets == 0) {
            return !io.txBatch.isBlocked();
        }
        staged += packets;
        if (wqe.firstPsn + staged == wqe.endPsn) {
            moveOn();
        }
        return true;
    }

    private void moveOn() {
        cursor++;
        staged = 0;
    }
}
