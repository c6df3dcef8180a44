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
 * leaves later, merged with others, and always after the {@link Responses} before it.
 */
final class RcResponder extends Responder {
    private static final int NOTHING = -1;

    final Responses responses = new Responses(this);

    /** Whether the transmitter has it on its list. */
    boolean listed;

    /** The number of requests finished. */
    int msn;

    private final Assembler assembler = new Assembler(this);
    private final Operations operations = new Operations(this);
    private int owed = NOTHING;

    /** What a plain ACK bears. Never a READ's or an atomic's PSN, which Linux rxe would take for its answer. */
    private long lastMessagePsn = NOTHING;

    /** The requester has been told to go back, so what comes before the expected PSN does is dropped in silence. */
    private boolean toldToGoBack;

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
        long psn = Psn.unwrap(packet.psn(), expected);
        if (fatal != null) {
            engine.counters.increment(Counter.DROP_OUT_OF_SEQUENCE);
        } else if (psn < expected) {
            onDuplicate(packet, psn);
        } else if (psn > expected || forcing) {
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
        responses.resume();
    }

    @Override
    void settle() {
        if (hasUnacknowledgedMessage && owed == NOTHING && !stopped) {
            owe(Syndrome.ACK);
        }
    }

    @Override
    void stop() {
        stopped = true;
        owed = NOTHING;
        responses.discard();
    }

    /** Sends a fatal NAK once the responses before it have left, and then fails the queue pair. */
    void refuse(Fault fault, long psn) {
        fatal = fault;
        fatalPsn = psn;
        owe(nakFor(fault));
    }

    /** Nothing may overtake a FLUSH, so requests are dropped, and asked for again, while storage is forced. */
    void setForcing(boolean value) {
        forcing = value;
    }

    boolean isStopped() {
        return stopped;
    }

    void responsesSent() {
        if (owed != NOTHING) {
            owe(owed);
        }
    }

    /** Stages what is owed, if its time has come. Returns false if the socket is full. */
    boolean acknowledge() {
        if (owed == NOTHING || responses.arePending()) {
            return true;
        }
        long psn = fatal != null ? fatalPsn : (owed == Syndrome.ACK ? lastMessagePsn : expected);
        if (!stageAck(owed, psn)) {
            return false;
        }
        owed = NOTHING;
        hasUnacknowledgedMessage = false;
        if (fatal != null) {
            fail(fatal, psn);
        }
        return true;
    }

    /** Returns false if the socket is full. */
    boolean stageAck(int syndrome, long psn) {
        PacketWriter packet =
                engine.outbox.start(qp.path(), null, Opcode.ACKNOWLEDGE, qp.settings.destinationQp, psn, 0);
        if (packet != null) {
            packet.aeth(syndrome, msn);
            engine.outbox.commit();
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
        if (opcode.operation != Operation.READ && responses.arePending()) {
            responses.catchUp();
            if (fatal != null) {
                return;
            }
        }
        assembler.checkOrder(opcode);
        toldToGoBack = false;
        if (!isMessage(opcode)) {
            expected = operations.execute(packet, psn);
            owed = NOTHING; // its response says as much
            hasUnacknowledgedMessage = false;
        } else if (assembler.accept(packet)) {
            lastMessagePsn = Psn.unwrap(packet.psn(), psn);
            expected = lastMessagePsn + 1;
            if (opcode.last) {
                msn++;
                hasUnacknowledgedMessage = true;
                engine.transmitter.messageArrived();
            }
            if (packet.ackRequested() || owed > Syndrome.ACK) {
                owe(Syndrome.ACK);
            }
        } else {
            engine.counters.increment(Counter.SEND_RNR_ERR);
            toldToGoBack = true;
            owe(Syndrome.rnrNak(qp.settings.minRnrTimer));
        }
    }

    private void onGap() {
        engine.counters.increment(Counter.DROP_OUT_OF_SEQUENCE);
        if (!toldToGoBack) {
            engine.counters.increment(Counter.OUT_OF_SEQ_REQUEST);
            toldToGoBack = true;
            owe(Syndrome.SEQUENCE_ERROR);
        }
    }

    private void onDuplicate(Packet packet, long psn) {
        engine.counters.increment(Counter.DUPLICATE_REQUEST);
        if (!isMessage(packet.opcode())) {
            if (!responses.replay(packet, psn)) {
                engine.counters.increment(Counter.DROP_STALE);
            }
        } else if (lastMessagePsn == NOTHING) {
            engine.counters.increment(Counter.DROP_STALE);
        } else if (owed == NOTHING) {
            owe(Syndrome.ACK);
        }
    }

    private void owe(int syndrome) {
        owed = syndrome;
        engine.transmitter.owe(this, syndrome != Syndrome.ACK);
    }

    private static boolean isMessage(Opcode opcode) {
        return opcode.operation == Operation.SEND || opcode.operation == Operation.WRITE;
    }
}
