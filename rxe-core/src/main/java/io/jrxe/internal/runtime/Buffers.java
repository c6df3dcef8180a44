package io.jrxe.internal.runtime;

import java.nio.ByteBuffer;

/** Direct memory for packets and regions. */
public final class Buffers {
    private static final int CACHE_LINE = 64;

    private Buffers() {}

    public static ByteBuffer allocateAligned(int length) {
        ByteBuffer raw = ByteBuffer.allocateDirect(length + CACHE_LINE);
        return raw.slice(-raw.alignmentOffset(0, CACHE_LINE) & (CACHE_LINE - 1), length);
    }
}
