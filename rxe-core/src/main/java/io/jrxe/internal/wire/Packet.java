package io.jrxe.internal.wire;

import java.nio.ByteBuffer;

/**
 * Reads a packet in place. {@link #wrap} checks the length once; after it has succeeded, no accessor for a header that
 * the opcode has can fail.
 */
public final class Packet {
    public final ByteBuffer buffer;
    private Opcode opcode = Opcode.ACKNOWLEDGE;
    private int offset;
    private int payloadLength;
    private long base;
    private int psnWord;

    public Packet(ByteBuffer buffer) {
        this.buffer = buffer;
    }

    /** Points at a UDP payload, and returns false if it is not a well-formed packet. */
    public boolean wrap(int offset, int length) {
        if (length < PacketLayout.BTH_LENGTH + PacketLayout.ICRC_LENGTH || length > PacketLayout.MAX_PACKET) {
            return false;
        }
        base = buffer.getLong(offset);
        Opcode found = Opcode.of((int) (base >>> PacketLayout.OPCODE_SHIFT));
        if (found == null || (base & PacketLayout.VERSION) != 0) {
            return false;
        }
        this.offset = offset;
        opcode = found;
        psnWord = buffer.getInt(offset + PacketLayout.PSN_WORD);
        payloadLength =
                length - found.headerLength - ((int) (base >>> PacketLayout.PAD_SHIFT) & 3) - PacketLayout.ICRC_LENGTH;
        return payloadLength >= 0;
    }

    /** Whether the packet there has this one's BTH but for the next PSN, and this one needs no ACK of its own. */
    public boolean isRepeatedAt(int next) {
        return !ackRequested()
                && buffer.getLong(next) == base
                && ((buffer.getInt(next + PacketLayout.PSN_WORD) - psnWord) & Psn.MASK) == 1;
    }

    /** As {@link #wrap}, for a repeat of the same length. */
    public void moveToRepeat(int next) {
        offset = next;
        psnWord = buffer.getInt(next + PacketLayout.PSN_WORD);
    }

    public int length() {
        return opcode.headerLength
                + payloadLength
                + ((int) (base >>> PacketLayout.PAD_SHIFT) & 3)
                + PacketLayout.ICRC_LENGTH;
    }

    public void copyTo(ByteBuffer target, int targetOffset) {
        target.put(targetOffset, buffer, offset, length());
    }

    public Opcode opcode() {
        return opcode;
    }

    public boolean solicited() {
        return (base & PacketLayout.SOLICITED) != 0;
    }

    /** Whether the P_Key is the default partition's, as a full or a limited member. */
    public boolean inDefaultPartition() {
        return ((int) (base >>> PacketLayout.PKEY_SHIFT) & 0x7FFF) == 0x7FFF;
    }

    public int destinationQp() {
        return (int) base & 0xFFFFFF;
    }

    public boolean ackRequested() {
        return (psnWord & PacketLayout.ACK_REQUEST) != 0;
    }

    public int psn() {
        return psnWord & Psn.MASK;
    }

    public int payloadOffset() {
        return offset + opcode.headerLength;
    }

    public int payloadLength() {
        return payloadLength;
    }

    public long address() {
        return buffer.getLong(offset + opcode.reth);
    }

    public int rkey() {
        return buffer.getInt(offset + opcode.reth + PacketLayout.RKEY);
    }

    public long dmaLength() {
        return Integer.toUnsignedLong(buffer.getInt(offset + opcode.reth + PacketLayout.DMA_LENGTH));
    }

    public long swapOrAdd() {
        return buffer.getLong(offset + opcode.reth + PacketLayout.SWAP_OR_ADD);
    }

    public long compare() {
        return buffer.getLong(offset + opcode.reth + PacketLayout.COMPARE);
    }

    public int syndrome() {
        return buffer.get(offset + opcode.aeth) & 0xFF;
    }

    public long atomicResult() {
        return buffer.getLong(offset + PacketLayout.ATOMIC_RESULT);
    }

    public int immediate() {
        return buffer.getInt(offset + opcode.immediate);
    }

    public int keyToInvalidate() {
        return buffer.getInt(offset + opcode.ieth);
    }

    public int feth() {
        return buffer.getInt(offset + PacketLayout.FETH);
    }

    public int qKey() {
        return buffer.getInt(offset + PacketLayout.QKEY);
    }

    public int sourceQp() {
        return buffer.getInt(offset + PacketLayout.SOURCE_QP_WORD) & 0xFFFFFF;
    }

    /** Whether a datagram's sender listens on its UDP source port rather than on the standard one. */
    public boolean answerToSourcePort() {
        return (buffer.getInt(offset + PacketLayout.SOURCE_QP_WORD) & 0xFF000000) == PacketLayout.ANSWER_TO_SOURCE_PORT;
    }
}
