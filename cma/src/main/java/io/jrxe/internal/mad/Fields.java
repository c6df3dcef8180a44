package io.jrxe.internal.mad;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;

/** Big-endian fields that are not whole Java primitives. Setters expect zeroed memory. */
final class Fields {
    static final int GID_BYTES = 16;

    private Fields() {}

    /** The field of {@code width} bits whose lowest is bit {@code shift} of a byte. */
    static int bits(ByteBuffer from, int offset, int shift, int width) {
        return (from.get(offset) >> shift) & ((1 << width) - 1);
    }

    static void putBits(ByteBuffer to, int offset, int shift, int width, int value) {
        to.put(offset, (byte) (to.get(offset) | ((value & ((1 << width) - 1)) << shift)));
    }

    static boolean flag(ByteBuffer from, int offset, int shift) {
        return bits(from, offset, shift, 1) == 1;
    }

    static void putFlag(ByteBuffer to, int offset, int shift, boolean value) {
        putBits(to, offset, shift, 1, value ? 1 : 0);
    }

    static int u8(ByteBuffer from, int offset) {
        return from.get(offset) & 0xFF;
    }

    static int u16(ByteBuffer from, int offset) {
        return from.getChar(offset);
    }

    static int u24(ByteBuffer from, int offset) {
        return from.getInt(offset) >>> 8;
    }

    static void putU24(ByteBuffer to, int offset, int value) {
        to.putShort(offset, (short) (value >> 8)).put(offset + 2, (byte) value);
    }

    /** An IPv4-mapped address comes back as an IPv4 one. */
    static InetAddress address(ByteBuffer from, int offset, int length) {
        try {
            return InetAddress.getByAddress(Bytes.read(from, offset, length).toArray());
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException("no IP address has " + length + " bytes", e);
        }
    }

    /** Puts an address at the end of a 16-byte field. */
    static void putAddress(ByteBuffer to, int offset, InetAddress address) {
        byte[] bytes = address.getAddress();
        to.put(offset + GID_BYTES - bytes.length, bytes);
    }

    static void putGid(ByteBuffer to, int offset, InetAddress address) {
        to.putShort(offset + 10, (short) 0xFFFF); // an IPv6 address overwrites the IPv4-mapped prefix
        putAddress(to, offset, address);
    }
}
