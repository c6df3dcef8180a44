package io.jrxe.ucma;

import io.jrxe.internal.queue.Cqe;
import io.jrxe.verbs.WorkOpcode;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.OptionalInt;

/** What an {@link Endpoint} received: a SEND, or the immediate data of a WRITE ({@code ibv_wc}). Thread safe. */
public final class Message {
    private final byte[] data;
    private final long length;
    private final boolean write;
    private final boolean hasImmediate;
    private final boolean hasInvalidatedKey;
    private final int immediateOrKey;

    Message(Cqe entry, byte[] data) {
        this.data = data;
        length = entry.length;
        write = entry.opcode == WorkOpcode.RECEIVE_WRITE_IMMEDIATE;
        hasImmediate = entry.hasImmediate;
        hasInvalidatedKey = entry.hasInvalidatedKey;
        immediateOrKey = entry.immediateOrKey;
    }

    /**
     * A fresh view of the bytes, which are yours to keep. It is empty if they went straight to your own memory: by a
     * WRITE, by {@link Endpoint#receiveInto}, or into a receive that you posted.
     */
    public ByteBuffer data() {
        return ByteBuffer.wrap(data);
    }

    /** The {@link #data}, decoded as UTF-8. */
    public String text() {
        return StandardCharsets.UTF_8.decode(data()).toString();
    }

    /** How many bytes the peer sent or wrote. */
    public long length() {
        return length;
    }

    /** Tells whether this announces a WRITE with immediate data. */
    public boolean isWrite() {
        return write;
    }

    /** The immediate data, if the peer gave any. */
    public OptionalInt immediate() {
        return hasImmediate ? OptionalInt.of(immediateOrKey) : OptionalInt.empty();
    }

    /** The key that this SEND invalidated, if any. */
    public OptionalInt invalidatedKey() {
        return hasInvalidatedKey ? OptionalInt.of(immediateOrKey) : OptionalInt.empty();
    }

    @Override
    public String toString() {
        return (write ? "WRITE of " : "SEND of ") + length + " bytes";
    }
}
