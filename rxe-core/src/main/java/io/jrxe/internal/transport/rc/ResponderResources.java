package io.jrxe.internal.transport.rc;

import io.jrxe.internal.memory.AccessFlags;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.memory.MemoryKey;
import io.jrxe.internal.queue.Ring;
import io.jrxe.internal.transport.congestion.Pacer;
import io.jrxe.internal.transport.io.TxBatch;
import io.jrxe.internal.transport.io.TxScheduler;
import io.jrxe.internal.transport.qp.Qp;
import io.jrxe.internal.wire.Extension;
import io.jrxe.internal.wire.Opcode;
import io.jrxe.internal.wire.Operation;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.PacketWriter;
import io.jrxe.internal.wire.Syndrome;
import org.jspecify.annotations.Nullable;

/**
 * The responses to an RC responder's latest READs, atomics and FLUSHes (Linux: {@code resp_res}). They leave in PSN
 * order, and are kept, so that a duplicate request is answered again without being executed again.
 */
final class ResponderResources extends TxScheduler.Sender {
    /** The responses to a longer READ are paced: as its requester asks, or else by its repeated requests. */
    static final int UNPACED_BYTES = 512 << 10;

    private static final int TURN_BYTES = 128 << 10;
    private static final int CATCH_UP_TURNS = 8;
    private static final long SLOWEST_PACE = 32 << 10;

    /** RESENDs take no turns, so those of one poll get no more than this. The requester asks again for the rest. */
    private static final int MAX_RESENT_BYTES = 1 << 20;

    private final RcResponder responder;
    private final Qp qp;
    private final TxBatch txBatch;
    private final Ring<Resource> resources = new Ring<>(Resource::new);
    private final Pacer longReads = new Pacer();

    /** At the rate that a selective requester asks for. */
    private final Pacer asked = new Pacer();

    /** The index of the first resource with packets to send. */
    private long cursor;

    private boolean lastLongReadWasClean;

    /** Digests cost READs a fifth of their rate, so they begin at the first repeat. A response without one counts as changed. */
    private boolean hasRepeated;

    private long resentNs;
    private long resentBytes;

    ResponderResources(RcResponder responder) {
        this.responder = responder;
        qp = responder.qp;
        txBatch = qp.io.txBatch;
        longReads.slowDown();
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
                longReads.speedUp();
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
        long index = indexOf(psn, packet.opcode().operation);
        if (index < 0 || !rewind(resources.get(index), packet, psn)) {
            return false;
        }
        cursor = Math.min(cursor, index);
        resume();
        return true;
    }

    /** Answers a RESEND at once, ahead of what is pending. Returns false if it is one too many, or matches nothing sent. */
    boolean resend(Packet request, long firstPsn) {
        long index = indexOf(firstPsn, Operation.READ);
        if (index < 0) {
            return false;
        }
        Resource resource = resources.get(index);
        int count = Math.min(PacketLayout.packetCount(request.dmaLength(), qp.mtu), Extension.MAX_RESENT_PACKETS);
        long endPsn = Math.min(firstPsn + count, resource.unsentPsn);
        if (firstPsn >= endPsn || (resource.length > 0 && !isWithin(resource, request, firstPsn))) {
            return false;
        }
        long cost = (endPsn - firstPsn) * (qp.mtu + TxBatch.PACKET_COST);
        resentBytes = cost + (resentNs == qp.io.now() ? resentBytes : 0);
        resentNs = qp.io.now();
        if (resentBytes > MAX_RESENT_BYTES) {
            return false;
        }
        asked.spend(cost, qp.io.now());
        for (long psn = firstPsn; psn < endPsn; psn++) {
            Opcode opcode = Opcode.readResponse(psn == resource.firstPsn, psn + 1 == resource.endPsn);
            try {
                if (stage(resource, opcode, psn, resource.length, 1) == 0) {
                    break;
                }
            } catch (Fault fault) {
                responder.stageAck(RcResponder.nakFor(fault), psn);
                break;
            }
        }
        return true;
    }

    /** In bytes a second, or 0 for no pacing. */
    void setPace(long rate, long minRttNs) {
        asked.setRate(rate <= 0 ? 0 : Math.max(SLOWEST_PACE, rate), minRttNs);
    }

    /**
     * Sends what is pending before a later request changes memory, as far as a bounded effort goes. Only a fence promises
     * that, so it gives way to the requester's pace.
     */
    void catchUp() {
        for (int turn = 0; turn < CATCH_UP_TURNS && !asked.isOn() && !txBatch.isBlocked() && takeTurn(); turn++) {}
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
        boolean asAsked = asked.isOn();
        boolean isLong = resources.get(cursor).length > UNPACED_BYTES;
        Pacer pacer = asAsked || !isLong ? asked : longReads;
        long allowance = qp.cnpLimiter.allow(asAsked || isLong ? qp.cnpLimiter.allow(TURN_BYTES, pacer) : TURN_BYTES);
        if (allowance == 0) {
            return false;
        }
        long start = txBatch.stagedBytes();
        boolean more = true;
        long limit = start + (asAsked ? allowance : qp.io.txScheduler.passBytes());
        while (more
                && txBatch.stagedBytes() < limit
                && (txBatch.stagedBytes() - start < allowance || !txBatch.isFull())) {
            Resource resource = resources.get(cursor);
            int most = (int) (limit - txBatch.stagedBytes()) / (qp.mtu + TxBatch.PACKET_COST) + 1;
            if (resource.held || isLong != resource.length > UNPACED_BYTES || !stageNext(resource, most)) {
                break;
            }
            skipSent();
            more = arePending();
        }
        qp.cnpLimiter.spend(txBatch.stagedBytes() - start);
        pacer.spend(txBatch.stagedBytes() - start, qp.io.now());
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
        resource.unsentPsn = psn;
        if (resource.digests != null) {
            resource.digests.clear();
        }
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
        if (!isWithin(resource, packet, psn)) {
            return false;
        }
        long length = packet.dmaLength();
        boolean onItsWay = resource.nextPsn <= psn && psn < resource.stopPsn;
        if (!onItsWay) {
            qp.io.txScheduler.onGoBack();
            if (resource.length > UNPACED_BYTES) {
                longReads.slowDown();
                lastLongReadWasClean = false;
            }
            resource.endOffset = (psn - resource.firstPsn) * qp.mtu + length;
            resource.everSent |= resource.endOffset < resource.length; // the requester will ask for the rest
            resource.sendFrom(psn, psn + PacketLayout.packetCount(length, qp.mtu));
        }
        return true;
    }

    private boolean isWithin(Resource resource, Packet request, long psn) {
        long offset = (psn - resource.firstPsn) * qp.mtu;
        return request.rkey() == resource.rkey
                && request.address() == resource.address + offset
                && request.dmaLength() > 0
                && request.dmaLength() <= resource.length - offset;
    }

    /** The resource of this operation that holds the PSN, or -1. */
    private long indexOf(long psn, Operation operation) {
        for (long index = resources.tail() - 1; index >= resources.head(); index--) {
            Resource resource = resources.get(index);
            if (psn >= resource.firstPsn) {
                return psn < resource.endPsn && resource.operation == operation ? index : -1;
            }
        }
        return -1;
    }

    /** Returns false if the socket is full or the READ has failed. */
    private boolean stageNext(Resource resource, long most) {
        long psn = resource.nextPsn;
        boolean atomic = resource.operation == Operation.COMPARE_SWAP || resource.operation == Operation.FETCH_ADD;
        boolean last = psn + 1 == resource.stopPsn;
        Opcode opcode = atomic ? Opcode.ATOMIC_ACKNOWLEDGE : Opcode.readResponse(psn == resource.startPsn, last);
        try {
            int count = stage(resource, opcode, psn, resource.endOffset, Math.min(most, resource.stopPsn - 1 - psn));
            resource.nextPsn += count;
            resource.everSent |= last && count > 0;
            return count > 0;
        } catch (Fault fault) {
            refuse(resource, fault);
            return false;
        }
    }

    /** Stages one packet or a run of middle ones, and returns how many: none if the socket is full. */
    private int stage(Resource resource, Opcode opcode, long psn, long endOffset, long most) throws Fault {
        long offset = (psn - resource.firstPsn) * qp.mtu;
        int size = (int) Math.min(qp.mtu, endOffset - offset);
        PacketWriter packet = responder.start(opcode, psn, size);
        if (packet == null) {
            return 0;
        }
        if (opcode.hasAeth()) {
            packet.aeth(Syndrome.ACK, resource.msn);
        }
        if (opcode.operation == Operation.ATOMIC_ACKNOWLEDGE) {
            packet.atomicResult(resource.result);
        }
        int at = packet.payloadOffset();
        boolean isChecked = responder.isSelective() && psn < resource.unsentPsn;
        hasRepeated |= isChecked;
        int count = opcode.isMiddle() && !isChecked ? txBatch.extend(most) : 1;
        if (size > 0) {
            // The rkey is checked for each batch, so that closing the region stops the transfer.
            long address = resource.address + offset;
            MemoryKey key = responder.lockRkey(resource.rkey, address, (long) count * size, AccessFlags.REMOTE_READ);
            int stride = PacketLayout.BTH_LENGTH + size + PacketLayout.ICRC_LENGTH;
            try {
                key.region().memory().readRun(key.offsetOf(address), packet.buffer, at, size, count, stride);
            } finally {
                key.unlock();
            }
            if (hasRepeated && responder.isSelective()) {
                digest(resource, packet, psn, count, size, stride);
            }
        }
        txBatch.commit();
        resource.unsentPsn = Math.max(resource.unsentPsn, psn + count);
        return count;
    }

    /** Remembers new responses, and marks a repeated one that has changed. The writer is at the last of them. */
    private void digest(Resource resource, PacketWriter packet, long psn, int count, int size, int stride) {
        if (resource.digests == null) {
            resource.digests = new ResponseDigests();
        }
        long index = psn - resource.firstPsn;
        int at = packet.payloadOffset() - (count - 1) * stride;
        if (psn >= resource.unsentPsn) {
            for (int i = 0; i < count; i++) {
                resource.digests.add(index + i, txBatch.view(at + i * stride, size));
            }
        } else if (!resource.digests.matches(index, txBatch.view(at, size))) {
            packet.solicited();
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

        long unsentPsn;

        @Nullable
        ResponseDigests digests;

        boolean everSent;
        boolean held;

        void sendFrom(long psn, long stop) {
            startPsn = psn;
            nextPsn = psn;
            stopPsn = stop;
        }
    }
}
