package io.jrxe.internal.memory;

import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * A user's direct buffer, which may map a file that is truncated or whose disk is full.
 *
 * <p>HotSpot answers such a fault by abandoning the copy, or skipping the store, and carrying on. It throws an {@link
 * InternalError} later, wherever the thread then is. This class notices the fault and has the error thrown here. The
 * buffer's owner may be changing it, so no verdict depends on what it holds.
 */
final class GuardedChunk extends Chunk {
    /** A sound copy leaves a random mark in place once in 256 times, so this many in a row mean a fault. */
    private static final int COPY_ATTEMPTS = 8;

    /** Lanes share a chunk, so each thread has its own. It is of no class of ours, which an idle thread would keep loaded. */
    private static final ThreadLocal<ByteBuffer> ONE_BYTE = ThreadLocal.withInitial(() -> ByteBuffer.allocate(1));

    // Lanes that race to set it agree.
    private @Nullable Boolean mapsFile;

    GuardedChunk(ByteBuffer buffer) {
        super(buffer);
    }

    /** Copies at least one byte to a target of ours. A copy that was abandoned leaves a mark in the last place. */
    static void copyOut(ByteBuffer source, int index, ByteBuffer target, int targetOffset, int length) {
        int last = targetOffset + length - 1;
        for (int attempt = 0; attempt < COPY_ATTEMPTS; attempt++) {
            byte mark = (byte) ThreadLocalRandom.current().nextInt();
            target.put(last, mark).put(targetOffset, source, index, length);
            if (target.get(last) != mark) {
                return;
            }
        }
        throwPendingFault();
        throw new InternalError("a copy was abandoned");
    }

    @Override
    public void read(int index, ByteBuffer target, int targetOffset, int length) {
        copyOut(buffer, index, target, targetOffset, length);
    }

    @Override
    public byte readByte(int index) {
        ByteBuffer oneByte = ONE_BYTE.get();
        read(index, oneByte, 0, 1);
        return oneByte.get(0);
    }

    @Override
    public void write(int index, ByteBuffer source, int sourceOffset, int length) {
        boolean file = mapsFile();
        super.write(index, source, sourceOffset, length);
        confirmStore(file, index + length - 1, source.get(sourceOffset + length - 1));
    }

    @Override
    public void writeByte(int index, byte value) {
        boolean file = mapsFile();
        super.writeByte(index, value);
        confirmStore(file, index, value);
    }

    @Override
    public void writeWord(int index, ByteBuffer source, int sourceOffset) {
        boolean file = mapsFile();
        super.writeWord(index, source, sourceOffset);
        confirmStore(file, index + Long.BYTES - 1, source.get(sourceOffset + Long.BYTES - 1));
    }

    @Override
    public long compareAndSwap(int index, long expected, long value) {
        prepareAtomic(index);
        return super.compareAndSwap(index, expected, value);
    }

    @Override
    public long fetchAndAdd(int index, long addend) {
        prepareAtomic(index);
        return super.fetchAndAdd(index, addend);
    }

    /** Forcing a range that was cut off its file succeeds, so its end is read afterwards. */
    @Override
    public void force(int index, int length) {
        ((MappedByteBuffer) buffer).force(index, length);
        read(index + length - 1, ByteBuffer.allocate(1), 0, 1);
    }

    /**
     * A hole in a file reads as zeros, so only the JVM knows whether a store there failed. Asking it allocates, so for
     * other buffers it is asked only if the last byte is not what was stored.
     */
    private void confirmStore(boolean file, int lastIndex, byte lastByte) {
        if (readByte(lastIndex) != lastByte || file) {
            throwPendingFault();
        }
    }

    /** A mapping that the JDK did not make is not known to be one, and an atomic that faults can kill the JVM. */
    private void prepareAtomic(int index) {
        readByte(index);
    }

    /** Every direct buffer is a {@link MappedByteBuffer}, but only one with a file looks at the range to force. */
    @Override
    boolean mapsFile() {
        Boolean known = mapsFile;
        if (known == null) {
            try {
                ((MappedByteBuffer) buffer).force(-1, 0);
                known = false;
            } catch (IndexOutOfBoundsException e) {
                known = true;
            }
            mapsFile = known;
        }
        return known;
    }

    /** HotSpot throws at a call into its runtime, and no compiler allocates an empty two-dimensional array inline. */
    private static void throwPendingFault() {
        Object unused = new byte[0][0];
    }
}
