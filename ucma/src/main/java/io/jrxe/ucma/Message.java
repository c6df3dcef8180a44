package io.jrxe.ucma;

import io.jrxe.verbs.Completion;
import io.jrxe.verbs.WorkOpcode;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.OptionalInt;

/** What an {@link Endpoint} received: a SEND, or the immediate data of a WRITE ({@code ibv_wc}). Thread safe. */
public final class Message {
    final int slot;
    private final ByteBuffer data;
    private final long length;
    private final boolean write;
    private final OptionalInt immediate;
    private final OptionalInt invalidatedKey;

    Message(Completion completion, ByteBuffer data) {
        this.data = data;
        slot = (int) completion.id();
        length = completion.length();
        write = completion.opcode() == WorkOpcode.RECEIVE_WRITE_IMMEDIATE;
        immediate = completion.hasImmediate() ? OptionalInt.of(completion.immediate()) : OptionalInt.empty();
        invalidatedKey =
                completion.hasInvalidatedKey() ? OptionalInt.of(completion.invalidatedKey()) : OptionalInt.empty();
    }

    /**
     * A fresh view of the bytes, which are yours to keep. It is empty if they went straight to your own memory: by a
     * WRITE, or into a receive that you posted.
     */
    public ByteBuffer data() {
        return data.duplicate();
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
        return immediate;
    }

    /** The key that this SEND invalidated, if any. */
    public OptionalInt invalidatedKey() {
        return invalidatedKey;
    }

    @Override
    public String toString() {
        return (write ? "WRITE of " : "SEND of ") + length + " bytes";
    }
}
