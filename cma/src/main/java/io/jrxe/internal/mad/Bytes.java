package io.jrxe.internal.mad;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** An immutable string of bytes. */
public final class Bytes {
    public static final Bytes EMPTY = new Bytes(new byte[0]);

    private final byte[] bytes;

    private Bytes(byte[] bytes) {
        this.bytes = bytes;
    }

    public static Bytes of(byte... bytes) {
        return new Bytes(bytes.clone());
    }

    /** A caller's private data, for a command whose message has this much room. */
    public static Bytes privateData(byte[] bytes, int room, String command) {
        if (bytes.length > room) {
            throw new IllegalArgumentException(
                    command + " carries at most " + room + " bytes of private data, not " + bytes.length);
        }
        return of(bytes);
    }

    public static Bytes ofLong(long value) {
        return new Bytes(ByteBuffer.allocate(Long.BYTES).putLong(value).array());
    }

    static Bytes read(ByteBuffer from, int offset, int length) {
        byte[] bytes = new byte[length];
        from.get(offset, bytes);
        return new Bytes(bytes);
    }

    void write(ByteBuffer to, int offset, int room) {
        if (bytes.length > room) {
            throw new IllegalArgumentException(bytes.length + " bytes do not fit a field of " + room);
        }
        to.put(offset, bytes);
    }

    public int length() {
        return bytes.length;
    }

    public Bytes from(int offset) {
        return new Bytes(Arrays.copyOfRange(bytes, offset, bytes.length));
    }

    public byte[] toArray() {
        return bytes.clone();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Bytes that && Arrays.equals(bytes, that.bytes);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(bytes);
    }

    @Override
    public String toString() {
        return HexFormat.of().formatHex(bytes);
    }
}
