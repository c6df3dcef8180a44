package io.jrxe.tools.cm;

import io.jrxe.tools.common.Failure;
import io.jrxe.verbs.RemoteRegion;
import java.nio.ByteBuffer;

/** rping's one message: a buffer's address (8 bytes), key (4) and length (4), big-endian. */
public final class Descriptor {
    public static final int LENGTH = 16;

    private Descriptor() {}

    public static void encode(RemoteRegion region, ByteBuffer message) {
        message.putLong(0, region.address()).putInt(8, region.key()).putInt(12, (int) region.length());
    }

    /** Reads a received message of this length, whose buffer must be no larger than the limit. */
    public static RemoteRegion decode(ByteBuffer message, long length, int limit) {
        if (length != LENGTH) {
            throw new Failure("the client sent " + length + " bytes and not " + LENGTH + "; does it run rping?");
        }
        long size = Integer.toUnsignedLong(message.getInt(12));
        if (size > limit) {
            throw new Failure("the client's pings have " + size + " bytes and our -S is " + limit);
        }
        return new RemoteRegion(message.getLong(0), message.getInt(8), size);
    }
}
