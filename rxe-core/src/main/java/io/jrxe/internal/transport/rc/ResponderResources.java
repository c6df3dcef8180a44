package io.jrxe.internal.transport.rc;

import io.jrxe.internal.memory.AccessFlags;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.memory.MemoryKey;
import io.jrxe.internal.queue.Ring;
import io.jrxe.internal.transport.congestion.Pacer;
import io.jrxe.internal.transport.io.TxBatch;
import io.jrxe.internal.transport.io.TxScheduler;
import io.jrxe.internal.transport.qp.Qp;
import io.jrxe.internal.wire.Opcode;
import io.jrxe.internal.wire.Operation;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.PacketWriter;
import io.jrxe.internal.wire.Syndrome;
import java.nio.ByteBuffer;

/**
 * The responses to an RC responder's latest READs, atomics and FLUSHes (Linux: {@code resp_res}). They leave in PSN
 * order, and are kept, so that a duplicate request is answered again without being executed again.
 */
final class ResponderResources extends TxScheduler.Sender {
    /** A longer READ was not cut to a window by its requester, so its responses are paced. */
    static final int UNPACED_BYTES = 512 << 10;

    private static final int TURN_BYTES = 128 << 10;
    private static final int CATCH_UP_TURNS = 8;

    private final RcResponder responder;
    private final Qp qp;
    private final TxBatch txBatch;
    private final Ring<Resource> resources = new Ring<>(Resource::new);
    private final Pacer pacer = new Pacer(true);

    /** The index of the first resource with packets to send. */
    private long cursor;

    private boolean lastLongReadWasClean;

    ResponderResources(RcResponder responder) {
        this.responder = responder;
        qp = responder.qp;
        txBatch = qp.io.txBatch;
    }

    boolean arePending() {
        return cursor < resources.tail();
    }

    /** Frees the oldest resource if need be. Linux rxe rounds its depth up to a power of two, so we keep as many. */
    void makeRoom() throws Fault {
        int depth = qp.attr.maxResponderReads;
        int slots = depth <= 1 ? depth : Integer.highestOneBit(depth - 1) * 2;
        while (resources.size() >= slots) {
            if (slots == 0 || !resources.first().everSent) {
                throw new Fault(
                        Fault.Category.VIOLATION,
                        "more READs and atomics are unanswered than maxResponderReads, " + depth);
            }
            resources.remove();
        }
        cursor = Math.max(cursor, resources.head());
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
        Resource resource = add(psn, Operation.READ, PacketLayout.packetCount(length, qp.mtu));
        resource.address = address;
        resource.rkey = key;
        resource.length = length;
        resource.endOffset = length;
        return resource.endPsn;
    }

    long addResult(long psn, Operation operation, long result) {
        Resource resource = add(psn, operation, 1);
        resource.result = result;
        return resource.endPsn;
    }

    void holdLast() {
        resources.get(resources.tail() - 1).held = true;
    }

    void releaseLast(boolean succeeded) {
        resources.get(resources.tail() - 1).held = false;
        if (!succeeded) {
            resources.truncate(resources.tail() - 1);
        }
        resume();
    }

    /** Answers a duplicate again, or returns false if it matches nothing that is remembered. */
    boolean replay(Packet packet, long psn) {
        for (long index = resources.tail() - 1; index >= resources.head(); index--) {
            Resource resource = resources.get(index);
            if (psn >= resource.firstPsn) {
                if (psn >= resource.endPsn
                        || resource.operation != packet.opcode().operation
                        || !rewind(resource, packet, psn)) {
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
        for (int turn = 0; turn < CATCH_UP_TURNS && !txBatch.isBlocked() && takeTurn(); turn++) {}
    }

    void resume() {
        if (arePending()) {
            qp.io.txScheduler.schedule(this);
        }
    }

    void discard() {
        resources.truncate(resources.head());
        cursor = resources.tail();
    }

    @Override
    public boolean takeTurn() {
        if (!arePending()) {
            return false;
        }
        boolean paced = resources.get(cursor).length > UNPACED_BYTES;
        long allowance = qp.cnpLimiter.allow(paced ? qp.cnpLimiter.allow(TURN_BYTES, pacer) : TURN_BYTES);
        if (allowance == 0) {
            return false;
        }
        long start = txBatch.stagedBytes();
        boolean more = true;
        long limit = start + qp.io.txScheduler.passBytes();
        while (more
                && txBatch.stagedBytes() < limit
                && (txBatch.stagedBytes() - start < allowance || !txBatch.isFull())) {
            Resource resource = resources.get(cursor);
            int most = (int) (limit - txBatch.stagedBytes()) / (qp.mtu + TxBatch.PACKET_COST) + 1;
            if (resource.held || paced != resource.length > UNPACED_BYTES || !stage(resource, most)) {
                break;
            }
            skipSent();
            more = arePending();
        }
        qp.cnpLimiter.spend(txBatch.stagedBytes() - start);
        if (paced) {
            pacer.spend(txBatch.stagedBytes() - start, qp.io.now());
        }
        if (!arePending()) {
            responder.responsesSent();
        }
        return arePending() && !resources.get(cursor).held;
    }

    @Override
    public void abort(Throwable thrown) {
        qp.abort(thrown);
    }

    private Resource add(long psn, Operation operation, int packets) {
        Resource resource = resources.add();
        resource.operation = operation;
        resource.firstPsn = psn;
        resource.endPsn = psn + packets;
        resource.msn = ++responder.msn;
        resource.length = 0;
        resource.endOffset = 0;
        resource.everSent = false;
        resource.held = false;
        resource.sendFrom(psn, resource.endPsn);
        resume();
        return resource;
    }

    /**
     * A duplicate READ must match its rkey and range. The rest match by PSN alone: Linux rxe resends them with address
     * 0.
     */
    private boolean rewind(Resource resource, Packet packet, long psn) {
        if (resource.operation != Operation.READ || resource.length == 0) {
            resource.sendFrom(psn, resource.endPsn);
            return true;
        }
        long offset = (psn - resource.firstPsn) * qp.mtu;
        long length = packet.dmaLength();
        if (packet.rkey() != resource.rkey
                || packet.address() != resource.address + offset
                || length == 0
                || length > resource.length - offset) {
            return false;
        }
        boolean onItsWay = resource.nextPsn <= psn && psn < resource.stopPsn;
        if (!onItsWay) {
            qp.io.txScheduler.onLoss();
            if (resource.length > UNPACED_BYTES) {
                pacer.slowDown();
                lastLongReadWasClean = false;
            }
            resource.endOffset = offset + length;
            resource.everSent |= resource.endOffset < resource.length; // the requester will ask for the rest
            resource.sendFrom(psn, psn + PacketLayout.packetCount(length, qp.mtu));
        }
        return true;
    }

    /** Stages one packet or a run of middle ones. Returns false if the socket is full or the READ has failed. */
    private boolean stage(Resource resource, long most) {
        long psn = resource.nextPsn;
        long offset = (psn - resource.firstPsn) * qp.mtu;
        int size = (int) Math.min(qp.mtu, resource.endOffset - offset);
        boolean atomic = resource.operation == Operation.COMPARE_SWAP || resource.operation == Operation.FETCH_ADD;
        boolean last = psn + 1 == resource.stopPsn;
        Opcode opcode = atomic ? Opcode.ATOMIC_ACKNOWLEDGE : Opcode.readResponse(psn == resource.startPsn, last);
        PacketWriter packet = txBatch.start(qp.path(), null, opcode, qp.attr.destinationQp, psn, size);
        if (packet == null) {
            return false;
        }
        if (opcode.hasAeth()) {
            packet.aeth(Syndrome.ACK, resource.msn);
        }
        if (atomic) {
            packet.atomicResult(resource.result);
        }
        int at = packet.payloadOffset();
        int count = opcode.isMiddle() ? txBatch.extend(Math.min(most, resource.stopPsn - 1 - psn)) : 1;
        if (size > 0 && !fill(packet.buffer, at, count, size, resource)) {
            return false;
        }
        txBatch.commit();
        resource.nextPsn += count;
        resource.everSent |= last;
        return true;
    }

    /** The rkey is checked for each batch, so that closing the region stops the transfer. */
    private boolean fill(ByteBuffer batch, int at, int count, int size, Resource resource) {
        try {
            long address = resource.address + (resource.nextPsn - resource.firstPsn) * qp.mtu;
            MemoryKey memoryKey =
                    responder.checkRkey(resource.rkey, address, (long) count * size, AccessFlags.REMOTE_READ);
            int stride = PacketLayout.BTH_LENGTH + size + PacketLayout.ICRC_LENGTH;
            memoryKey.region().memory().readRun(memoryKey.offsetOf(address), batch, at, size, count, stride);
            return true;
        } catch (Fault fault) {
            refuse(resource, fault);
            return false;
        }
    }

    /** A repeated READ gets its NAK without failing this QP, since it may be a stale duplicate of a finished one. */
    private void refuse(Resource resource, Fault fault) {
        if (!resource.everSent) {
            discard();
            responder.refuse(fault, resource.nextPsn);
        } else if (responder.stageAck(RcResponder.nakFor(fault), resource.nextPsn)) {
            resource.stopPsn = resource.nextPsn;
            skipSent();
        }
    }

    private void skipSent() {
        while (arePending() && resources.get(cursor).nextPsn == resources.get(cursor).stopPsn) {
            cursor++;
        }
    }

    private static final class Resource {
        // The request.
        Operation operation = Operation.READ;
        long firstPsn;
        long endPsn;
        long address;
        int rkey;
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
