package io.jrxe.bench.calls;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;

/** The times of one caller's calls, from {@link #open} to {@link #close}. */
public final class Tally {
    private final Histogram timesNs = newHistogram();
    private final CountDownLatch stopped = new CountDownLatch(1);

    /** A factor rather than a flag: a branch first taken at the end of the warm-up would discard the compiled loop. */
    private volatile int weight;

    private volatile boolean closed;

    Tally() {}

    static Histogram newHistogram() {
        return new Histogram(TimeUnit.MINUTES.toNanos(5), 2);
    }

    /** Notes a call that has just ended, and returns whether to make another. */
    boolean count(long startNs) {
        timesNs.recordValueWithCount(System.nanoTime() - startNs, weight);
        if (closed) {
            stopped.countDown();
            return false;
        }
        return true;
    }

    void open() {
        weight = 1;
    }

    void close() {
        weight = 0;
        closed = true;
    }

    /** Waits for the caller's last call. */
    Histogram awaitTimesNs() throws InterruptedException {
        stopped.await();
        return timesNs;
    }
}
