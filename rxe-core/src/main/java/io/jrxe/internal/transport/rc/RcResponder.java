package io.jrxe.internal.transport.rc;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.transport.io.TxScheduler;
import io.jrxe.internal.transport.qp.MessagePlacer;
import io.jrxe.internal.transport.qp.Qp;
import io.jrxe.internal.transport.qp.Responder;
import io.jrxe.internal.wire.Opcode;
import io.jrxe.internal.wire.Operation;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.PacketWriter;
import io.jrxe.internal.wire.Psn;
import io.jrxe.internal.wire.Syndrome;
import io.jrxe.verbs.Counter;
import org.jspecify.annotations.Nullable;

/**
 * The RC responder: checks the PSN of each request, executes it, and acknowledges it. {@link #scheduleAck} makes an ACK
 * or NAK pending, so that several are coalesced. {@link TxScheduler} then has {@link #stageAck} add it to the outgoing
 * batch, always after the READ and atomic responses before it.
 */
public final class RcResponder extends Responder implements TxScheduler.Acknowledger {
    private static final int NOTHING = -1;

    // How long an ACK may wait for a reply; and while a caller of its QP waits for a processor, as a busy peer would.
    private static final long MAX_REPLY_WAIT_NS = MICROSECONDS.toNanos(300);
    private static final long MAX_CALLER_WAIT_NS = MICROSECONDS.toNanos(5000);

    final ResponderResources resources = new ResponderResources(this);

    /** The message sequence number (MSN): how many requests are finished. */
    int msn;

    private final MessagePlacer placer = new MessagePlacer(this);
    private final RdAtomicExecutor rdAtomics = new RdAtomicExecutor(this);
    private @Nullable RnrBacklog backlog;
    private int pendingSyndrome = NOTHING;

    /** The PSN for a plain ACK. Never a READ's or an atomic's, which Linux rxe would take for its response. */
    private long lastMessagePsn = NOTHING;

    /** A NAK was sent, so packets are dropped in silence until the expected PSN arrives. */
    private boolean nakSent;

    private boolean hasUnacknowledgedMessage;
    private boolean ackScheduled;
    private long ackScheduledNs;
    private long postsAtAck;

    /** Nothing may overtake a FLUSH, so requests are dropped, and asked for again, while storage is forced. */
    boolean forcing;

    private @Nullable Fault fatal;
    private long fatalPsn;
    boolean stopped;

    public RcResponder(Qp qp) {
        super(qp);
    }

    @Override
    public void receive(Packet packet) {
        if ((backlog == null || backlog.isEmpty()) && process(packet, qp.expectsReceives)) {
            return;
        }
        if (backlog == null) {
            backlog = new RnrBacklog(this);
        }
        if (!backlog.add(packet)) {
            backlog.replay(false);
            if (!stopped) {
                process(packet, false);
            }
        }
    }

    @Override
    public void onReceivePosted() {
        if (backlog != null) {
            backlog.replay(true);
        }
    }

    /** Returns false, having changed nothing, if the request finds no receive and may wait for one. */
    @DontInline
    boolean process(Packet packet, boolean mayWait) {
        long psn = Psn.unwrap(packet.psn(), ePsn);
        if (fatal != null) {
            io.counters.increment(Counter.DROP_OUT_OF_SEQUENCE);
        } else if (psn < ePsn) {
            onDuplicate(packet, psn);
        } else if (psn > ePsn || forcing) {
            onGap();
        } else {
            try {
                return execute(packet, psn, mayWait);
            } catch (Fault fault) {
                refuse(fault, psn);
            }
        }
        return true;
    }

    @Override
    public void resume() {
        resources.resume();
    }

    @Override
    public void flushAck() {
        if (hasUnacknowledgedMessage && pendingSyndrome == NOTHING && !stopped) {
            scheduleAck(Syndrome.ACK);
        }
    }

    @Override
    public void stop() {
        stopped = true;
        pendingSyndrome = NOTHING;
        resources.discard();
        if (backlog != null) {
            backlog.discard();
        }
    }

    /** Sends a fatal NAK once the responses before it have left, and then fails the queue pair. */
    void refuse(Fault fault, long psn) {
        fatal = fault;
        fatalPsn = psn;
        scheduleAck(nakFor(fault));
    }

    void responsesSent() {
        if (pendingSyndrome != NOTHING) {
            scheduleAck(pendingSyndrome);
        }
    }

    @Override
    public boolean awaitsReply() {
        return pendingSyndrome == Syndrome.ACK
                && qp.posts() == postsAtAck
                && io.now() - ackScheduledNs < (qp.wokenCallers > 0 ? MAX_CALLER_WAIT_NS : MAX_REPLY_WAIT_NS);
    }

    @Override
    @DontInline
    public boolean stagePendingAck() {
        try {
            ackScheduled = !stageAckIfDue();
        } catch (RuntimeException | Error e) {
            ackScheduled = false;
            qp.abort(e);
        }
        return !ackScheduled;
    }

    /** An ACK waits for the responses before it. Returns false if the socket is full. */
    private boolean stageAckIfDue() {
        if (pendingSyndrome == NOTHING || resources.arePending()) {
            return true;
        }
        long psn = fatal != null ? fatalPsn : (pendingSyndrome == Syndrome.ACK ? lastMessagePsn : ePsn);
        if (!stageAck(pendingSyndrome, psn)) {
            return false;
        }
        pendingSyndrome = NOTHING;
        hasUnacknowledgedMessage = false;
        if (fatal != null) {
            fail(fatal, psn);
        }
        return true;
    }

    /** Returns false if the socket is full. */
    boolean stageAck(int syndrome, long psn) {
        PacketWriter packet = io.txBatch.start(qp.path(), null, Opcode.ACKNOWLEDGE, qp.attr.destinationQp, psn, 0);
        if (packet != null) {
            packet.aeth(syndrome, msn);
            io.txBatch.commit();
        }
        return packet != null;
    }

    static int nakFor(Fault fault) {
        return switch (fault.category) {
            case ACCESS -> Syndrome.REMOTE_ACCESS_ERROR;
            case LOCAL_MEMORY -> Syndrome.REMOTE_OPERATION_ERROR;
            default -> Syndrome.INVALID_REQUEST;
        };
    }

    private boolean execute(Packet packet, long psn, boolean mayWait) throws Fault {
        Opcode opcode = packet.opcode();
        if (opcode.operation != Operation.READ && resources.arePending()) {
            resources.catchUp();
            if (fatal != null) {
                return true;
            }
        }
        placer.checkOrder(opcode);
        nakSent = false;
        if (!isMessage(opcode)) {
            ePsn = rdAtomics.execute(packet, psn);
            pendingSyndrome = NOTHING; // its response acknowledges all before it
            hasUnacknowledgedMessage = false;
        } else if (placer.accept(packet)) {
            lastMessagePsn = Psn.unwrap(packet.psn(), psn);
            ePsn = lastMessagePsn + 1;
            if (opcode.last) {
                msn++;
                hasUnacknowledgedMessage = true;
                io.txScheduler.onMessage();
            }
            if (packet.ackRequested() || pendingSyndrome > Syndrome.ACK) {
                scheduleAck(Syndrome.ACK);
            }
        } else if (mayWait) {
            return false;
        } else {
            io.counters.increment(Counter.SEND_RNR_ERR);
            nakSent = true;
            scheduleAck(Syndrome.rnrNak(qp.attr.minRnrTimer));
        }
        return true;
    }

    private void onGap() {
        io.counters.increment(Counter.DROP_OUT_OF_SEQUENCE);
        if (!nakSent) {
            io.counters.increment(Counter.OUT_OF_SEQ_REQUEST);
            nakSent = true;
            scheduleAck(Syndrome.SEQUENCE_ERROR);
        }
    }

    private void onDuplicate(Packet packet, long psn) {
        io.counters.increment(Counter.DUPLICATE_REQUEST);
        if (!isMessage(packet.opcode())) {
            if (!resources.replay(packet, psn)) {
                io.counters.increment(Counter.DROP_STALE);
            }
        } else if (lastMessagePsn == NOTHING) {
            io.counters.increment(Counter.DROP_STALE);
        } else if (pendingSyndrome == NOTHING) {
            scheduleAck(Syndrome.ACK);
        }
    }

    private void scheduleAck(int syndrome) {
        pendingSyndrome = syndrome;
        if (syndrome != Syndrome.ACK) {
            io.txScheduler.onNak();
        }
        if (!ackScheduled) {
            ackScheduled = true;
            ackScheduledNs = io.now();
            postsAtAck = qp.posts();
            io.txScheduler.scheduleAck(this);
        }
    }

    private static boolean isMessage(Opcode opcode) {
        return opcode.operation == Operation.SEND || opcode.operation == Operation.WRITE;
    }
}
