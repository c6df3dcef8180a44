package io.jrxe.internal.rsocket;

import static io.jrxe.internal.rsocket.PagePool.PAGE_BYTES;
import static java.util.Objects.requireNonNull;

import io.jrxe.internal.queue.Ring;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The part of a stream that is in memory, by positions that never wrap. While it is empty it holds no page. */
final class ByteQueue {
    private final PagePool pool;
    private final Ring<Page> pages = new Ring<>(Page::new);
    /** The position of the first page's first byte. */
    private long base;

    private long head;
    private long tail;

    ByteQueue(PagePool pool) {
        this.pool = pool;
    }

    long head() {
        return head;
    }

    long tail() {
        return tail;
    }

    int size() {
        return (int) (tail - head);
    }

    void append(ByteBuffer source, int offset, int length) {
        for (int done = 0, part; done < length; done += part, tail += part) {
            part = inOnePage(tail, length - done);
            lastPage().put(offsetOf(tail), source, offset + done, part);
        }
    }

    void append(byte value) {
        lastPage().put(offsetOf(tail), value);
        tail++;
    }

    void append(ByteBuf source, int offset, int length) {
        for (int done = 0, part; done < length; done += part, tail += part) {
            part = inOnePage(tail, length - done);
            source.getBytes(source.readerIndex() + offset + done, lastPage().array(), offsetOf(tail), part);
        }
    }

    void copy(long position, ByteBuffer target, int offset, int length) {
        for (int done = 0, part; done < length; done += part) {
            long at = position + done;
            part = inOnePage(at, length - done);
            target.put(offset + done, pageOf(at), offsetOf(at), part);
        }
    }

    void remove(ByteBuf target, int length) {
        for (int done = 0, part; done < length; done += part) {
            long at = head + done;
            part = inOnePage(at, length - done);
            target.writeBytes(pageOf(at).array(), offsetOf(at), part);
        }
        discard(length);
    }

    void discard(int length) {
        head += length;
        for (; !pages.isEmpty() && (head - base >= PAGE_BYTES || head == tail); base += PAGE_BYTES) {
            Page first = pages.remove();
            pool.give(requireNonNull(first.bytes));
            first.bytes = null;
        }
        if (head == tail) {
            base = tail;
        }
    }

    private ByteBuffer lastPage() {
        if (tail - base == (long) pages.size() * PAGE_BYTES) {
            ByteBuffer fresh = pool.take();
            pages.add().bytes = fresh;
        }
        return pageOf(tail);
    }

    private ByteBuffer pageOf(long position) {
        return requireNonNull(pages.get(pages.head() + (int) (position - base) / PAGE_BYTES).bytes);
    }

    private int offsetOf(long position) {
        return (int) (position - base) & (PAGE_BYTES - 1);
    }

    private int inOnePage(long position, int length) {
        return Math.min(length, PAGE_BYTES - offsetOf(position));
    }

    private static final class Page {
        @Nullable
        ByteBuffer bytes;
    }
}
