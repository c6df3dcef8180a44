package io.jrxe.verbs;

import io.jrxe.internal.Checks;
import java.nio.ByteBuffer;
import java.util.Objects;

/**
 * What a peer needs in order to reach a region or a window. Whoever knows it has the access that was granted.
 *
 * <p>Its encoding is fixed: address (8 bytes), key (4) and length (8), big-endian.
 *
 * @param address the iova of the first byte, unsigned
 * @param key the R_Key
 * @param length the length in bytes
 */
public record RemoteRegion(long address, int key, long length) {
    /** The length of the encoding. */
    public static final int BYTES = 20;

    /** Checks that the length is not negative. */
    public RemoteRegion {
        Checks.range("length", length, 0, Long.MAX_VALUE);
    }

    /**
     * Reads an encoding at the buffer's position, whatever the buffer's byte order, and moves past it.
     *
     * @throws java.nio.BufferUnderflowException if fewer than {@link #BYTES} remain
     * @throws IllegalArgumentException if the length in it is negative
     */
    public static RemoteRegion readFrom(ByteBuffer source) {
        byte[] bytes = new byte[BYTES];
        source.get(bytes);
        ByteBuffer fields = ByteBuffer.wrap(bytes);
        return new RemoteRegion(fields.getLong(), fields.getInt(), fields.getLong());
    }

    /** The encoding. */
    public byte[] toBytes() {
        return ByteBuffer.allocate(BYTES)
                .putLong(address)
                .putInt(key)
                .putLong(length)
                .array();
    }

    /**
     * A part of this region.
     *
     * @throws IndexOutOfBoundsException unless the part lies inside
     */
    public RemoteRegion slice(long offset, long length) {
        Objects.checkFromIndexSize(offset, length, this.length);
        return new RemoteRegion(address + offset, key, length);
    }

    @Override
    public String toString() {
        return String.format("%d bytes at %#x with key %#x", length, address, key);
    }
}
