package io.jrxe.internal.transport.io;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MICROSECONDS;

import io.jrxe.internal.runtime.Fifo;
import io.jrxe.internal.wire.AddressVector;
import org.jspecify.annotations.Nullable;

/**
 * The responders that have an ACK or a NAK to send, and how long those may wait. An ACK that waits covers later requests
 * too. And if its queue pair replies meanwhile, both leave in one system call, and wake the peer once.
 */
public final class PendingAcks {
    /** How long an ACK waits for a reply. Row: {@code endpoint callers-16}. */
    private static final long MAX_WAIT_NS = MICROSECONDS.toNanos(300);
    /** After so many messages the peer's send queues may be full. Row: {@code targets rate-list}. */
    private static final int MAX_MESSAGES = 256;

    private final IoContext io;
    private final long maxBytes;
    private final Fifo<Ack> acks = new Fifo<>();

    // Since an ACK last left.
    private long messages;
    private long receivedBytesBefore;

    PendingAcks(IoContext io, long maxCwnd) {
        this.io = io;
        maxBytes = maxCwnd / 8;
    }

    /** Harmless if it is pending already. */
    public void add(Ack ack) {
        if (acks.add(ack)) {
            ack.sinceNs = io.now();
            ack.postsBefore = ack.posts();
        }
    }

    /** Makes them urgent, as for a NAK among them. */
    public void expedite() {
        messages += MAX_MESSAGES;
    }

    public void onMessage() {
        messages++;
    }

    /** Whether a NAK is pending, or so much is unacknowledged that the peer may have to stop. */
    public boolean areUrgent() {
        return !acks.isEmpty()
                && (messages >= MAX_MESSAGES || io.rxDemux.receivedBytes() - receivedBytesBefore >= maxBytes);
    }

    boolean isEmpty() {
        return acks.isEmpty();
    }

    /** Stages them, until the socket is full: all, or else those whose reply has come or is overdue. */
    void stage(boolean all) {
        int left = acks.size();
        for (Ack ack = acks.peek(); ack != null && left-- > 0; ack = acks.peek()) {
            if (!all && ack.posts() == ack.postsBefore && io.now() - ack.sinceNs < MAX_WAIT_NS) {
                acks.poll();
                acks.add(ack);
            } else if (ack.stage()) {
                acks.poll();
                receivedBytesBefore = io.rxDemux.receivedBytes();
                messages = 0;
            } else {
                return;
            }
        }
    }

    /** Stages those whose reply is in the batch, which is about to leave for another flow's. */
    void stageWithReplies() {
        for (int left = acks.size(); left > 0; left--) {
            Ack ack = requireNonNull(acks.poll());
            if (ack.posts() == ack.postsBefore || !ack.canJoin(io.txBatch) || !ack.stage()) {
                acks.add(ack);
            }
        }
    }

    /** The ACK or NAK of one responder. */
    public abstract static class Ack extends Fifo.Node<Ack> {
        private long sinceNs;
        private long postsBefore;

        /** How many sends its queue pair has posted so far. */
        protected abstract long posts();

        /** Null if its queue pair has been reset. */
        protected abstract @Nullable AddressVector path();

        /** Adds it to the batch, or returns false if the socket is full. Never throws. */
        protected abstract boolean stage();

        private boolean canJoin(TxBatch batch) {
            AddressVector path = path();
            return path != null && batch.isOpenTo(path);
        }
    }
}
