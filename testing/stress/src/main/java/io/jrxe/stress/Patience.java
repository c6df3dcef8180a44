package io.jrxe.stress;

import java.time.Duration;

/** How long, in real time, a wake-up may take before it counts as lost. */
final class Patience {
    private static volatile Duration limit = Duration.ofSeconds(5);

    private Patience() {}

    static Duration limit() {
        return limit;
    }

    /** The test has failed, and its other samples need not take as long to say so. */
    static void ranOut() {
        limit = Duration.ofMillis(20);
    }
}
