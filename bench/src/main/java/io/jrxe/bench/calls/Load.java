package io.jrxe.bench.calls;

import java.nio.ByteBuffer;
import java.util.Random;

/**
 * The traffic of a run.
 *
 * @param callers the connections, each with a caller of its own
 * @param bytes the size of a reply, at least 8
 */
public record Load(Shape shape, int callers, int bytes) {
    private static final int PIPELINE_DEPTH = 32;
    private static final int FETCH_REQUEST_BYTES = 16;

    /** The reverse of {@link #toString}. */
    public static Load parse(String word) {
        String[] fields = word.split("/", -1);
        return new Load(Shape.valueOf(fields[0]), Integer.parseInt(fields[1]), Integer.parseInt(fields[2]));
    }

    /** The calls that each connection keeps under way. */
    int inFlight() {
        return shape == Shape.PIPELINE ? PIPELINE_DEPTH : 1;
    }

    /** What a client sends for each call over TCP. */
    ByteBuffer newRequest() {
        return shape == Shape.FETCH ? ByteBuffer.allocateDirect(FETCH_REQUEST_BYTES) : newReply();
    }

    /** What every call must bring back. */
    ByteBuffer newReply() {
        byte[] content = new byte[bytes];
        new Random(1).nextBytes(content);
        return ByteBuffer.allocateDirect(bytes).put(0, content);
    }

    /** Checks a reply's length and its last eight bytes. Comparing all would cost as much as the transport's copy. */
    void check(ByteBuffer reply, ByteBuffer expected) {
        int last = bytes - Long.BYTES;
        if (reply.remaining() != bytes || reply.getLong(reply.position() + last) != expected.getLong(last)) {
            throw new IllegalStateException("a reply has the wrong bytes");
        }
    }

    /** Spoils what {@link #check} looks at, so that a buffer that is used again cannot pass with old bytes. */
    ByteBuffer spoil(ByteBuffer inbox) {
        return inbox.putLong(bytes - Long.BYTES, 0);
    }

    /** One word for a command line. */
    @Override
    public String toString() {
        return String.join("/", shape.name(), Integer.toString(callers), Integer.toString(bytes));
    }
}
