package io.jrxe.internal.rsocket;

import io.jrxe.internal.memory.Chunk;
import java.nio.ByteBuffer;

/**
 * Shows a stream to the transport as the memory of a region, which is only addresses: a position's index is its low
 * bits. The region reaches past the point where they wrap, so that no range has to be cut there.
 */
abstract class StreamMemory extends Chunk {
    private static final int WRAP = 1 << 30;

    StreamMemory() {
        super(ByteBuffer.allocate(0));
    }

    static int indexOf(long position) {
        return (int) position & (WRAP - 1);
    }

    /** The first position with this index that is not before {@code from}. */
    static long positionOf(int index, long from) {
        return from + indexOf(index - from);
    }

    @Override
    public final int length() {
        return WRAP + RsocketOptions.MAX_BUFFER_BYTES;
    }
}
