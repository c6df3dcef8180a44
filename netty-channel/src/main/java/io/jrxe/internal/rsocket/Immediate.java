package io.jrxe.internal.rsocket;

/** Each rsocket message is a WRITE with immediate. The top three bits give its type, and the rest a value. */
final class Immediate {
    /** The value is how many bytes were appended. */
    static final int DATA = 0;
    /** The value is the new credit limit. A payload fills the next slot. */
    static final int CREDIT = 0x8000_0000;

    static final int IOMAP = 0xC000_0000;
    static final int CONTROL = 0xE000_0000;

    /** Both directions end. */
    static final int DISCONNECT = CONTROL;
    /** The sender's direction ends. */
    static final int SHUTDOWN = CONTROL | 2;

    private static final int TYPE_BITS = 0xE000_0000;

    private Immediate() {}

    static int type(int immediate) {
        return immediate & TYPE_BITS;
    }
}
