package io.jrxe.internal.transport.io;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MICROSECONDS;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.runtime.Fifo;

/**
 * Decides whose packets go next. Senders are served round-robin, and pending ACKs follow them, so that an ACK can be
 * the short last packet in the batch of a reply.
 */
public final class TxScheduler extends TimerHeap.Entry {
    /** One pass sends about this much, so that responses are looked at in between. Row: {@code targets write-1m}. */
    private static final int PASS_BYTES = 192 << 10;

    /**
     * Go-back-N wastes all that is sent between a loss and its NAK, so passes are shorter for a while after it. Row: {@code
     * bench/loss goodput}.
     */
    private static final int LOSSY_PASS_BYTES = 24 << 10;

    private static final long LOSS_MEMORY_NS = MICROSECONDS.toNanos(3000);

    /** Nothing tells when a full socket has room, so it is tried again. A link of 10 Gbit/s sends two batches meanwhile. */
    private static final long FULL_SOCKET_RETRY_NS = MICROSECONDS.toNanos(100);

    private final IoContext io;
    private final TxBatch txBatch;
    private final Fifo<Sender> senders = new Fifo<>();
    private boolean lossy;
    private long lostNs;

    TxScheduler(IoContext io, TxBatch txBatch) {
        super(io.dropLog::unexpected);
        this.io = io;
        this.txBatch = txBatch;
    }

    public void schedule(Sender sender) {
        senders.add(sender);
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
        return (!senders.isEmpty() || !io.acks.isEmpty()) && !txBatch.isBlocked();
    }

    /** Makes one pass. */
    @DontInline
    public void transmit(Flush what) {
        long start = txBatch.stagedBytes();
        while (what != Flush.STAGED && hasSenders() && txBatch.stagedBytes() - start < passBytes()) {
            Sender sender = requireNonNull(senders.poll());
            try {
                if (sender.takeTurn()) {
                    schedule(sender);
                } else if (!senders.isEmpty()) {
                    io.acks.stageWithReplies();
                }
            } catch (RuntimeException | Error e) {
                sender.abort(e);
            }
        }
        if (what != Flush.STAGED) {
            io.acks.stage(what == Flush.ALL);
        }
        if (txBatch.isBlocked() || !txBatch.send()) {
            io.timers.setNoLaterThan(this, io.now() + FULL_SOCKET_RETRY_NS);
        }
    }

    /** Tries the full socket again. If it still is, the pass that follows sets the timer. */
    @Override
    public void expire() {
        txBatch.send();
    }

    /** Something with packets to send. A turn is one slot of the round-robin. */
    public abstract static class Sender extends Fifo.Node<Sender> {

        /** Stages a bounded run of packets, and returns whether it could go on at once. */
        public abstract boolean takeTurn();

        /** Its turn has thrown. */
        public abstract void abort(Throwable thrown);
    }
}
