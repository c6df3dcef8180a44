package io.jrxe.internal.transport;

import io.jrxe.internal.queue.SendWork;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.QpState;
import org.jspecify.annotations.Nullable;

/** The requester of UC and UD. A request is complete when the socket has taken its last packet. */
final class UnreliableRequester extends Requester implements Outbox.Receipt {
    private static final int TURN_BYTES = 128 << 10;

    private final Transmitter.Sender sender = new Transmitter.Sender() {
        @Override
        boolean takeTurn() {
            return send();
        }

        @Override
        void abort(Throwable thrown) {
            qp.abort(thrown);
        }
    };

    /** How many packets of the request at the cursor are staged. */
    private int staged;

    UnreliableRequester(Qp qp) {
        super(qp);
    }

    @Override
    void resume() {
        if (cursor < queue.tail()) {
            engine.transmitter.schedule(sender);
        }
    }

    @Override
    public void left(@Nullable String refusal) {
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
        long allowance = qp.throttle.allow(TURN_BYTES);
        long start = engine.outbox.stagedBytes();
        boolean more = allowance > 0;
        while (more && (engine.outbox.stagedBytes() - start < allowance || !engine.outbox.isFull())) {
            more = !stopped && cursor < queue.tail() && (cursor < started || qp.state() == QpState.RTS);
            if (more && !step(queue.get(cursor))) {
                break;
            }
        }
        qp.throttle.spend(engine.outbox.stagedBytes() - start);
        return more;
    }

    /** Stages some packets, or ends a request that has no more to send. Returns false if the socket is full. */
    private boolean step(SendWork work) {
        started = cursor + 1;
        if (work.isLocal() || work.hasFailed()) {
            if (!engine.outbox.flush()) { // those before it must complete first
                return false;
            }
            if (work.isLocal()) {
                runLocal(work);
            }
            moveOn();
            complete();
            return true;
        }
        int packets = RequestPackets.message(qp, work, work.firstPsn + staged, Long.MAX_VALUE, this);
        if (packets == 0) {
            return !engine.outbox.isBlocked();
        }
        staged += packets;
        if (work.firstPsn + staged == work.endPsn) {
            moveOn();
        }
        return true;
    }

    private void moveOn() {
        cursor++;
        staged = 0;
    }
}
