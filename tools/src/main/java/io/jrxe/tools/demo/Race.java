package io.jrxe.tools.demo;

import static io.jrxe.tools.demo.Operation.SEND;

import io.jrxe.tools.common.JitWatch;
import java.io.IOException;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

/** Warms up and measures both links alike. They take turns lap by lap, so that a drift of the machine hits both. */
final class Race {
    private static final int LAPS = 11;
    private static final long LONGEST_WARM_UP_NS = TimeUnit.SECONDS.toNanos(15);
    // A short run gets a short warm-up, and a long one still shows progress.
    private static final int WARM_UP_PER_OPERATION = 10;
    private static final long LONGEST_LAP_NS = TimeUnit.MILLISECONDS.toNanos(70);
    private static final int RECENT_LAPS = 3;
    private static final double STEADY = 0.9;

    private final Laps jrxe;
    private final Laps sockets;
    private final long warmUpNs;
    private final int measuredLaps;
    private final long startNs = System.nanoTime();

    /** The two links share {@code seconds} for each operation. */
    Race(Link jrxe, Link sockets, double seconds) {
        double linkNs = seconds * 1e9 / 2;
        measuredLaps = Math.max(LAPS, (int) (linkNs / LONGEST_LAP_NS));
        warmUpNs = Math.min(LONGEST_WARM_UP_NS, (long) (seconds * 1e9 * WARM_UP_PER_OPERATION));
        this.jrxe = new Laps(jrxe, (long) (linkNs / measuredLaps));
        this.sockets = new Laps(sockets, (long) (linkNs / measuredLaps));
    }

    /** Returns whether the figures settled in time. */
    boolean warmUp(Progress progress) throws IOException, InterruptedException {
        JitWatch jit = new JitWatch();
        int rounds = 0;
        do {
            round("Warming up", progress);
            rounds++;
            // The second JVM's compilers show only in the latency.
            if (!jit.isCompiling() && rounds >= LAPS && isSteady(jrxe) && isSteady(sockets)) {
                return true;
            }
        } while (System.nanoTime() - startNs < warmUpNs);
        return false;
    }

    void measure(Progress progress) throws IOException, InterruptedException {
        for (int lap = 0; lap < measuredLaps; lap++) {
            round("Measuring", progress);
        }
    }

    String jrxeFigure(Operation operation) {
        return operation.figure(jrxe.medianNs(operation, measuredLaps));
    }

    String socketsFigure(Operation operation) {
        return operation.figure(sockets.medianNs(operation, measuredLaps));
    }

    private void round(String stage, Progress progress) throws IOException, InterruptedException {
        for (Operation operation : Operation.values()) {
            jrxe.run(operation);
            sockets.run(operation);
        }
        progress.show(String.format(
                Locale.ROOT,
                "%s, %.0f s: jrxe %s, JDK sockets %s",
                stage,
                (System.nanoTime() - startNs) / 1e9,
                SEND.figure(jrxe.medianNs(SEND, 1)),
                SEND.figure(sockets.medianNs(SEND, 1))));
    }

    private static boolean isSteady(Laps laps) {
        return laps.medianNs(SEND, RECENT_LAPS) > STEADY * laps.medianNs(SEND, LAPS);
    }
}
