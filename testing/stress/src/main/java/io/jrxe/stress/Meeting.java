package io.jrxe.stress;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/** Lines two actors up. jcstress does that only once a stride, and an actor that blocks would fall far behind. */
final class Meeting {
    private static final int SPINS_BEFORE_YIELDING = 2000;

    private final AtomicInteger arrivals = new AtomicInteger();

    void meet() {
        int both = (arrivals.getAndIncrement() | 1) + 1;
        for (int i = 0; arrivals.get() < both; i++) {
            if (i < SPINS_BEFORE_YIELDING) {
                Thread.onSpinWait();
            } else {
                yieldCore();
            }
        }
    }

    /** Meets, and then dawdles, so that the samples sweep over the other actor's steps. */
    void start(int withinNs) {
        meet();
        long endNs = System.nanoTime() + ThreadLocalRandom.current().nextInt(withinNs);
        while (System.nanoTime() - endNs < 0) {
            Thread.onSpinWait();
        }
    }

    @SuppressWarnings("ThreadPriorityCheck") // the other actor may need this core
    static void yieldCore() {
        Thread.yield();
    }
}
