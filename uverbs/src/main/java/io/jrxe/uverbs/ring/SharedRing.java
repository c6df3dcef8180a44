package io.jrxe.uverbs.ring;

import io.jrxe.uverbs.abi.Errno;
import io.jrxe.uverbs.abi.Layout;
import io.jrxe.uverbs.abi.Struct;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * A ring that the provider maps too ({@code rxe_queue_buf}). The program can scribble on all of it, so we keep its
 * shape and our own index here, and mask the one that we read. Guarded by the lane lock.
 */
public final class SharedRing {
    private static final VarHandle INTS = MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());
    private static final int PRODUCER = Layout.RING.offset("producer_index");
    private static final int CONSUMER = Layout.RING.offset("consumer_index");
    private static final int ELEMENTS = Layout.RING.size;

    public final ByteBuffer bytes;

    final long fileOffset;
    private final int shift;
    private final int mask;

    SharedRing(ByteBuffer bytes, long fileOffset, int shift, int mask) {
        this.bytes = bytes.order(ByteOrder.nativeOrder());
        this.fileOffset = fileOffset;
        this.shift = shift;
        this.mask = mask;
        new Struct(Layout.RING, bytes, 0)
                .set("log2_elem_size", shift)
                .set("index_mask", mask)
                .set("producer_index", 0)
                .set("consumer_index", 0);
    }

    /** One slot always stays empty. */
    public int capacity() {
        return mask;
    }

    public int offsetOf(int index) {
        return ELEMENTS + (index << shift);
    }

    public int after(int index) {
        return (index + 1) & mask;
    }

    public int distance(int from, int to) {
        return (to - from) & mask;
    }

    public int producer() {
        return (int) INTS.getAcquire(bytes, PRODUCER) & mask;
    }

    public int consumer() {
        return (int) INTS.getAcquire(bytes, CONSUMER) & mask;
    }

    public void setProducer(int index) {
        INTS.setRelease(bytes, PRODUCER, index);
    }

    public void setConsumer(int index) {
        INTS.setRelease(bytes, CONSUMER, index);
    }

    /** Fills a new ring, whose elements have the same size, with those between two indexes of an old one. Returns how many. */
    public int takeOver(SharedRing old, int from, int to) {
        int count = old.distance(from, to);
        if (count > mask) {
            throw Errno.EINVAL.because("the queue holds " + count + " entries, so it cannot shrink to " + mask);
        }
        for (int i = 0, index = from; i < count; i++, index = old.after(index)) {
            bytes.put(offsetOf(i), old.bytes, old.offsetOf(index), 1 << shift);
        }
        setProducer(count);
        return count;
    }

    /** Tells the provider what to map, in an {@code mminfo}. */
    public void describe(Struct mapping) {
        mapping.set("offset", fileOffset).set("size", bytes.capacity());
    }
}
