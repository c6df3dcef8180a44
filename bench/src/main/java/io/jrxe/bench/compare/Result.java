package io.jrxe.bench.compare;

import io.jrxe.bench.run.Metric;
import io.jrxe.bench.run.Sample;
import io.jrxe.bench.run.Table;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** How the contenders did on one figure. */
record Result(String title, Metric metric, Map<Contender, Sample> samples) {
    private static final String FOOTNOTE = "† fi_pingpong keeps one message in flight, and its latency is a mean.";

    static List<Result> of(List<Comparison> races) {
        List<Result> standings = new ArrayList<>();
        for (Comparison comparison : races) {
            for (Metric metric : comparison.metrics()) {
                Map<Contender, Sample> samples = new EnumMap<>(Contender.class);
                comparison.entries().forEach((contender, series) -> {
                    if (series.reports(metric) || series.hasFailed()) {
                        samples.put(contender, series.sample(metric));
                    }
                });
                String title = comparison.title() + (metric == Metric.P99 ? ", p99" : "") + ", " + metric.unit();
                standings.add(new Result(title, metric, samples));
            }
        }
        return standings;
    }

    static String table(List<Result> standings) {
        Table table = new Table("Figure", "Contender", "Median (range)", "× the floor", "× jrxe");
        for (Result result : standings) {
            String title = result.title;
            for (var entry : result.samples.entrySet()) {
                table.row(
                        title,
                        label(entry.getKey()),
                        entry.getValue(),
                        result.ratio(entry.getValue(), Contender.FLOOR),
                        result.ratio(entry.getValue(), Contender.JRXE));
                title = "";
            }
        }
        return table + "\n" + FOOTNOTE + "\n";
    }

    private static String label(Contender contender) {
        return contender.title() + (contender.isPingPongOnly() ? " †" : "");
    }

    private String ratio(Sample sample, Contender to) {
        Sample baseline = samples.get(to);
        return baseline == null ? "" : Sample.format(sample.over(baseline).median());
    }
}
