package io.jrxe.bench.links;

import io.jrxe.bench.node.NodeProcess.Interval;
import io.jrxe.bench.run.Metric;
import io.jrxe.bench.run.Series;
import java.time.Duration;
import java.util.Map;

/**
 * What the command line says of every run.
 *
 * @param seconds how long a figure is measured for
 * @param linkOptions those of {@code with-slow-link} that override a row's own
 */
record Settings(int seconds, String linkOptions) {
    /** One run, on a link that nothing has used yet. */
    @FunctionalInterface
    interface LinkTrial {
        Map<Metric, Double> run(SlowLink link) throws InterruptedException;
    }

    /** For a flow to leave slow start, or to find its place beside another. */
    static final Interval SETTLING = Interval.of(Duration.ofSeconds(2));

    Interval measurement() {
        return Interval.of(Duration.ofSeconds(seconds));
    }

    /** All options of a row's link. */
    String link(String rowOptions) {
        return (rowOptions + " " + linkOptions).strip();
    }

    Series series(String name, String rowOptions, LinkTrial trial) {
        return new Series(name, () -> {
            try (SlowLink link = new SlowLink(link(rowOptions))) {
                return trial.run(link);
            }
        });
    }
}
