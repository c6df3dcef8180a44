package io.jrxe.internal.lane;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

/**
 * Decides whether a thread that has found nothing spins before it sleeps. Spinning pays only while the peer has a core
 * of its own and answers soon. So each spin that finds nothing doubles the number of waits that go without.
 */
final class SpinPolicy {
    /** Long enough for a peer that is asleep to wake and answer. Row: {@code endpoint callers-1}. */
    private static final long SPIN_NS = MICROSECONDS.toNanos(60);

    /** So a spin in 256 waits is all that is wasted. Row: {@code endpoint busy-host}. */
    private static final int MAX_FAILURES = 8;

    private boolean spinning;
    private long endNs;
    private int failures;
    private int waitsToSkip;

    /** A poll has found nothing, after one that found something. */
    void begin(long nowNs) {
        spinning = waitsToSkip == 0;
        waitsToSkip -= spinning ? 0 : 1;
        endNs = nowNs + SPIN_NS;
    }

    /** Takes the result of a poll, and returns whether the spin goes on. */
    boolean goesOn(boolean found, long nowNs) {
        if (spinning && nowNs - endNs > 0) {
            spinning = false;
            waitsToSkip = (1 << failures) - 1;
            failures = Math.min(MAX_FAILURES, failures + 1);
        } else if (spinning && found) {
            spinning = false;
            failures /= 2;
        }
        return spinning;
    }

    /** The wait has ended for another reason, which says nothing of spinning. */
    void end() {
        spinning = false;
    }
}
