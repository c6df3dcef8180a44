package io.jrxe.internal.rsocket;

import java.nio.ByteBuffer;

/** Memory that one end lets the other write. In a slot, and in {@link ConnectionData}, it takes 16 bytes. */
record PeerBuffer(long address, int key, long length) {
    static final int BYTES = 16;

    static PeerBuffer readFrom(ByteBuffer bytes, int at) {
        return new PeerBuffer(bytes.getLong(at), bytes.getInt(at + 8), Integer.toUnsignedLong(bytes.getInt(at + 12)));
    }

    void writeTo(ByteBuffer bytes, int at) {
        bytes.putLong(at, address).putInt(at + 8, key).putInt(at + 12, (int) length);
    }
}
