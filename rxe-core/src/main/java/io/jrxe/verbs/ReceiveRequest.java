package io.jrxe.verbs;

import io.jrxe.internal.Internals;
import io.jrxe.internal.queue.ReceiveQueue;
import io.jrxe.internal.queue.RecvWqe;
import java.util.Objects;

/**
 * Where a message is to land ({@code ibv_recv_wr}). Posting copies it, so one object can be changed and posted again
 * and again. With no range it takes an empty message, or a WRITE's immediate data. Not thread safe.
 */
public final class ReceiveRequest {

    static {
        Internals.RECEIVE.define(request -> request.wr);
    }

    final RecvWqe wr = new RecvWqe();
    final ReceiveRequest[] asArray = {this};

    /** Makes a request with id 0 and no range. */
    public ReceiveRequest() {}

    /** Sets the number that its completion will bear. */
    public ReceiveRequest id(long id) {
        wr.id = id;
        return this;
    }

    /** Makes a whole region the only range. */
    public ReceiveRequest local(MemoryRegion region) {
        return local(region, 0, region.length());
    }

    /** Makes part of a region the only range. */
    public ReceiveRequest local(MemoryRegion region, long offset, long length) {
        wr.local.clear();
        return addLocal(region, offset, length);
    }

    /** Appends a range to scatter into ({@code ibv_sge}). */
    public ReceiveRequest addLocal(MemoryRegion region, long offset, long length) {
        wr.local.add(region.region, offset, length);
        return this;
    }

    /** Makes it as new. */
    public ReceiveRequest clear() {
        wr.local.clear();
        return id(0);
    }

    /** Queues copies of all of them, or throws and queues none. */
    static void addAll(ReceiveQueue queue, ReceiveRequest[] requests, int count) {
        Objects.checkFromIndexSize(0, count, requests.length);
        queue.checkRoom(count);
        for (int i = 0; i < count; i++) {
            queue.check(requests[i].wr);
        }
        for (int i = 0; i < count; i++) {
            queue.add(requests[i].wr);
        }
    }
}
