package io.jrxe.uverbs.verbs;

import io.jrxe.internal.Internals;
import io.jrxe.internal.queue.ReceiveQueue;
import io.jrxe.internal.queue.RecvWqe;
import io.jrxe.uverbs.abi.Layout;
import io.jrxe.uverbs.ring.SharedRing;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.ReceiveRequest;
import java.nio.ByteBuffer;

/** Posting a receive makes no call. So it stays in its ring until a message needs it. Guarded by the lane lock. */
final class ReceiveRing {
    static final int SGE_ADDRESS = Layout.SGE.offset("addr"),
            SGE_LENGTH = Layout.SGE.offset("length"),
            SGE_KEY = Layout.SGE.offset("lkey");
    private static final int ID = Layout.RECEIVE_WQE.offset("wr_id"), SGES = Layout.RECEIVE_WQE.offset("dma.num_sge");

    final int maxSges;

    private final UserPd pd;
    private final ReceiveRequest request = new ReceiveRequest();
    private SharedRing ring;
    private int consumer;

    ReceiveRing(UserPd pd, int depth, int maxSges) {
        this.pd = pd;
        this.maxSges = maxSges;
        ring = allocate(depth);
    }

    SharedRing ring() {
        return ring;
    }

    int size() {
        return ring.distance(consumer, ring.producer());
    }

    /** Moves the oldest, if there is one, to the queue that the engine reads. */
    boolean moveOne(ReceiveQueue queue) {
        if (consumer == ring.producer()) {
            return false;
        }
        int at = ring.offsetOf(consumer);
        request.clear().id(ring.bytes.getLong(at + ID));
        RecvWqe receive = Internals.RECEIVE.of(request);
        try {
            readRanges(ring.bytes, at);
            queue.check(receive);
        } catch (BadRequest bad) {
            pd.context.shared.note("RECEIVE " + receive.id + ": " + bad.getMessage());
            request.local(pd.context.shared.closedRegion, 0, Long.MAX_VALUE);
        }
        queue.add(receive);
        consumer = ring.after(consumer);
        ring.setConsumer(consumer);
        return true;
    }

    void discard() {
        consumer = ring.producer();
        ring.setConsumer(consumer);
    }

    /** With no lock held. The provider posts no more until it has the new ring. */
    void resize(int depth) {
        SharedRing old = ring;
        SharedRing resized = allocate(depth);
        try {
            pd.context.lane.run(() -> {
                resized.takeOver(old, consumer, old.producer());
                ring = resized;
                consumer = 0;
            });
        } finally {
            pd.context.rings.free(ring.equals(old) ? resized : old);
        }
    }

    private SharedRing allocate(int depth) {
        return pd.context.rings.allocate(depth, Layout.RECEIVE_WQE.size + maxSges * Layout.SGE.size);
    }

    private void readRanges(ByteBuffer bytes, int wqe) throws BadRequest {
        int count = bytes.getInt(wqe + SGES);
        if (count < 0 || count > maxSges) {
            throw BadRequest.malformed("it has more ranges than its queue was made for");
        }
        for (int i = 0, at = wqe + Layout.RECEIVE_WQE.size; i < count; i++, at += Layout.SGE.size) {
            long address = bytes.getLong(at + SGE_ADDRESS);
            long length = Integer.toUnsignedLong(bytes.getInt(at + SGE_LENGTH));
            if (length > 0) {
                MemoryRegion region = pd.regionOf(bytes.getInt(at + SGE_KEY), address, length, true);
                request.addLocal(region, address - region.iova(), length);
            }
        }
    }
}
