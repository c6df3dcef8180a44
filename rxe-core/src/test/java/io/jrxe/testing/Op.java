package io.jrxe.testing;

/** The opcodes, written down apart from the product's table. Each names the headers after its BTH, a letter each. */
public enum Op {
    SEND_FIRST(0x00, ""),
    SEND_MIDDLE(0x01, ""),
    SEND_LAST(0x02, ""),
    SEND_LAST_IMMEDIATE(0x03, "I"),
    SEND_ONLY(0x04, ""),
    SEND_ONLY_IMMEDIATE(0x05, "I"),
    WRITE_FIRST(0x06, "R"),
    WRITE_MIDDLE(0x07, ""),
    WRITE_LAST(0x08, ""),
    WRITE_LAST_IMMEDIATE(0x09, "I"),
    WRITE_ONLY(0x0A, "R"),
    WRITE_ONLY_IMMEDIATE(0x0B, "RI"),
    READ(0x0C, "R"),
    RESPONSE_FIRST(0x0D, "A"),
    RESPONSE_MIDDLE(0x0E, ""),
    RESPONSE_LAST(0x0F, "A"),
    RESPONSE_ONLY(0x10, "A"),
    ACK(0x11, "A"),
    ATOMIC_ACK(0x12, "AO"),
    COMPARE_SWAP(0x13, "T"),
    FETCH_ADD(0x14, "T"),
    SEND_LAST_INVALIDATE(0x16, "I"),
    SEND_ONLY_INVALIDATE(0x17, "I"),
    FLUSH(0x1C, "FR"),
    ATOMIC_WRITE(0x1D, "R"),
    DATAGRAM(0x64, "D"),
    DATAGRAM_IMMEDIATE(0x65, "DI"),
    CNP(0x81, ""),
    SELECTIVE_ACK(0xC0, ""),
    RESEND(0xC1, "R"),
    PACE(0xC2, "");

    final int code;
    final boolean endsMessage = name().matches("(SEND|WRITE)_(LAST|ONLY).*");

    /** RETH, AETH, DETH, FETH, Immediate or IETH, aTomicETH, and an atomic's Original value. */
    final String headers;

    Op(int code, String headers) {
        this.code = code;
        this.headers = headers;
    }

    /** A packet with this opcode and PSN. It asks for an ACK if it ends a message. */
    public Frame at(int psn) {
        return new Frame(this, psn);
    }
}
