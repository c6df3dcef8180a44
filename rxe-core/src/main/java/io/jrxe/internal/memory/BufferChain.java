package io.jrxe.internal.memory;

import io.jrxe.internal.runtime.Buffers;
import io.jrxe.verbs.RdmaException;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Buffers joined into one range with {@code long} offsets. Callers check ranges, and hold the lane lock. Whatever a
 * buffer throws comes out as a {@link Fault}.
 *
 * <p>A mapped file may be truncated at any time. Native code that touched it would kill the JVM, so this memory is only
 * ever copied.
 */
public final class BufferChain {
    public static final BufferChain NONE = new BufferChain(List.of());

    private static final int MAX_CHUNK_BYTES = 1 << 30;

    private final Chunk[] chunks;
    private final long[] ends;

    /** No chunk may be empty. */
    public BufferChain(List<? extends Chunk> parts) {
        chunks = parts.toArray(new Chunk[0]);
        ends = new long[chunks.length];
        for (int i = 0; i < chunks.length; i++) {
            ends[i] = startOf(i) + chunks[i].length();
        }
    }

    private BufferChain(Chunk only) {
        chunks = new Chunk[] {only};
        ends = new long[] {only.length()};
    }

    /** The whole of one buffer that is not empty, and whose limit nobody moves. */
    public static BufferChain ofSlice(ByteBuffer slice) {
        return new BufferChain(Chunk.of(slice));
    }

    /** The bytes between each buffer's position and limit. */
    public static BufferChain of(List<? extends ByteBuffer> buffers) {
        List<Chunk> parts = new ArrayList<>();
        for (ByteBuffer buffer : buffers) {
            Confinement.requireShared(buffer);
            if (buffer.hasRemaining()) {
                parts.add(Chunk.of(buffer.slice()));
            }
        }
        return new BufferChain(parts);
    }

    /** Zeroed direct memory, aligned to a cache line. */
    public static BufferChain allocate(long length) {
        List<Chunk> parts = new ArrayList<>();
        try {
            for (long left = length; left > 0; left -= MAX_CHUNK_BYTES) {
                parts.add(new Chunk(Buffers.allocateAligned((int) Math.min(left, MAX_CHUNK_BYTES))));
            }
        } catch (OutOfMemoryError e) {
            throw new RdmaException(RdmaException.Reason.LIMIT, e.getMessage() + ": raise -XX:MaxDirectMemorySize", e);
        }
        return new BufferChain(parts);
    }

    /** Copies from the position of a user's buffer that is in no region to the start of the target. */
    public static void readUnregistered(ByteBuffer source, ByteBuffer target, int length) throws Fault {
        try {
            if (length > 0) {
                GuardedChunk.copyOut(source, source.position(), target, 0, length);
            }
        } catch (RuntimeException | Error e) {
            throw failed(0, e);
        }
    }

    /** Copies at least one byte to the position of a user's buffer that is in no region. */
    public static void writeUnregistered(ByteBuffer source, int sourceOffset, ByteBuffer target, int length)
            throws Fault {
        try {
            Chunk.of(target).write(target.position(), source, sourceOffset, length);
        } catch (RuntimeException | Error e) {
            throw failed(0, e);
        }
    }

    public long length() {
        return startOf(ends.length);
    }

    public List<ByteBuffer> views() {
        List<ByteBuffer> views = new ArrayList<>(chunks.length);
        for (Chunk chunk : chunks) {
            views.add(chunk.buffer.duplicate());
        }
        return List.copyOf(views);
    }

    public boolean mapsFile() {
        for (Chunk chunk : chunks) {
            if (chunk.mapsFile()) {
                return true;
            }
        }
        return false;
    }

    public boolean isReadOnly() {
        for (Chunk chunk : chunks) {
            if (chunk.buffer.isReadOnly()) {
                return true;
            }
        }
        return false;
    }

    /** How far the first byte lies past an aligned word. */
    public int wordPhase() {
        return chunks.length > 0 && chunks[0].buffer.isDirect() ? chunks[0].buffer.alignmentOffset(0, Long.BYTES) : 0;
    }

    /**
     * Why it cannot take atomics with its first byte at this address, or null if it can.
     *
     * <p>An atomic on a page that is gone, or that a full disk has no room for, kills the JVM unless it is compiled. Only a
     * plain store could try the page first, and that may undo one of the owner's. So a mapped file takes none.
     */
    public @Nullable String whyNoAtomics(long iova) {
        for (int i = 0; i < chunks.length; i++) {
            int phase = (int) (iova + startOf(i)) & 7;
            if (!chunks[i].alignsWords(phase) || (i > 0 && phase != 0)) {
                return "REMOTE_ATOMIC needs direct buffers that are aligned to 8 bytes as their iova is";
            } else if (chunks[i].mapsFile()) {
                return "REMOTE_ATOMIC cannot be granted on a mapped file, where a full disk or a truncation would kill the"
                        + " JVM: keep those words in a direct buffer";
            }
        }
        return null;
    }

    public void read(long offset, ByteBuffer target, int targetOffset, int length) throws Fault {
        try {
            if (chunks.length == 1 && length > 0) {
                chunks[0].read((int) offset, target, targetOffset, length);
            } else {
                copyAcrossChunks(offset, target, targetOffset, length, false);
            }
        } catch (RuntimeException | Error e) {
            throw failed(offset, e);
        }
    }

    /** Reads {@code count} pieces that follow each other here, and are {@code stride} apart in the target. */
    public void readRun(long offset, ByteBuffer target, int targetOffset, int length, int count, int stride)
            throws Fault {
        int chunk = indexOf(offset);
        if (offset + (long) count * length > ends[chunk]) {
            for (int i = 0; i < count; i++) {
                read(offset + (long) i * length, target, targetOffset + i * stride, length);
            }
            return;
        }
        try {
            chunks[chunk].readRun(indexIn(chunk, offset), target, targetOffset, length, count, stride);
        } catch (RuntimeException | Error e) {
            throw failed(offset, e);
        }
    }

    /** The reverse of {@link #readRun}. */
    public void writeRun(long offset, ByteBuffer source, int sourceOffset, int length, int count, int stride)
            throws Fault {
        int chunk = indexOf(offset);
        if (offset + (long) count * length > ends[chunk]) {
            for (int i = 0; i < count; i++) {
                write(offset + (long) i * length, source, sourceOffset + i * stride, length);
            }
            return;
        }
        try {
            chunks[chunk].writeRun(indexIn(chunk, offset), source, sourceOffset, length, count, stride);
        } catch (RuntimeException | Error e) {
            throw failed(offset, e);
        }
    }

    public void write(long offset, ByteBuffer source, int sourceOffset, int length) throws Fault {
        try {
            if (chunks.length == 1 && length > 0) {
                chunks[0].write((int) offset, source, sourceOffset, length);
            } else {
                copyAcrossChunks(offset, source, sourceOffset, length, true);
            }
        } catch (RuntimeException | Error e) {
            throw failed(offset, e);
        }
    }

    /** Writes so that whoever sees the last byte also sees those before it. A bulk copy promises no order. */
    public void writeLastByteLast(long offset, ByteBuffer source, int sourceOffset, int length) throws Fault {
        int last = length - 1;
        write(offset, source, sourceOffset, last);
        VarHandle.releaseFence();
        int i = indexOf(offset + last);
        try {
            chunks[i].writeByte(indexIn(i, offset + last), source.get(sourceOffset + last));
        } catch (RuntimeException | Error e) {
            throw failed(offset + last, e);
        }
    }

    public byte readByte(long offset) throws Fault {
        int i = indexOf(offset);
        try {
            return chunks[i].readByte(indexIn(i, offset));
        } catch (RuntimeException | Error e) {
            throw failed(offset, e);
        }
    }

    public long compareAndSwap(long offset, long expected, long value) throws Fault {
        int i = indexOf(offset);
        try {
            return chunks[i].compareAndSwap(indexIn(i, offset), expected, value);
        } catch (RuntimeException | Error e) {
            throw failed(offset, e);
        }
    }

    public long fetchAndAdd(long offset, long addend) throws Fault {
        int i = indexOf(offset);
        try {
            return chunks[i].fetchAndAdd(indexIn(i, offset), addend);
        } catch (RuntimeException | Error e) {
            throw failed(offset, e);
        }
    }

    /** Stores eight bytes after all earlier stores, and in one piece where they lie in one buffer. */
    public void writeWord(long offset, ByteBuffer source, int sourceOffset) throws Fault {
        VarHandle.releaseFence();
        int i = indexOf(offset);
        if (offset + Long.BYTES > ends[i]) {
            write(offset, source, sourceOffset, Long.BYTES);
            return;
        }
        try {
            chunks[i].writeWord(indexIn(i, offset), source, sourceOffset);
        } catch (RuntimeException | Error e) {
            throw failed(offset, e);
        }
    }

    /** Throws if part of a range is gone. A file shrinks from its end, so each buffer's last byte tells. */
    public void checkPresent(long offset, long length) throws Fault {
        for (long at = offset; at < offset + length; ) {
            at = Math.min(offset + length, ends[indexOf(at)]);
            readByte(at - 1);
        }
    }

    /** Forces the mapped parts of a range to storage. This blocks, and alone needs no lock. */
    public void force(long offset, long length) throws Fault {
        for (int i = 0; i < chunks.length; i++) {
            long from = Math.max(offset, startOf(i));
            long to = Math.min(offset + length, ends[i]);
            try {
                if (from < to) {
                    chunks[i].force(indexIn(i, from), (int) (to - from));
                }
            } catch (RuntimeException | Error e) {
                throw failed(from, e);
            }
        }
    }

    private void copyAcrossChunks(long offset, ByteBuffer other, int otherOffset, int length, boolean inwards) {
        for (int done = 0, i = indexOf(offset); done < length; i++) {
            int index = indexIn(i, offset + done);
            int part = Math.min(length - done, chunks[i].length() - index);
            if (inwards) {
                chunks[i].write(index, other, otherOffset + done, part);
            } else {
                chunks[i].read(index, other, otherOffset + done, part);
            }
            done += part;
        }
    }

    private static Fault failed(long offset, Throwable thrown) {
        String why =
                thrown instanceof InternalError ? "its file was truncated, or its disk is full" : thrown.toString();
        return new Fault(Fault.Category.LOCAL_MEMORY, "the memory near offset " + offset + " cannot be used: " + why);
    }

    private int indexOf(long offset) {
        if (chunks.length <= 1) {
            return 0;
        }
        int found = Arrays.binarySearch(ends, offset);
        return found >= 0 ? found + 1 : -found - 1;
    }

    private int indexIn(int chunk, long offset) {
        return (int) (offset - startOf(chunk));
    }

    private long startOf(int chunk) {
        return chunk == 0 ? 0 : ends[chunk - 1];
    }
}
