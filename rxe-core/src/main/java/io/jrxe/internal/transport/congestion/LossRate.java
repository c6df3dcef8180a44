package io.jrxe.internal.transport.congestion;

/** The share of the last thousand packets or so that was lost. */
final class LossRate {
    private static final double MEMORY_BYTES = 4 << 20;

    private double lost;
    private double total;

    void add(long lostBytes, long deliveredBytes) {
        double kept = MEMORY_BYTES / (MEMORY_BYTES + lostBytes + deliveredBytes);
        lost = lost * kept + lostBytes;
        total = total * kept + lostBytes + deliveredBytes;
    }

    double get() {
        return lost == 0 ? 0 : lost / total;
    }
}
