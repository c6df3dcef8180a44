package io.jrxe.internal.transport.rc;

import static io.jrxe.internal.transport.rc.ResponderState.FATAL;
import static io.jrxe.internal.transport.rc.ResponderState.FORCING;
import static io.jrxe.internal.transport.rc.ResponderState.IN_ORDER;
import static io.jrxe.internal.transport.rc.ResponderState.NAK_SENT;
import static io.jrxe.internal.transport.rc.ResponderState.REFUSING;
import static io.jrxe.internal.transport.rc.ResponderState.RNR_NAK_SENT;
import static io.jrxe.internal.transport.rc.ResponderState.STOPPED;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.transport.io.PendingAcks;
import io.jrxe.internal.transport.qp.MessagePlacer;
import io.jrxe.internal.transport.qp.Qp;
import io.jrxe.internal.transport.qp.Responder;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.Extension;
import io.jrxe.internal.wire.Opcode;
import io.jrxe.internal.wire.Operation;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.PacketWriter;
import io.jrxe.internal.wire.Psn;
import io.jrxe.internal.wire.Syndrome;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.Counter;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The RC responder: executes each request in PSN order, and acknowledges it. What comes early joins the {@link
 * KeptRequests}. {@link #scheduleAck} makes an ACK
 * or NAK pending, so that several are coalesced. {@link PendingAcks} then has {@link #stageAck} add it to the outgoing
 * batch, always after the READ and atomic responses before it.
 */
public final class RcResponder extends Responder {
    private static final int NOTHING = -1;
    /** Stands for an empty selective ACK, which asks for the expected PSN: after an RNR NAK, or for a READ that never came. */
    private static final int READY = -2;

    final ResponderResources resources = new ResponderResources(this);

    /** The message sequence number (MSN): how many requests are finished. */
    int msn;

    private final MessagePlacer placer = new MessagePlacer(this);
    private final RdAtomicExecutor rdAtomics = new RdAtomicExecutor(this);
    private final PendingAcks.Ack pendingAck = new PendingAck();
    private @Nullable KeptRequests kept;
    private ResponderState state = IN_ORDER;
    private int pendingSyndrome = NOTHING;

    /** The PSN for a plain ACK. Never a READ's or an atomic's, which Linux rxe would take for its response. */
    private long lastMessagePsn = NOTHING;

    /** The requester that has offered the {@link Extension}, or has agreed on it when it connected. */
    private @Nullable UdpAddress offeredBy;

    private boolean hasUnacknowledgedMessage;

    private @Nullable Fault fatal;
    private long fatalPsn;

    public RcResponder(Qp qp) {
        super(qp);
    }

    @Override
    @DontInline
    public void receive(Packet packet) {
        long psn = Psn.unwrap(packet.psn(), ePsn);
        if (hasFailed()) {
            io.counters.increment(Counter.DROP_OUT_OF_SEQUENCE);
        } else if (packet.opcode().isExtension()) {
            onExtension(packet, psn);
        } else if (psn < ePsn) {
            onDuplicate(packet, psn);
        } else if (psn > ePsn || state == FORCING || (kept != null && kept.next() != null)) {
            onEarly(packet, psn);
        } else if (!process(packet, qp.expectsReceives())) {
            onEarly(packet, psn);
        } else if (kept != null) {
            executeKept(kept, qp.expectsReceives());
        }
    }

    @Override
    public void onReceivePosted() {
        if (state == REFUSING) {
            state = RNR_NAK_SENT;
            if (isSelective() && pendingSyndrome == NOTHING) {
                scheduleAck(READY);
            }
        }
        endWait(true);
    }

    /** Goes on after a wait for a receive or for storage, during which no gap was told of. */
    void endWait(boolean mayWaitAgain) {
        if (kept != null && kept.next() != null) {
            executeKept(kept, mayWaitAgain);
        }
        if (kept != null && !isSelective() && state != FORCING && kept.areBehindGap()) {
            sendSequenceNak();
        }
    }

    /** Executes the requests whose turn has come: until one finds no receive and may wait, or else all of them. */
    private void executeKept(KeptRequests kept, boolean mayWait) {
        long startPsn = ePsn;
        for (Packet next = kept.next(); next != null && state != FORCING && !hasFailed(); next = kept.next()) {
            if (!process(next, mayWait)) {
                kept.awaitReceive();
                break;
            }
        }
        // The requester may be resending them, or waiting to hear of the next gap.
        boolean owesAck = ePsn > startPsn && lastMessagePsn == ePsn - 1;
        if (pendingSyndrome <= NOTHING && (owesAck || hasGapToTell())) {
            scheduleAck(Syndrome.ACK);
        }
    }

    /** Takes the request with the expected PSN. Returns false, having changed nothing, if it should wait for a receive. */
    @DontInline
    private boolean process(Packet packet, boolean mayWait) {
        long psn = ePsn;
        try {
            return execute(packet, psn, mayWait && state != REFUSING);
        } catch (Fault fault) {
            refuse(fault, psn);
            return true;
        }
    }

    @Override
    public void start(int psn) {
        super.start(psn);
        offeredBy = qp.attr.selective ? qp.path().destination() : null;
    }

    @Override
    public void resume() {
        resources.resume();
    }

    @Override
    public void onAttrChanged() {
        if (isSelective() && !qp.path().destination().equals(offeredBy)) {
            offeredBy = null;
            resources.setPace(0, 0);
        }
    }

    @Override
    public void flushAck() {
        if (hasUnacknowledgedMessage && pendingSyndrome <= NOTHING && state != STOPPED) {
            scheduleAck(Syndrome.ACK);
        }
    }

    @Override
    public void stop() {
        state = STOPPED;
        pendingSyndrome = NOTHING;
        resources.discard();
        if (kept != null) {
            kept.discard();
        }
    }

    /** Sends a fatal NAK once the responses before it have left, and then fails the queue pair. */
    void refuse(Fault fault, long psn) {
        state = FATAL;
        fatal = fault;
        fatalPsn = psn;
        scheduleAck(nakFor(fault));
    }

    void responsesSent() {
        if (pendingSyndrome != NOTHING) {
            scheduleAck(pendingSyndrome);
        }
    }

    /** Whether the {@link Extension} is in use. */
    boolean isSelective() {
        return offeredBy != null;
    }

    /** Holds back the response to the FLUSH just executed, and all that follows it, until {@link #onForced}. */
    void beginForcing() {
        state = FORCING;
        resources.holdLast();
    }

    void onForced(@Nullable Fault failure, long psn) {
        if (state == STOPPED) {
            return;
        } else if (state == FORCING) {
            state = pendingSyndrome == Syndrome.SEQUENCE_ERROR ? NAK_SENT : IN_ORDER;
        }
        resources.releaseLast(failure == null);
        if (failure != null) {
            refuse(failure, psn);
        } else {
            endWait(qp.expectsReceives());
        }
    }

    /** An ACK waits for the responses before it, unless it is selective. Returns false if the socket is full. */
    private boolean stageAckIfDue() {
        if (pendingSyndrome == READY) {
            pendingSyndrome = stageEmptySelectiveAck() ? NOTHING : READY;
            return pendingSyndrome == NOTHING;
        }
        if (pendingSyndrome == Syndrome.ACK && hasGapToTell()) {
            boolean staged = Objects.requireNonNull(kept).stageSelectiveAck();
            pendingSyndrome = staged ? NOTHING : pendingSyndrome;
            return staged;
        }
        if (pendingSyndrome == Syndrome.ACK && lastMessagePsn == NOTHING) {
            pendingSyndrome = NOTHING; // the gap has gone
        }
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
        PacketWriter packet = start(Opcode.ACKNOWLEDGE, psn, 0);
        if (packet != null) {
            packet.aeth(syndrome, msn);
            io.txBatch.commit();
        }
        return packet != null;
    }

    /** Begins a response, or returns null if the socket is full. */
    @Nullable
    PacketWriter start(Opcode opcode, long psn, int payloadLength) {
        return io.txBatch.start(qp.path(), null, opcode, qp.attr.destinationQp, psn, payloadLength);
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
            if (hasFailed()) {
                return true;
            }
        }
        placer.checkOrder(opcode);
        state = IN_ORDER;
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
                io.acks.onMessage();
            }
            if (packet.ackRequested() || pendingSyndrome > Syndrome.ACK) {
                scheduleAck(Syndrome.ACK);
            }
        } else if (mayWait) {
            return false;
        } else {
            io.counters.increment(Counter.SEND_RNR_ERR);
            state = REFUSING;
            scheduleAck(Syndrome.rnrNak(qp.attr.minRnrTimer));
            if (kept != null) {
                kept.discard();
            }
        }
        return true;
    }

    /** It is behind a gap, a FLUSH that is being forced, or a request that waits for a receive; or it is that request. */
    private void onEarly(Packet packet, long psn) {
        if (kept == null) {
            kept = new KeptRequests(this);
        }
        boolean behindGap = psn > ePsn && kept.next() == null && (isSelective() || state != FORCING);
        // A standard requester will send a READ or an atomic again, and should not get two answers.
        boolean wanted = !behindGap || isSelective() || (io.options.selectiveRecovery() && isMessage(packet.opcode()));
        if (awaitsRnrRetry() && psn > ePsn) {
            io.counters.increment(Counter.DROP_OUT_OF_SEQUENCE);
        } else if (!wanted || !kept.add(packet, psn)) {
            onNoRoom(packet, psn, behindGap);
        } else if (behindGap) {
            io.counters.increment(Counter.KEPT_OUT_OF_ORDER);
            tellGap(packet, kept.noteArrival(packet, psn));
        } else {
            kept.noteArrival(packet, psn);
            if (state != FORCING) {
                kept.awaitReceive();
            }
        }
    }

    private void onNoRoom(Packet packet, long psn, boolean behindGap) {
        if (!behindGap && state != FORCING) {
            endWait(false);
            if (psn == ePsn && (state == IN_ORDER || state == NAK_SENT)) {
                process(packet, false);
                return;
            }
        }
        io.counters.increment(Counter.DROP_OUT_OF_SEQUENCE);
        sendSequenceNak();
    }

    private void tellGap(Packet packet, boolean isNews) {
        if (!isSelective()) {
            sendSequenceNak();
        } else if (pendingSyndrome <= Syndrome.ACK && (isNews || packet.ackRequested())) {
            scheduleAck(Syndrome.ACK);
            if (isNews) {
                io.counters.increment(Counter.OUT_OF_SEQ_REQUEST);
                io.acks.expedite();
            }
        }
    }

    /** One for each gap. Behind a FLUSH it stays pending until that has been answered. */
    private void sendSequenceNak() {
        if (state == IN_ORDER || (state == FORCING && pendingSyndrome != Syndrome.SEQUENCE_ERROR)) {
            io.counters.increment(Counter.OUT_OF_SEQ_REQUEST);
            state = state == IN_ORDER ? NAK_SENT : state;
            scheduleAck(Syndrome.SEQUENCE_ERROR);
        }
    }

    private boolean awaitsRnrRetry() {
        return state == REFUSING || state == RNR_NAK_SENT;
    }

    private boolean hasFailed() {
        return state == FATAL || state == STOPPED;
    }

    private boolean hasGapToTell() {
        return isSelective() && kept != null && kept.areBehindGap();
    }

    private void onDuplicate(Packet packet, long psn) {
        if (Extension.isOffer(packet) && Extension.isAllowedBy(io.options)) {
            acceptOffer();
            return;
        }
        io.counters.increment(Counter.DUPLICATE_REQUEST);
        if (!isMessage(packet.opcode())) {
            if (!resources.replay(packet, psn)) {
                io.counters.increment(Counter.DROP_STALE);
            }
        } else if (lastMessagePsn == NOTHING) {
            io.counters.increment(Counter.DROP_STALE);
        } else if (pendingSyndrome <= NOTHING) {
            scheduleAck(Syndrome.ACK);
        }
    }

    /** The requester has gone back, so the answer need tell of nothing that is kept. */
    private void acceptOffer() {

        offeredBy = qp.path().destination();
        stageEmptySelectiveAck();
    }

    /** Returns false if the socket is full. */
    private boolean stageEmptySelectiveAck() {
        boolean started = start(Opcode.SELECTIVE_ACK, ePsn, 0) != null;
        if (started) {
            io.txBatch.commit();
        }
        return started;
    }

    private void onExtension(Packet packet, long psn) {
        if (!isSelective()) {
            io.rxDemux.drop(Counter.DROP_MALFORMED);
        } else if (packet.opcode().operation == Operation.RESEND && psn >= ePsn) {
            if (pendingSyndrome == NOTHING && state == IN_ORDER && (kept == null || kept.next() == null)) {
                scheduleAck(READY);
            }
        } else if (packet.opcode().operation == Operation.RESEND) {
            io.counters.increment(Counter.DUPLICATE_REQUEST);
            if (!resources.resend(packet, psn)) {
                io.counters.increment(Counter.DROP_STALE);
            }
        } else if (packet.payloadLength() == Extension.PACE_LENGTH) {
            int at = packet.payloadOffset();
            resources.setPace(packet.buffer.getLong(at), packet.buffer.getLong(at + Long.BYTES));
        }
    }

    private void scheduleAck(int syndrome) {
        pendingSyndrome = syndrome;
        if (syndrome != Syndrome.ACK) {
            io.acks.expedite();
        }
        io.acks.add(pendingAck);
    }

    private static boolean isMessage(Opcode opcode) {
        return opcode.operation == Operation.SEND || opcode.operation == Operation.WRITE;
    }

    private final class PendingAck extends PendingAcks.Ack {
        @Override
        protected long posts() {
            return qp.posts();
        }

        @Override
        protected @Nullable AddressVector path() {
            return qp.attr.destination;
        }

        @Override
        @DontInline
        protected boolean stage() {
            try {
                return stageAckIfDue();
            } catch (RuntimeException | Error e) {
                qp.abort(e);
                return true;
            }
        }
    }
}
