package io.jrxe.internal.transport.rc;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.CRC32;

/**
 * The CRCs of one READ's responses as they first left. A selective requester keeps the later responses while it asks for
 * a lost one again, which is sound only if that one's bytes have not changed meanwhile.
 */
final class ResponseDigests {
    /** Responses beyond these count as changed. */
    static final int MAX_PACKETS = 1024;

    private static final int[] NONE = {};

    private final CRC32 crc = new CRC32();
    private int[] digests = NONE;
    private int count;

    void clear() {
        count = 0;
    }

    /** Remembers the first transmission of the response with this index. The payload is what remains in the buffer. */
    void add(long index, ByteBuffer payload) {
        if (index == count && count < MAX_PACKETS) {
            if (count == digests.length) {
                digests = Arrays.copyOf(digests, Math.max(1, 2 * count));
            }
            digests[count++] = digestOf(payload);
        }
    }

    boolean matches(long index, ByteBuffer payload) {
        return index < count && digests[(int) index] == digestOf(payload);
    }

    private int digestOf(ByteBuffer payload) {
        crc.reset();
        crc.update(payload);
        return (int) crc.getValue();
    }
}
