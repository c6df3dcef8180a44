package io.jrxe.uverbs.abi;

import java.nio.ByteBuffer;

/** Bytes that a command stores in its program's memory. */
public record Answer(long address, ByteBuffer bytes) {
    public static final int MAX_BYTES = 2048;

    public static Answer none() {
        return new Answer(0, ByteBuffer.allocate(0));
    }
}
