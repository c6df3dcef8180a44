package io.jrxe.internal.transport.congestion;

/** Spaces out bursts to a rate that its owner halves on congestion and doubles otherwise. At the top rate it is off. */
public final class Pacer {
    /** What may be sent in one go while pacing. */
    static final int BURST_BYTES = 60 << 10;

    // As shifts: a KiB takes 2^n ns, so from 16 GB/s down to 4 MB/s.
    private static final int OFF = 6;
    private static final int FIRST = 10;
    private static final int SLOWEST = 18;

    private int shift;
    private long nextNs;
    private boolean spent;

    public Pacer(boolean on) {
        shift = on ? FIRST : OFF;
    }

    boolean isOn() {
        return shift > OFF;
    }

    /** How long the next burst must wait. */
    long delayNs(long nowNs) {
        return spent ? Math.max(0, nextNs - nowNs) : 0;
    }

    public void spend(long bytes, long nowNs) {
        spent = isOn();
        nextNs = nowNs + (bytes << shift >> 10);
    }

    public void slowDown() {
        shift = isOn() ? Math.min(SLOWEST, shift + 1) : FIRST;
    }

    public void speedUp() {
        shift = Math.max(OFF, shift - 1);
    }
}
