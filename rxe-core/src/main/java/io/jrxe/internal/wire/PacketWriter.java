package io.jrxe.internal.wire;

import java.nio.ByteBuffer;

/** Writes a packet in place: {@link #start}, then each header that the opcode has, then the payload. */
public final class PacketWriter {
    public final ByteBuffer buffer;
    private Opcode opcode = Opcode.ACKNOWLEDGE;
    private int offset;

    public PacketWriter(ByteBuffer buffer) {
        this.buffer = buffer;
    }

    /** Writes the BTH and the pad. */
    public PacketWriter start(int offset, Opcode opcode, int destinationQp, long sequence, int payloadLength) {
        this.offset = offset;
        this.opcode = opcode;
        int padding = PacketLayout.padding(payloadLength);
        buffer.putLong(
                offset,
                (long) opcode.code << PacketLayout.OPCODE_SHIFT
                        | (opcode.operation == Operation.CNP ? 0 : PacketLayout.MIG_REQ)
                        | (long) padding << PacketLayout.PAD_SHIFT
                        | (long) PacketLayout.DEFAULT_PKEY << PacketLayout.PKEY_SHIFT
                        | destinationQp);
        buffer.putInt(offset + PacketLayout.PSN_WORD, Psn.onWire(sequence));
        if (padding != 0) {
            buffer.putInt(payloadOffset() + payloadLength, 0); // what overshoots is the ICRC's place
        }
        return this;
    }

    /** Copies the BTH to the packets that follow, each with the next PSN, and moves to the last of them. */
    public void repeat(int times, int packetLength) {
        long base = buffer.getLong(offset);
        int psn = buffer.getInt(offset + PacketLayout.PSN_WORD);
        for (int i = 1; i <= times; i++) {
            offset += packetLength;
            buffer.putLong(offset, base).putInt(offset + PacketLayout.PSN_WORD, (psn + i) & Psn.MASK);
        }
    }

    public int payloadOffset() {
        return offset + opcode.headerLength;
    }

    public void solicited() {
        buffer.putLong(offset, buffer.getLong(offset) | PacketLayout.SOLICITED);
    }

    public void ackRequest() {
        buffer.putInt(
                offset + PacketLayout.PSN_WORD,
                buffer.getInt(offset + PacketLayout.PSN_WORD) | PacketLayout.ACK_REQUEST);
    }

    public PacketWriter reth(long address, int rkey, long length) {
        target(address, rkey).putInt(offset + opcode.reth + PacketLayout.DMA_LENGTH, (int) length);
        return this;
    }

    public void atomicEth(long address, int rkey, long swapOrAdd, long compare) {
        target(address, rkey)
                .putLong(offset + opcode.reth + PacketLayout.SWAP_OR_ADD, swapOrAdd)
                .putLong(offset + opcode.reth + PacketLayout.COMPARE, compare);
    }

    public void aeth(int syndrome, int msn) {
        buffer.putInt(offset + opcode.aeth, syndrome << 24 | (msn & 0xFFFFFF));
    }

    public void atomicResult(long value) {
        buffer.putLong(offset + PacketLayout.ATOMIC_RESULT, value);
    }

    public void immediate(int value) {
        buffer.putInt(offset + opcode.immediate, value);
    }

    public void keyToInvalidate(int rkey) {
        buffer.putInt(offset + opcode.ieth, rkey);
    }

    public PacketWriter feth(int word) {
        buffer.putInt(offset + PacketLayout.FETH, word);
        return this;
    }

    public void deth(int qKey, int sourceQp, boolean answerToSourcePort) {
        buffer.putInt(offset + PacketLayout.QKEY, qKey)
                .putInt(
                        offset + PacketLayout.SOURCE_QP_WORD,
                        (answerToSourcePort ? PacketLayout.ANSWER_TO_SOURCE_PORT : 0) | sourceQp);
    }

    private ByteBuffer target(long address, int rkey) {
        return buffer.putLong(offset + opcode.reth, address).putInt(offset + opcode.reth + PacketLayout.RKEY, rkey);
    }
}
