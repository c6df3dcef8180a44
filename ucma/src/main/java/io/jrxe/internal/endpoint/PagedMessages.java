package io.jrxe.internal.endpoint;

import io.jrxe.internal.memory.BufferChain;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.queue.ByteQueue;
import io.jrxe.internal.queue.Cqe;
import io.jrxe.internal.queue.PagePool;
import io.jrxe.internal.queue.Ring;
import java.nio.ByteBuffer;

/** Messages that lie end to end in pages. */
final class PagedMessages implements MessageStore {
    final ByteQueue bytes;

    PagedMessages(PagePool pages) {
        bytes = new ByteQueue(pages);
    }

    @Override
    public byte[] copy(Cqe entry) {
        byte[] copy = new byte[MessageStore.lengthOf(entry)];
        bytes.copy(bytes.head(), ByteBuffer.wrap(copy), 0, copy.length);
        return copy;
    }

    @Override
    public void copy(Cqe entry, ByteBuffer into) throws Fault {
        bytes.copyTo(BufferChain.ofSlice(into.slice()), MessageStore.lengthOf(entry));
    }

    @Override
    public void release(Cqe entry) {
        bytes.discard(MessageStore.lengthOf(entry));
    }

    /** Drops what lies behind these messages. */
    void keepOnly(Ring<Cqe> unread) {
        int length = 0;
        for (long index = unread.head(); index < unread.tail(); index++) {
            length += MessageStore.lengthOf(unread.get(index));
        }
        bytes.truncate(length);
    }
}
