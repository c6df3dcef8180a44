package io.jrxe.ucma.stress;

import java.nio.ByteBuffer;

/** Bytes that prove where they came from: a stamp, their length, and a pattern that depends on the stamp. */
final class Payload {
    static final int MIN_BYTES = 8;

    /** More than one packet. */
    static final int MAX_BYTES = 5000;

    private Payload() {}

    /** A sender and a sequence number, in the four bytes of an immediate. */
    static int stamp(int sender, int sequence) {
        return sender << 24 | sequence;
    }

    static int senderOf(int stamp) {
        return stamp >>> 24;
    }

    static void fill(ByteBuffer bytes, int stamp) {
        bytes.putInt(0, stamp).putInt(4, bytes.limit());
        for (int i = MIN_BYTES; i < bytes.limit(); i++) {
            bytes.put(i, pattern(stamp, i));
        }
    }

    /** Returns the stamp. */
    static int check(ByteBuffer bytes, int length) {
        int stamp = bytes.getInt(0);
        if (bytes.getInt(4) != length) {
            throw new AssertionError("%08x has %d bytes, but says %08x".formatted(stamp, length, bytes.getInt(4)));
        }
        for (int i = MIN_BYTES; i < length; i++) {
            if (bytes.get(i) != pattern(stamp, i)) {
                throw new AssertionError("%08x has %02x at %d of %d".formatted(stamp, bytes.get(i), i, length));
            }
        }
        return stamp;
    }

    private static byte pattern(int stamp, int index) {
        return (byte) (((stamp * 0x9E3779B1 + index) * 0x85EBCA6B) >>> 24);
    }
}
