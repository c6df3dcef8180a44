package io.jrxe.internal.wire;

/**
 * Packet sequence numbers. The wire has 24 bits that wrap; the transport counts in a {@code long} that never does, so
 * wrap-around is handled here and nowhere else.
 */
public final class Psn {
    public static final int MASK = 0xFFFFFF;

    private Psn() {}

    public static int onWire(long sequence) {
        return (int) sequence & MASK;
    }

    /** The sequence number closest to {@code near} that has this PSN. */
    public static long unwrap(int psn, long near) {
        return near + (((psn - (int) near) << 8) >> 8);
    }
}
