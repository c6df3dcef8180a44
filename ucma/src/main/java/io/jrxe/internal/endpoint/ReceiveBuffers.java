package io.jrxe.internal.endpoint;

import io.jrxe.verbs.Access;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.ReceiveRequest;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/** Equal buffers that are kept posted on a queue pair or a shared receive queue. A receive's id is its slot. */
final class ReceiveBuffers {
    private final MemoryRegion region;

    private final int size;
    private volatile ByteBuffer memory;
    private Consumer<ReceiveRequest> queue = request -> {};

    ReceiveBuffers(ProtectionDomain domain, int count, int size) {
        region = domain.allocate((long) count * size, Access.LOCAL_WRITE);
        memory = region.buffer();
        this.size = size;
    }

    /** Comes once, before any completion. */
    void postAll(Consumer<ReceiveRequest> to) {
        queue = to;
        for (int slot = 0; slot < region.length() / size; slot++) {
            post(slot);
        }
    }

    void post(int slot) {
        try {
            queue.accept(new ReceiveRequest().id(slot).local(region, (long) slot * size, size));
        } catch (IllegalStateException closed) {
            // The queue has gone, and with it the need for buffers.
        }
    }

    ByteBuffer copy(int slot, int length) {
        byte[] bytes = new byte[length];
        memory.get(slot * size, bytes);
        return ByteBuffer.wrap(bytes);
    }

    boolean isClosed() {
        return region.isClosed();
    }

    void close() {
        region.close();
        memory = ByteBuffer.allocate(0); // a closed endpoint may be kept for long
    }
}
