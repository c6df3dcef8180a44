package io.jrxe.testing;

import io.jrxe.verbs.RemoteRegion;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.stream.Stream;

/** A RoCEv2 packet of a script. It shares no code with the product, so the two cannot share a mistake. */
public final class Frame {
    private static final int UC = 0x20;
    private static final int MIG_REQ = 0x40;
    private static final int NO_CREDIT_COUNT = 0x1F;

    public final Op op;
    public final int psn;
    public boolean ackRequest;
    public boolean solicited;
    public long address;
    public int key;
    public long length;
    public int syndrome = NO_CREDIT_COUNT;
    public int msn;
    public long operand;
    public long compare;

    /** The immediate data, the key to invalidate, or the FETH. */
    public int word;

    public int qKey = Side.Q_KEY;
    public int sourceQp;
    public byte[] payload = {};

    Frame(Op op, int psn) {
        this.op = op;
        this.psn = psn & 0xFFFFFF;
        ackRequest = op.endsMessage;
    }

    public static Frame nak(int psn, int syndrome) {
        Frame frame = Op.ACK.at(psn);
        frame.syndrome = syndrome;
        return frame;
    }

    /** Each kept range is a first PSN and a count. */
    public static Frame selectiveAck(int expectedPsn, int... ranges) {
        Frame frame = Op.SELECTIVE_ACK.at(expectedPsn);
        frame.payload = new byte[ranges.length * Integer.BYTES];
        ByteBuffer.wrap(frame.payload).asIntBuffer().put(ranges);
        return frame;
    }

    /** What offers the extension for selective recovery, with a PSN that has been executed. */
    public static Frame offer(int psn) {
        return Op.WRITE_ONLY
                .at(psn)
                .to(
                        ByteBuffer.wrap("jrxeSACK".getBytes(StandardCharsets.US_ASCII))
                                .getLong(),
                        1,
                        0);
    }

    public Frame to(RemoteRegion range) {
        return to(range.address(), range.key(), range.length());
    }

    public Frame to(long newAddress, int newKey, long newLength) {
        address = newAddress;
        key = newKey;
        length = newLength;
        return this;
    }

    /** A payload of this many bytes, each the PSN's low byte. */
    public Frame bytes(int count) {
        payload = new byte[count];
        Arrays.fill(payload, (byte) psn);
        return this;
    }

    public Frame operand(long value) {
        operand = value;
        return this;
    }

    public Frame word(int value) {
        word = value;
        return this;
    }

    public Frame ackRequest(boolean value) {
        ackRequest = value;
        return this;
    }

    /** The UDP payload, with room for the ICRC. */
    public byte[] encode(int destinationQp, boolean unreliable) {
        int pad = -payload.length & 3;
        ByteBuffer out = ByteBuffer.allocate(64 + payload.length)
                .put((byte) (op.code | (unreliable && op.code < UC ? UC : 0)))
                .put((byte) ((solicited ? 0x80 : 0) | MIG_REQ | pad << 4))
                .putShort((short) 0xFFFF)
                .putInt(destinationQp)
                .putInt((ackRequest ? 0x80000000 : 0) | psn);
        for (char header : op.headers.toCharArray()) {
            switch (header) {
                case 'R' -> out.putLong(address).putInt(key).putInt((int) length);
                case 'T' -> out.putLong(address).putInt(key).putLong(operand).putLong(compare);
                case 'A' -> out.putInt(syndrome << 24 | msn);
                case 'O' -> out.putLong(operand);
                case 'D' -> out.putInt(qKey).putInt(sourceQp);
                default -> out.putInt(word);
            }
        }
        return Arrays.copyOf(out.put(payload).array(), out.position() + pad + 4);
    }

    public static Frame decode(byte[] packet) {
        ByteBuffer in = ByteBuffer.wrap(packet).position(12);
        int code = (packet[0] & 0xE0) == UC ? packet[0] - UC : packet[0] & 0xFF;
        Op op = Stream.of(Op.values()).filter(it -> it.code == code).findAny().orElseThrow();
        Frame frame = op.at(in.getInt(8)).ackRequest(packet[8] < 0);
        frame.solicited = packet[1] < 0;
        for (char header : op.headers.toCharArray()) {
            switch (header) {
                case 'R' -> frame.to(in.getLong(), in.getInt(), Integer.toUnsignedLong(in.getInt()));
                case 'T' -> frame.to(in.getLong(), in.getInt(), 0).operand(in.getLong()).compare = in.getLong();
                case 'A' -> {
                    frame.syndrome = in.get(in.position()) & 0xFF;
                    frame.msn = in.getInt() & 0xFFFFFF;
                }
                case 'O' -> frame.operand = in.getLong();
                case 'D' -> {
                    frame.qKey = in.getInt();
                    frame.sourceQp = in.getInt() & 0xFFFFFF;
                }
                default -> frame.word = in.getInt();
            }
        }
        frame.payload = Arrays.copyOfRange(packet, in.position(), packet.length - 4 - (packet[1] >> 4 & 3));
        return frame;
    }

    /** As scripts expect it: "SEND_FIRST 100", "ACK 102", or "NAK 0x60 101" for any other syndrome than 0x1F. */
    @Override
    public String toString() {
        return (syndrome == NO_CREDIT_COUNT ? op : String.format("NAK %#x", syndrome)) + " " + psn;
    }
}
