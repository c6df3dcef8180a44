package io.jrxe.internal.memory;

import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.MappedByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Buffers joined into one range with {@code long} offsets. Callers check ranges, and hold the engine lock.
 *
 * <p>A mapped file may be truncated at any time. Native code that touched it would kill the JVM, so this memory is only
 * ever copied, which throws instead.
 */
public final class Memory {
    public static final Memory NONE = new Memory(List.of(), false);

    private static final VarHandle LONGS = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());
    private static final int CHUNK = 1 << 30;
    private static final int CACHE_LINE = 64;

    private final ByteBuffer[] buffers;
    private final long[] ends;
    private final boolean mayFault;
    private final ByteBuffer probe = ByteBuffer.allocate(1);

    private Memory(List<ByteBuffer> parts, boolean mayFault) {
        this.mayFault = mayFault;
        buffers = parts.stream()
                .filter(ByteBuffer::hasRemaining)
                .map(ByteBuffer::slice)
                .toArray(ByteBuffer[]::new);
        ends = new long[buffers.length];
        Arrays.setAll(ends, i -> startOf(i) + buffers[i].capacity());
    }

    /** The bytes between each buffer's position and limit. */
    public static Memory of(List<ByteBuffer> buffers) {
        // Nothing tells a mapped buffer from another direct one.
        return new Memory(buffers, buffers.stream().anyMatch(ByteBuffer::isDirect));
    }

    /** Zeroed direct memory, aligned to a cache line. */
    public static Memory allocate(long length) {
        List<ByteBuffer> chunks = new ArrayList<>();
        for (long left = length; left > 0; left -= CHUNK) {
            chunks.add(allocateAligned((int) Math.min(left, CHUNK)));
        }
        return new Memory(chunks, false);
    }

    public static ByteBuffer allocateAligned(int length) {
        ByteBuffer raw = ByteBuffer.allocateDirect(length + CACHE_LINE);
        return raw.slice(-raw.alignmentOffset(0, CACHE_LINE) & (CACHE_LINE - 1), length);
    }

    public long length() {
        return startOf(ends.length);
    }

    public List<ByteBuffer> views() {
        return Arrays.stream(buffers).map(ByteBuffer::duplicate).toList();
    }

    public boolean isReadOnly() {
        return Arrays.stream(buffers).anyMatch(ByteBuffer::isReadOnly);
    }

    /** How far the first byte lies past an aligned word. */
    public int wordPhase() {
        return buffers.length > 0 && buffers[0].isDirect() ? buffers[0].alignmentOffset(0, Long.BYTES) : 0;
    }

    /** Whether each aligned word, with the first byte at this address, is an aligned word of one direct buffer. */
    public boolean supportsAtomics(long iova) {
        for (int i = 0; i < buffers.length; i++) {
            long phase = (iova + startOf(i)) & 7;
            if (!buffers[i].isDirect() || buffers[i].alignmentOffset(0, Long.BYTES) != phase || (i > 0 && phase != 0)) {
                return false;
            }
        }
        return true;
    }

    public void read(long offset, ByteBuffer target, int targetOffset, int length) throws Fault {
        copy(offset, target, targetOffset, length, false);
    }

    /** Reads {@code count} pieces that follow each other here, and are {@code stride} apart in the target. */
    public void readRun(long offset, ByteBuffer target, int targetOffset, int length, int count, int stride)
            throws Fault {
        for (int i = 0; i < count; i++, offset += length, targetOffset += stride) {
            read(offset, target, targetOffset, length);
        }
    }

    public void write(long offset, ByteBuffer source, int sourceOffset, int length) throws Fault {
        copy(offset, source, sourceOffset, length, true);
    }

    /** Writes so that whoever sees the last byte also sees those before it. A bulk copy promises no order. */
    public void writeLastByteLast(long offset, ByteBuffer source, int sourceOffset, int length) throws Fault {
        int last = length - 1;
        write(offset, source, sourceOffset, last);
        VarHandle.releaseFence();
        int i = indexOf(offset + last);
        buffers[i].put(checkedIndex(i, offset + last), source.get(sourceOffset + last));
    }

    public byte readByte(long offset) throws Fault {
        int i = indexOf(offset);
        return buffers[i].get(checkedIndex(i, offset));
    }

    public long compareAndSwap(long offset, long expected, long value) throws Fault {
        int i = indexOf(offset);
        return (long) LONGS.compareAndExchange(buffers[i], checkedIndex(i, offset), expected, value);
    }

    public long fetchAndAdd(long offset, long addend) throws Fault {
        int i = indexOf(offset);
        return (long) LONGS.getAndAdd(buffers[i], checkedIndex(i, offset), addend);
    }

    /** Stores eight bytes after all earlier stores, and in one piece where they lie in one buffer. */
    public void writeWord(long offset, ByteBuffer source, int sourceOffset) throws Fault {
        VarHandle.releaseFence();
        int i = indexOf(offset);
        if (offset + Long.BYTES <= ends[i]) {
            LONGS.set(buffers[i], checkedIndex(i, offset), (long) LONGS.get(source, sourceOffset));
        } else {
            write(offset, source, sourceOffset, Long.BYTES);
        }
    }

    /** Forces the mapped parts of a range to storage. This blocks, and alone needs no lock. */
    public void force(long offset, long length) throws Fault {
        for (int i = 0; i < buffers.length; i++) {
            long from = Math.max(offset, startOf(i));
            long to = Math.min(offset + length, ends[i]);
            if (from < to && buffers[i] instanceof MappedByteBuffer mapped) {
                try {
                    mapped.force((int) (from - startOf(i)), (int) (to - from));
                } catch (UncheckedIOException | IllegalStateException e) {
                    throw new Fault(Fault.Kind.LOCAL_MEMORY, "the mapped file cannot be forced: " + e.getMessage());
                }
            }
        }
    }

    private void copy(long offset, ByteBuffer other, int otherOffset, int length, boolean inwards) throws Fault {
        try {
            if (buffers.length == 1 && length > 0) {
                copy(buffers[0], (int) offset, other, otherOffset, length, inwards);
                return;
            }
            for (int done = 0, i = indexOf(offset); done < length; i++) {
                int index = (int) (offset + done - startOf(i));
                int part = Math.min(length - done, buffers[i].capacity() - index);
                copy(buffers[i], index, other, otherOffset + done, part, inwards);
                done += part;
            }
        } catch (InternalError | IllegalStateException e) {
            throw unreadable(offset);
        }
    }

    private void copy(ByteBuffer buffer, int index, ByteBuffer other, int otherOffset, int length, boolean inwards) {
        if (inwards) {
            buffer.put(index, other, otherOffset, length);
        } else {
            other.put(otherOffset, buffer, index, length);
        }
        if (mayFault) {
            touch(buffer, index + length - 1);
        }
    }

    /** Where a byte is in buffer i, having made sure that it is still there: a faulting atomic can kill the JVM. */
    private int checkedIndex(int i, long offset) throws Fault {
        int index = (int) (offset - startOf(i));
        if (mayFault) {
            try {
                touch(buffers[i], index);
            } catch (InternalError | IllegalStateException e) {
                throw unreadable(offset);
            }
        }
        return index;
    }

    /**
     * Throws now if the byte is gone. The JVM abandons a copy that faults, and throws its InternalError only at some
     * later call into the runtime. So this looks for a copy that did nothing, makes such a call so that
     * the error cannot surface elsewhere, and throws by itself if the JVM has lost the error.
     */
    private void touch(ByteBuffer buffer, int index) {
        if (copyLeaves((byte) 0x5A, buffer, index) && copyLeaves((byte) 0xA5, buffer, index)) {
            Object unused = new byte[CACHE_LINE][1]; // too many rows for the compiler to allocate inline
            throw new InternalError("a fault that the JVM did not report");
        }
    }

    private boolean copyLeaves(byte mark, ByteBuffer buffer, int index) {
        return probe.put(0, mark).put(0, buffer, index, 1).get(0) == mark;
    }

    private static Fault unreadable(long offset) {
        return new Fault(
                Fault.Kind.LOCAL_MEMORY,
                "the region's memory near offset " + offset + " is gone: a truncated file or a closed arena");
    }

    private int indexOf(long offset) {
        if (buffers.length <= 1) {
            return 0;
        }
        int found = Arrays.binarySearch(ends, offset);
        return found >= 0 ? found + 1 : -found - 1;
    }

    private long startOf(int i) {
        return i == 0 ? 0 : ends[i - 1];
    }
}
