package io.jrxe.internal.endpoint;

import io.jrxe.internal.Internals;
import io.jrxe.internal.device.InnerQp;
import io.jrxe.internal.memory.BufferChain;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.memory.Mr;
import io.jrxe.internal.queue.ReceiveQueue;
import io.jrxe.internal.queue.RecvWqe;
import io.jrxe.verbs.ProtectionDomain;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Equal buffers that are kept posted on a queue pair or a shared receive queue. A receive's id is its slot. A slot is guarded
 * by the lock of the lane that has taken it.
 */
final class ReceiveBuffers {
    private final int count;
    private final int size;
    private final Mr region;
    private final RecvWqe wr = new RecvWqe();
    private ByteBuffer memory;
    private @Nullable ReceiveQueue queue;
    private @Nullable InnerQp owner;

    ReceiveBuffers(ProtectionDomain domain, int count, int size) {
        this.count = count;
        this.size = size;
        BufferChain chain = BufferChain.allocate((long) count * size);
        region = Mr.keyless(Internals.DOMAIN.of(domain)).lend(chain);
        memory = chain.views().get(0);
    }

    /** Comes once. {@code newOwner} is null for a shared queue. */
    void postAll(ReceiveQueue to, @Nullable InnerQp newOwner) {
        queue = to;
        owner = newOwner;
        for (int slot = 0; slot < count; slot++) {
            release(slot);
        }
    }

    /** Posts a buffer again, unless its queue pair has stopped. */
    void release(int slot) {
        ReceiveQueue to = queue;
        if (to != null && (owner == null || owner.failure() == null)) {
            to.lock();
            try {
                wr.id = slot;
                wr.local.clear();
                wr.local.add(region, (long) slot * size, size);
                to.add(wr);
            } finally {
                to.unlock();
            }
            if (owner != null) {
                owner.receivesPosted();
            }
        }
    }

    byte[] copy(int slot, int length) {
        byte[] bytes = new byte[length];
        memory.get(slot * size, bytes);
        return bytes;
    }

    void copy(int slot, int length, ByteBuffer into) throws Fault {
        BufferChain.writeUnregistered(memory, slot * size, into, length);
    }

    /** A closed endpoint may be kept for long, and should not keep this memory. */
    void free() {
        queue = null;
        region.lend(BufferChain.NONE);
        memory = ByteBuffer.allocate(0);
    }
}
