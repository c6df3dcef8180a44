package io.jrxe.internal.transport.io;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import io.jrxe.internal.DontInline;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * Decides whose packets go next. Senders are served round-robin, and pending ACKs follow them, so that an ACK can be
 * the short last packet in the batch of a reply.
 */
public final class TxScheduler extends TimerHeap.Entry {
    /** One pass sends about this much, so that responses are looked at in between. */
    private static final int PASS_BYTES = 192 << 10;

    /** Go-back-N wastes all that is sent between a loss and its NAK, so passes are shorter for a while after it. */
    private static final int LOSSY_PASS_BYTES = 24 << 10;

    private static final long LOSS_MEMORY_NS = MICROSECONDS.toNanos(3000);

    private static final long FULL_SOCKET_RETRY_NS = MICROSECONDS.toNanos(100);

    // While requests keep arriving, ACKs are coalesced up to these limits.
    private static final long MAX_ACK_DELAY_NS = MICROSECONDS.toNanos(200);
    private static final int MAX_UNACKNOWLEDGED_MESSAGES = 256;

    private final IoContext io;
    private final TxBatch txBatch;
    private final long maxUnacknowledgedBytes;
    private final Queue<Sender> senders = new ArrayDeque<>();
    private final Queue<Acknowledger> pendingAcks = new ArrayDeque<>();
    private long ackPendingSinceNs;
    private long receivedBytesAtLastAck;
    private long unacknowledgedMessages;
    private boolean lossy;
    private long lostNs;

    TxScheduler(IoContext io, TxBatch txBatch, long maxCwnd) {
        super(io.dropLog::unexpected);
        this.io = io;
        this.txBatch = txBatch;
        maxUnacknowledgedBytes = maxCwnd / 8;
    }

    public void schedule(Sender sender) {
        if (!sender.scheduled) {
            sender.scheduled = true;
            senders.add(sender);
        }
    }

    /** Notes that a responder has an ACK or a NAK to send. It must not be pending already. */
    public void scheduleAck(Acknowledger responder) {
        if (pendingAcks.isEmpty()) {
            ackPendingSinceNs = io.now();
        }
        pendingAcks.add(responder);
    }

    /** Makes the pending ACKs due at once, as for a NAK among them. */
    public void expediteAcks() {
        unacknowledgedMessages += MAX_UNACKNOWLEDGED_MESSAGES;
    }

    public void onMessage() {
        unacknowledgedMessages++;
    }

    public void onGoBack() {
        lossy = true;
        lostNs = io.now();
    }

    /** What a pass may send. */
    public int passBytes() {
        lossy &= io.now() - lostNs < LOSS_MEMORY_NS;
        return lossy ? LOSSY_PASS_BYTES : PASS_BYTES;
    }

    public boolean hasSenders() {
        return !senders.isEmpty() && !txBatch.isBlocked();
    }

    public boolean hasWork() {
        return (!senders.isEmpty() || !pendingAcks.isEmpty()) && !txBatch.isBlocked();
    }

    public boolean acksAreDue() {
        return acksAreUrgent() || (!pendingAcks.isEmpty() && io.now() - ackPendingSinceNs >= MAX_ACK_DELAY_NS);
    }

    /** Whether a NAK is pending, or so much is unacknowledged that the peer may have to stop. */
    public boolean acksAreUrgent() {
        return !pendingAcks.isEmpty()
                && (unacknowledgedMessages >= MAX_UNACKNOWLEDGED_MESSAGES
                        || io.rxDemux.receivedBytes() - receivedBytesAtLastAck >= maxUnacknowledgedBytes);
    }

    /** Makes one pass. */
    @DontInline
    public void transmit(Pass pass) {
        long start = txBatch.stagedBytes();
        while (pass != Pass.STAGED && hasSenders() && txBatch.stagedBytes() - start < passBytes()) {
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
        if (pass == Pass.ALL || (pass == Pass.ACKS_IF_ANY_PACKET && txBatch.stagedBytes() != start)) {
            stageAcks(true);
        } else if (pass == Pass.ACKS_OF_REPLIES) {
            stageAcks(false);
            ackPendingSinceNs = io.now();
        }
        if (txBatch.isBlocked() || !txBatch.send()) {
            io.timers.setNoLaterThan(this, io.now() + FULL_SOCKET_RETRY_NS);
        }
    }

    private void stageAcks(boolean all) {
        for (int left = pendingAcks.size(); left > 0; left--) {
            Acknowledger next = pendingAcks.element();
            if (!all && next.awaitsReply()) {
                pendingAcks.add(pendingAcks.remove());
            } else if (next.stagePendingAck()) {
                pendingAcks.remove();
                receivedBytesAtLastAck = io.rxDemux.receivedBytes();
                unacknowledgedMessages = 0;
            } else {
                return;
            }
        }
    }

    /** Tries the full socket again. If it still is, the pass that follows sets the timer. */
    @Override
    public void expire() {
        txBatch.send();
    }

    /** What a pass sends. */
    public enum Pass {
        ALL,

        /** The senders' packets, and the ACKs too if there are any. */
        ACKS_IF_ANY_PACKET,

        /** The senders' packets, and the ACKs that no longer wait for a reply. */
        ACKS_OF_REPLIES,

        /** Only what is staged already, such as a probe. */
        STAGED
    }

    /** An RC responder. */
    public interface Acknowledger {
        /** Whether its ACK is fresh, and its QP has posted nothing since. */
        boolean awaitsReply();

        /** Returns false if the socket is full. Otherwise it is no longer pending. Never throws. */
        boolean stagePendingAck();
    }

    /** Something with packets to send. A turn is one slot of the round-robin. */
    public abstract static class Sender {
        private boolean scheduled;

        /** Stages a bounded run of packets, and returns whether it could go on at once. */
        public abstract boolean takeTurn();

        /** Its turn has thrown. */
        public abstract void abort(Throwable thrown);
    }
}
