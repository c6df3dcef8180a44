package io.jrxe.internal.memory;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** One buffer of a {@link BufferChain}. Each access either happens in full, or throws before it returns. */
public class Chunk {
    private static final VarHandle LONGS = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

    final ByteBuffer buffer;

    /** For a buffer that cannot fault: one on the heap, or one that we allocated. */
    public Chunk(ByteBuffer buffer) {
        this.buffer = buffer;
    }

    /** For memory that no buffer shows. The subclass overrides every access. */
    protected Chunk() {
        this(ByteBuffer.allocate(0));
    }

    /** For a user's buffer, which may fault. */
    public static Chunk of(ByteBuffer slice) {
        return slice.isDirect() ? new GuardedChunk(slice) : new Chunk(slice);
    }

    public int length() {
        return buffer.capacity();
    }

    public void read(int index, ByteBuffer target, int targetOffset, int length) {
        target.put(targetOffset, buffer, index, length);
    }

    /** Reads {@code count} pieces that follow each other here, and are {@code stride} apart in the target. */
    public void readRun(int index, ByteBuffer target, int targetOffset, int length, int count, int stride) {
        for (int i = 0; i < count; i++) {
            read(index + i * length, target, targetOffset + i * stride, length);
        }
    }

    public byte readByte(int index) {
        return buffer.get(index);
    }

    public void write(int index, ByteBuffer source, int sourceOffset, int length) {
        buffer.put(index, source, sourceOffset, length);
    }

    /** The reverse of {@link #readRun}. */
    public void writeRun(int index, ByteBuffer source, int sourceOffset, int length, int count, int stride) {
        for (int i = 0; i < count; i++) {
            write(index + i * length, source, sourceOffset + i * stride, length);
        }
    }

    public void writeByte(int index, byte value) {
        buffer.put(index, value);
    }

    /** Stores eight bytes in one piece. */
    public void writeWord(int index, ByteBuffer source, int sourceOffset) {
        LONGS.set(buffer, index, (long) LONGS.get(source, sourceOffset));
    }

    public long compareAndSwap(int index, long expected, long value) {
        return (long) LONGS.compareAndExchange(buffer, index, expected, value);
    }

    public long fetchAndAdd(int index, long addend) {
        return (long) LONGS.getAndAdd(buffer, index, addend);
    }

    /** Whether atomics work on the words of a region in which its first byte lies this far past an aligned one. */
    public boolean alignsWords(int phase) {
        return buffer.isDirect() && buffer.alignmentOffset(0, Long.BYTES) == phase;
    }

    boolean mapsFile() {
        return false;
    }

    /** Writes a range to its file, if it has one. This blocks, and alone needs no lock. */
    public void force(int index, int length) {}
}
