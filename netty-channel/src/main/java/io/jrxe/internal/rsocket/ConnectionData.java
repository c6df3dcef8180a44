package io.jrxe.internal.rsocket;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The private data of an rsocket's request or reply.
 *
 * @param order the byte order in which this end's slots are to be written
 * @param knowsIomaps set by every rsocket of rdma-core's, and by none of ours
 * @param slots where the peer offers its buffers; the length counts slots
 * @param firstBuffer stands for slot 0 of the peer's table
 */
record ConnectionData(ByteOrder order, boolean knowsIomaps, int creditLimit, PeerBuffer slots, PeerBuffer firstBuffer) {
    private static final int BYTES = 40;
    private static final byte VERSION = 1;
    private static final int BIG_ENDIAN_FLAG = 1;
    private static final int IOMAP_FLAG = 2;
    private static final int MIN_SLOTS = 2;

    private static final int FLAGS_OFFSET = 1;
    private static final int CREDIT_OFFSET = 2;
    private static final int SLOTS_OFFSET = 8;
    private static final int BUFFER_OFFSET = 24;

    /** Reads the private data of a CM message, which is always longer than this. */
    static ConnectionData parse(byte[] privateData) throws ProtocolException {
        ByteBuffer bytes = ByteBuffer.wrap(privateData);
        if (bytes.get(0) != VERSION) {
            throw new ProtocolException("it is not an rsocket, or has version " + bytes.get(0) + " instead of 1");
        }
        ConnectionData data = new ConnectionData(
                (bytes.get(FLAGS_OFFSET) & BIG_ENDIAN_FLAG) != 0 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN,
                (bytes.get(FLAGS_OFFSET) & IOMAP_FLAG) != 0,
                bytes.getChar(CREDIT_OFFSET),
                PeerBuffer.readFrom(bytes, SLOTS_OFFSET),
                PeerBuffer.readFrom(bytes, BUFFER_OFFSET));
        if (data.slots.length() < MIN_SLOTS) {
            throw new ProtocolException("it has " + data.slots.length() + " slots, and an rsocket needs two");
        } else if (data.firstBuffer.length() == 0) {
            throw new ProtocolException("its first buffer is empty");
        }
        return data;
    }

    byte[] toBytes() {
        ByteBuffer bytes = ByteBuffer.allocate(BYTES)
                .put(0, VERSION)
                .put(FLAGS_OFFSET, (byte) (order.equals(ByteOrder.BIG_ENDIAN) ? BIG_ENDIAN_FLAG : 0))
                .putChar(CREDIT_OFFSET, (char) creditLimit);
        slots.writeTo(bytes, SLOTS_OFFSET);
        firstBuffer.writeTo(bytes, BUFFER_OFFSET);
        return bytes.array();
    }
}
