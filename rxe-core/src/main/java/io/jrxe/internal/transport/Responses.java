package io.jrxe.internal.transport;

import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.memory.Grant;
import io.jrxe.internal.memory.Rights;
import io.jrxe.internal.queue.Ring;
import io.jrxe.internal.wire.Layout;
import io.jrxe.internal.wire.Opcode;
import io.jrxe.internal.wire.Operation;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.PacketWriter;
import io.jrxe.internal.wire.Syndrome;
import java.nio.ByteBuffer;

/**
 * The answers to an RC responder's latest READs, atomics and FLUSHes. They leave in PSN order, and are remembered, so
 * that a repeated request is answered again without being carried out again.
 */
final class Responses extends Transmitter.Sender {
    /** A longer READ was not cut to a window by its requester, so its responses are paced. */
    static final int UNPACED_BYTES = 512 << 10;

    private static final int TURN_BYTES = 128 << 10;
    private static final int CATCH_UP_TURNS = 8;

    private final RcResponder responder;
    private final Qp qp;
    private final Outbox outbox;
    private final Ring<Answer> answers = new Ring<>(Answer::new);
    private final Pacer pacer = new Pacer(true);

    /** The index of the first answer with packets to send. */
    private long cursor;

    private boolean lastLongReadWasClean;

    Responses(RcResponder responder) {
        this.responder = responder;
        qp = responder.qp;
        outbox = qp.engine.outbox;
    }

    boolean arePending() {
        return cursor < answers.tail();
    }

    /** Forgets the oldest answer if need be. Linux rxe rounds its depth up to a power of two, so we keep as many. */
    void makeRoom() throws Fault {
        int depth = qp.settings.maxResponderReads;
        int slots = depth <= 1 ? depth : Integer.highestOneBit(depth - 1) * 2;
        while (answers.size() >= slots) {
            if (slots == 0 || !answers.first().everSent) {
                throw new Fault(
                        Fault.Kind.VIOLATION, "more READs and atomics are unanswered than maxResponderReads, " + depth);
            }
            answers.remove();
        }
        cursor = Math.max(cursor, answers.head());
        skipSent();
    }

    /** Returns the PSN after the last response. */
    long addRead(long psn, long address, int key, long length) {
        if (length > UNPACED_BYTES) {
            if (lastLongReadWasClean) {
                pacer.speedUp();
            }
            lastLongReadWasClean = true;
        }
        Answer answer = add(psn, Operation.READ, Layout.packetCount(length, qp.mtu));
        answer.address = address;
        answer.key = key;
        answer.length = length;
        answer.endOffset = length;
        return answer.endPsn;
    }

    long addResult(long psn, Operation operation, long result) {
        Answer answer = add(psn, operation, 1);
        answer.result = result;
        return answer.endPsn;
    }

    void holdLast() {
        answers.get(answers.tail() - 1).held = true;
    }

    void releaseLast(boolean succeeded) {
        answers.get(answers.tail() - 1).held = false;
        if (!succeeded) {
            answers.truncate(answers.tail() - 1);
        }
        resume();
    }

    /** Answers a duplicate again, or returns false if it matches nothing that is remembered. */
    boolean replay(Packet packet, long psn) {
        for (long index = answers.tail() - 1; index >= answers.head(); index--) {
            Answer answer = answers.get(index);
            if (psn >= answer.firstPsn) {
                if (psn >= answer.endPsn
                        || answer.operation != packet.opcode().operation
                        || !rewind(answer, packet, psn)) {
                    return false;
                }
                cursor = Math.min(cursor, index);
                resume();
                return true;
            }
        }
        return false;
    }

    /** Sends what is pending before a later request changes memory, as far as a bounded effort goes. */
    void catchUp() {
        for (int turn = 0; turn < CATCH_UP_TURNS && !outbox.isBlocked() && takeTurn(); turn++) {}
    }

    void resume() {
        if (arePending()) {
            qp.engine.transmitter.schedule(this);
        }
    }

    void discard() {
        answers.truncate(answers.head());
        cursor = answers.tail();
    }

    @Override
    boolean takeTurn() {
        if (!arePending()) {
            return false;
        }
        boolean paced = answers.get(cursor).length > UNPACED_BYTES;
        long allowance = qp.throttle.allow(paced ? qp.throttle.allow(TURN_BYTES, pacer) : TURN_BYTES);
        if (allowance == 0) {
            return false;
        }
        long start = outbox.stagedBytes();
        boolean more = true;
        long limit = start + qp.engine.transmitter.passBytes();
        while (more && outbox.stagedBytes() < limit && (outbox.stagedBytes() - start < allowance || !outbox.isFull())) {
            Answer answer = answers.get(cursor);
            int most = (int) (limit - outbox.stagedBytes()) / (qp.mtu + Peer.PACKET_COST) + 1;
            if (answer.held || paced != answer.length > UNPACED_BYTES || !stage(answer, most)) {
                break;
            }
            skipSent();
            more = arePending();
        }
        qp.throttle.spend(outbox.stagedBytes() - start);
        if (paced) {
            pacer.spend(outbox.stagedBytes() - start, qp.engine.now());
        }
        if (!arePending()) {
            responder.responsesSent();
        }
        return arePending() && !answers.get(cursor).held;
    }

    @Override
    void abort(Throwable thrown) {
        qp.abort(thrown);
    }

    private Answer add(long psn, Operation operation, int packets) {
        Answer answer = answers.add();
        answer.operation = operation;
        answer.firstPsn = psn;
        answer.endPsn = psn + packets;
        answer.msn = ++responder.msn;
        answer.length = 0;
        answer.endOffset = 0;
        answer.everSent = false;
        answer.held = false;
        answer.sendFrom(psn, answer.endPsn);
        resume();
        return answer;
    }

    /** Other duplicates are matched by PSN alone: Linux rxe resends them with address 0. */
    private boolean rewind(Answer answer, Packet packet, long psn) {
        if (answer.operation != Operation.READ || answer.length == 0) {
            answer.sendFrom(psn, answer.endPsn);
            return true;
        }
        long offset = (psn - answer.firstPsn) * qp.mtu;
        long length = packet.dmaLength();
        if (packet.key() != answer.key
                || packet.address() != answer.address + offset
                || length == 0
                || length > answer.length - offset) {
            return false;
        }
        boolean onItsWay = answer.nextPsn <= psn && psn < answer.stopPsn;
        if (!onItsWay) {
            qp.engine.transmitter.sawLoss();
            if (answer.length > UNPACED_BYTES) {
                pacer.slowDown();
                lastLongReadWasClean = false;
            }
            answer.endOffset = offset + length;
            answer.everSent |= answer.endOffset < answer.length; // the requester will ask for the rest
            answer.sendFrom(psn, psn + Layout.packetCount(length, qp.mtu));
        }
        return true;
    }

    /** Stages one packet or a run of middle ones. Returns false if the socket is full or the READ has failed. */
    private boolean stage(Answer answer, long most) {
        long psn = answer.nextPsn;
        long offset = (psn - answer.firstPsn) * qp.mtu;
        int size = (int) Math.min(qp.mtu, answer.endOffset - offset);
        boolean atomic = answer.operation == Operation.COMPARE_SWAP || answer.operation == Operation.FETCH_ADD;
        boolean last = psn + 1 == answer.stopPsn;
        Opcode opcode = atomic ? Opcode.ATOMIC_ACKNOWLEDGE : Opcode.readResponse(psn == answer.startPsn, last);
        PacketWriter packet = outbox.start(qp.path(), null, opcode, qp.settings.destinationQp, psn, size);
        if (packet == null) {
            return false;
        }
        if (opcode.hasAeth()) {
            packet.aeth(Syndrome.ACK, answer.msn);
        }
        if (atomic) {
            packet.atomicResult(answer.result);
        }
        int at = packet.payloadOffset();
        int count = opcode.isMiddle() ? outbox.extend(Math.min(most, answer.stopPsn - 1 - psn)) : 1;
        if (size > 0 && !fill(packet.buffer(), at, count, size, answer)) {
            return false;
        }
        outbox.commit();
        answer.nextPsn += count;
        answer.everSent |= last;
        return true;
    }

    /** The key is checked for each batch, so that closing the region stops the transfer. */
    private boolean fill(ByteBuffer batch, int at, int count, int size, Answer answer) {
        try {
            long address = answer.address + (answer.nextPsn - answer.firstPsn) * qp.mtu;
            Grant grant = responder.grant(answer.key, address, (long) count * size, Rights.REMOTE_READ);
            int stride = Layout.BTH_LENGTH + size + Layout.ICRC_LENGTH;
            grant.region().memory().readRun(grant.offsetOf(address), batch, at, size, count, stride);
            return true;
        } catch (Fault fault) {
            refuse(answer, fault);
            return false;
        }
    }

    /** A repeat may be a stale duplicate of a finished READ. So it gets its NAK, and the requester knows whether to fail. */
    private void refuse(Answer answer, Fault fault) {
        if (!answer.everSent) {
            discard();
            responder.refuse(fault, answer.nextPsn);
        } else if (responder.stageAck(RcResponder.nakFor(fault), answer.nextPsn)) {
            answer.stopPsn = answer.nextPsn;
            skipSent();
        }
    }

    private void skipSent() {
        while (arePending() && answers.get(cursor).nextPsn == answers.get(cursor).stopPsn) {
            cursor++;
        }
    }

    private static final class Answer {
        // The request.
        Operation operation = Operation.READ;
        long firstPsn;
        long endPsn;
        long address;
        int key;
        long length;
        long result;
        int msn;

        // The run of packets that is being sent.
        long startPsn;
        long nextPsn;
        long stopPsn;
        long endOffset;

        boolean everSent;
        boolean held;

        void sendFrom(long psn, long stop) {
            startPsn = psn;
            nextPsn = psn;
            stopPsn = stop;
        }
    }
}
