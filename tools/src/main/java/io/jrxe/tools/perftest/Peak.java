package io.jrxe.tools.perftest;

/** The best rate of any stretch of a run. Only messages that both began and finished within a stretch count for it. */
final class Peak {
    private static final int MAX_MARKS = 2048;

    private final long[] timesNs = new long[MAX_MARKS];
    private final long[] started = new long[MAX_MARKS];
    private int marks;
    private double best;

    void reset() {
        marks = 0;
        best = 0;
    }

    void mark(long nowNs, long startedSoFar, long finishedSoFar) {
        marks %= MAX_MARKS;
        timesNs[marks] = nowNs;
        started[marks] = startedSoFar;
        // Stretches that double in length keep this short enough to run between two slices.
        for (int back = 1; back <= marks; back *= 2) {
            int from = marks - back;
            best = Math.max(best, (finishedSoFar - started[from]) * 1e9 / Math.max(1, nowNs - timesNs[from]));
        }
        marks++;
    }

    double perSecond() {
        return best;
    }
}
