package io.jrxe.internal.endpoint;

import static io.jrxe.internal.runtime.Logging.LOG;

import io.jrxe.internal.Internals;
import io.jrxe.internal.device.InnerQp;
import io.jrxe.internal.memory.BufferChain;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.memory.Mr;
import io.jrxe.internal.queue.Cqe;
import io.jrxe.internal.queue.ReceiveQueue;
import io.jrxe.internal.queue.RecvWqe;
import io.jrxe.internal.queue.Ring;
import io.jrxe.verbs.ProtectionDomain;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Equal buffers that are kept posted on a queue pair or a shared receive queue. A receive's id is its slot. A slot is guarded
 * by the lock of the lane that has taken it.
 */
final class ReceiveBuffers implements MessageStore {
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
    private void release(int slot) {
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

    @Override
    public byte[] copy(Cqe entry) {
        byte[] bytes = new byte[MessageStore.lengthOf(entry)];
        memory.get(offsetOf(entry), bytes);
        return bytes;
    }

    @Override
    public void copy(Cqe entry, ByteBuffer into) throws Fault {
        BufferChain.writeUnregistered(memory, offsetOf(entry), into, MessageStore.lengthOf(entry));
    }

    @Override
    public void release(Cqe entry) {
        release((int) entry.id);
    }

    @Override
    public void drop(Cqe entry) {
        release(entry);
    }

    /** Unread messages move out of their buffers, which may be shared or about to go. */
    @Override
    public void stop(Ring<Cqe> unread, PagedMessages kept) {
        long end = unread.head();
        try {
            for (; end < unread.tail(); end++) {
                kept.bytes.append(memory, offsetOf(unread.get(end)), MessageStore.lengthOf(unread.get(end)));
            }
        } catch (OutOfMemoryError e) {
            LOG.log(Level.ERROR, "There is no memory for the unread messages of a closed endpoint", e);
        }
        for (long index = unread.head(); index < unread.tail(); index++) {
            release(unread.get(index));
        }
        unread.truncate(end);
    }

    private int offsetOf(Cqe entry) {
        return (int) entry.id * size;
    }

    /** A closed endpoint may be kept for long, and should not keep this memory. */
    void free() {
        queue = null;
        region.lend(BufferChain.NONE);
        memory = ByteBuffer.allocate(0);
    }
}
