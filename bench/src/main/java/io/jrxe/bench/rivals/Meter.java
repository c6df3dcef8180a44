package io.jrxe.bench.rivals;

import java.util.List;
import java.util.Locale;
import org.HdrHistogram.Histogram;

/** Measures arrivals for a fixed time, after a warm-up that starts with the first. */
final class Meter {
    /** The compiler shares the one CPU, and takes this long to fall quiet. */
    static final long WARM_UP_NS = 5_000_000_000L;

    private final Workload workload;
    private final long lengthNs;
    private final Histogram roundTripsNs = new Histogram(10_000_000_000L, 3);
    private boolean started;
    private boolean warm;
    private long startNs;
    private long lastNs;
    private long bytes;

    Meter(Workload workload, int seconds) {
        this.workload = workload;
        this.lengthNs = seconds * 1_000_000_000L;
    }

    /** Notes an arrival, which in a ping-pong ends one round trip and starts the next. Returns whether time is up. */
    boolean arrived(long count, long nowNs) {
        bytes += count;
        if (started && workload.isPingPong()) {
            roundTripsNs.recordValue(nowNs - lastNs);
        }
        lastNs = nowNs;
        if (!started || (!warm && nowNs - startNs >= WARM_UP_NS)) {
            warm = started;
            started = true;
            startNs = nowNs;
            bytes = 0;
            roundTripsNs.reset();
        }
        return warm && nowNs - startNs >= lengthNs;
    }

    /** The figures, in the form that {@code baselines/run} prints. */
    List<String> figures() {
        if (workload.isPingPong()) {
            return List.of(
                    figure("p50", roundTripsNs.getValueAtPercentile(50) / 2e3, "us"),
                    figure("p99", roundTripsNs.getValueAtPercentile(99) / 2e3, "us"));
        }
        double bytesPerNs = (double) bytes / (lastNs - startNs);
        return List.of(
                figure("bandwidth", bytesPerNs, "GB/s"), figure("rate", bytesPerNs * 1e3 / workload.size(), "Mmsg/s"));
    }

    private static String figure(String name, double value, String unit) {
        return String.format(Locale.ROOT, "%s %.4f %s", name, value, unit);
    }
}
