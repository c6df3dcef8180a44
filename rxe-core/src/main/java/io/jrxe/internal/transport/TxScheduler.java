package io.jrxe.internal.transport;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import java.util.ArrayDeque;
import java.util.Queue;

/**
 * Decides whose packets go next. Senders take turns, and ACKs follow them: an ACK is best sent as the short last packet
 * of the reply that its message provoked.
 */
final class TxScheduler extends TimerHeap.Entry {
    /** One pass sends about this much, so that responses are looked at in between. */
    private static final int PASS_BYTES = 192 << 10;

    /** All that is sent between a loss and the news of it is wasted, so while losses are frequent we look more often. */
    private static final int LOSSY_PASS_BYTES = 24 << 10;

    private static final long LOSS_MEMORY_NS = MICROSECONDS.toNanos(3000);

    private static final long FULL_SOCKET_RETRY_NS = MICROSECONDS.toNanos(100);

    // While requests keep arriving, an ACK that is owed waits until it is this late, or covers this much.
    private static final long MAX_ACK_DELAY_NS = MICROSECONDS.toNanos(200);
    private static final int MAX_UNACKNOWLEDGED_MESSAGES = 256;

    private final Engine engine;
    private final TxBatch txBatch;
    private final long maxUnacknowledgedBytes;
    private final Queue<Sender> senders = new ArrayDeque<>();
    private final Queue<RcResponder> pendingAcks = new ArrayDeque<>();
    private long ackPendingSinceNs;
    private long acknowledgedBytes;
    private long unacknowledgedMessages;
    private boolean lossy;
    private long lostNs;

    TxScheduler(Engine engine, TxBatch txBatch, long maxWindow) {
        this.engine = engine;
        this.txBatch = txBatch;
        maxUnacknowledgedBytes = maxWindow / 8;
    }

    void schedule(Sender sender) {
        if (!sender.scheduled) {
            sender.scheduled = true;
            senders.add(sender);
        }
    }

    /** Notes that a responder owes an ACK, or a NAK, which is urgent. */
    void scheduleAck(RcResponder responder, boolean urgent) {
        if (pendingAcks.isEmpty()) {
            ackPendingSinceNs = engine.now();
        }
        unacknowledgedMessages += urgent ? MAX_UNACKNOWLEDGED_MESSAGES : 0;
        if (!responder.ackScheduled) {
            responder.ackScheduled = true;
            pendingAcks.add(responder);
        }
    }

    void onMessage() {
        unacknowledgedMessages++;
    }

    void onLoss() {
        lossy = true;
        lostNs = engine.now();
    }

    /** What a pass may send. */
    int passBytes() {
        lossy &= engine.now() - lostNs < LOSS_MEMORY_NS;
        return lossy ? LOSSY_PASS_BYTES : PASS_BYTES;
    }

    boolean hasSenders() {
        return !senders.isEmpty() && !txBatch.isBlocked();
    }

    boolean hasWork() {
        return (!senders.isEmpty() || !pendingAcks.isEmpty()) && !txBatch.isBlocked();
    }

    boolean acksAreDue() {
        return !pendingAcks.isEmpty()
                && (unacknowledgedMessages >= MAX_UNACKNOWLEDGED_MESSAGES
                        || engine.receivedBytes() - acknowledgedBytes >= maxUnacknowledgedBytes
                        || engine.now() - ackPendingSinceNs >= MAX_ACK_DELAY_NS);
    }

    /** Makes one pass. Held ACKs still go if anything else does. */
    void transmit(boolean holdAcks) {
        long start = txBatch.stagedBytes();
        while (hasSenders() && txBatch.stagedBytes() - start < passBytes()) {
            Sender sender = senders.remove();
            sender.scheduled = false;
            try {
                if (sender.takeTurn()) {
                    schedule(sender);
                }
            } catch (RuntimeException | Error e) {
                sender.abort(e);
            }
        }
        if (!holdAcks || txBatch.stagedBytes() != start) {
            while (!pendingAcks.isEmpty() && acknowledge(pendingAcks.element())) {
                pendingAcks.remove().ackScheduled = false;
                acknowledgedBytes = engine.receivedBytes();
                unacknowledgedMessages = 0;
            }
        }
        if (txBatch.isBlocked() || !txBatch.send()) {
            engine.timers.setNoLaterThan(this, engine.now() + FULL_SOCKET_RETRY_NS);
        }
    }

    @Override
    void abort(Throwable thrown) {
        engine.dropLog.unexpected(thrown);
    }

    /** Tries the full socket again. If it still is, the pass that follows sets the timer. */
    @Override
    void expire() {
        txBatch.send();
    }

    private static boolean acknowledge(RcResponder responder) {
        try {
            return responder.stagePendingAck();
        } catch (RuntimeException | Error e) {
            responder.qp.abort(e);
            return true;
        }
    }

    /** Something with packets to send. */
    abstract static class Sender {
        private boolean scheduled;

        /** Stages a bounded run of packets, and returns whether it could go on at once. */
        abstract boolean takeTurn();

        /** Its turn has thrown. */
        abstract void abort(Throwable thrown);
    }
}
