package io.jrxe.internal.transport;

import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.wire.Opcode;
import io.jrxe.internal.wire.Operation;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.PacketWriter;
import io.jrxe.internal.wire.Psn;
import io.jrxe.internal.wire.Syndrome;
import io.jrxe.verbs.Counter;
import org.jspecify.annotations.Nullable;

/**
 * Keeps an RC queue pair's requests in sequence, and acknowledges them. It only notes the ACK or NAK that it owes; that
 * leaves later, merged with others, and always after the {@link ResponderResources} before it.
 */
final class RcResponder extends Responder {
    private static final int NOTHING = -1;

    final ResponderResources resources = new ResponderResources(this);

    /** Whether the transmitter has it on its list. */
    boolean ackScheduled;

    /** The number of requests finished. */
    int msn;

    private final MessagePlacer placer = new MessagePlacer(this);
    private final RdAtomicExecutor rdAtomics = new RdAtomicExecutor(this);
    private int pendingSyndrome = NOTHING;

    /** What a plain ACK bears. Never a READ's or an atomic's PSN, which Linux rxe would take for its answer. */
    private long lastMessagePsn = NOTHING;

    /** The requester has been told to go back, so what comes before the expected PSN does is dropped in silence. */
    private boolean nakSent;

    private boolean hasUnacknowledgedMessage;
    private boolean forcing;
    private @Nullable Fault fatal;
    private long fatalPsn;
    private boolean stopped;

    RcResponder(Qp qp) {
        super(qp);
    }

    @Override
    void receive(Packet packet) {
        long psn = Psn.unwrap(packet.psn(), expectedSequence);
        if (fatal != null) {
            engine.counters.increment(Counter.DROP_OUT_OF_SEQUENCE);
        } else if (psn < expectedSequence) {
            onDuplicate(packet, psn);
        } else if (psn > expectedSequence || forcing) {
            onGap();
        } else {
            try {
                execute(packet, psn);
            } catch (Fault fault) {
                refuse(fault, psn);
            }
        }
    }

    @Override
    void resume() {
        resources.resume();
    }

    @Override
    void flushAck() {
        if (hasUnacknowledgedMessage && pendingSyndrome == NOTHING && !stopped) {
            scheduleAck(Syndrome.ACK);
        }
    }

    @Override
    void stop() {
        stopped = true;
        pendingSyndrome = NOTHING;
        resources.discard();
    }

    /** Sends a fatal NAK once the responses before it have left, and then fails the queue pair. */
    void refuse(Fault fault, long psn) {
        fatal = fault;
        fatalPsn = psn;
        scheduleAck(nakFor(fault));
    }

    /** Nothing may overtake a FLUSH, so requests are dropped, and asked for again, while storage is forced. */
    void setForcing(boolean value) {
        forcing = value;
    }

    boolean isStopped() {
        return stopped;
    }

    void responsesSent() {
        if (pendingSyndrome != NOTHING) {
            scheduleAck(pendingSyndrome);
        }
    }

    /** Stages what is owed, if its time has come. Returns false if the socket is full. */
    boolean stagePendingAck() {
        if (pendingSyndrome == NOTHING || resources.arePending()) {
            return true;
        }
        long psn = fatal != null ? fatalPsn : (pendingSyndrome == Syndrome.ACK ? lastMessagePsn : expectedSequence);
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
        PacketWriter packet = engine.txBatch.start(qp.path(), null, Opcode.ACKNOWLEDGE, qp.attr.destinationQp, psn, 0);
        if (packet != null) {
            packet.aeth(syndrome, msn);
            engine.txBatch.commit();
        }
        return packet != null;
    }

    static int nakFor(Fault fault) {
        return switch (fault.kind) {
            case ACCESS -> Syndrome.REMOTE_ACCESS_ERROR;
            case LOCAL_MEMORY -> Syndrome.REMOTE_OPERATION_ERROR;
            default -> Syndrome.INVALID_REQUEST;
        };
    }

    private void execute(Packet packet, long psn) throws Fault {
        Opcode opcode = packet.opcode();
        if (opcode.operation != Operation.READ && resources.arePending()) {
            resources.catchUp();
            if (fatal != null) {
                return;
            }
        }
        placer.checkOrder(opcode);
        nakSent = false;
        if (!isMessage(opcode)) {
            expectedSequence = rdAtomics.execute(packet, psn);
            pendingSyndrome = NOTHING; // its response says as much
            hasUnacknowledgedMessage = false;
        } else if (placer.accept(packet)) {
            lastMessagePsn = Psn.unwrap(packet.psn(), psn);
            expectedSequence = lastMessagePsn + 1;
            if (opcode.last) {
                msn++;
                hasUnacknowledgedMessage = true;
                engine.txScheduler.onMessage();
            }
            if (packet.ackRequested() || pendingSyndrome > Syndrome.ACK) {
                scheduleAck(Syndrome.ACK);
            }
        } else {
            engine.counters.increment(Counter.SEND_RNR_ERR);
            nakSent = true;
            scheduleAck(Syndrome.rnrNak(qp.attr.minRnrTimer));
        }
    }

    private void onGap() {
        engine.counters.increment(Counter.DROP_OUT_OF_SEQUENCE);
        if (!nakSent) {
            engine.counters.increment(Counter.OUT_OF_SEQ_REQUEST);
            nakSent = true;
            scheduleAck(Syndrome.SEQUENCE_ERROR);
        }
    }

    private void onDuplicate(Packet packet, long psn) {
        engine.counters.increment(Counter.DUPLICATE_REQUEST);
        if (!isMessage(packet.opcode())) {
            if (!resources.replay(packet, psn)) {
                engine.counters.increment(Counter.DROP_STALE);
            }
        } else if (lastMessagePsn == NOTHING) {
            engine.counters.increment(Counter.DROP_STALE);
        } else if (pendingSyndrome == NOTHING) {
            scheduleAck(Syndrome.ACK);
        }
    }

    private void scheduleAck(int syndrome) {
        pendingSyndrome = syndrome;
        engine.txScheduler.scheduleAck(this, syndrome != Syndrome.ACK);
    }

    private static boolean isMessage(Opcode opcode) {
        return opcode.operation == Operation.SEND || opcode.operation == Operation.WRITE;
    }
}
