package io.jrxe.bench.compare;

import io.jrxe.bench.run.Metric;
import io.jrxe.bench.run.Sample;
import io.jrxe.bench.run.Table;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** How the contenders did on one figure. */
record Standing(String title, Metric metric, Map<Contender, Sample> samples) {
    static final String FOOTNOTE = "† fi_pingpong keeps one message in flight, and its latency is a mean.";

    static List<Standing> of(List<Race> races) {
        List<Standing> standings = new ArrayList<>();
        for (Race race : races) {
            for (Metric metric : race.metrics()) {
                Map<Contender, Sample> samples = new EnumMap<>(Contender.class);
                race.entries().forEach((contender, series) -> {
                    if (series.reports(metric) || series.hasFailed()) {
                        samples.put(contender, series.sample(metric));
                    }
                });
                String title = race.title() + (metric == Metric.P99 ? ", p99" : "") + ", " + metric.unit();
                standings.add(new Standing(title, metric, samples));
            }
        }
        return standings;
    }

    static String table(List<Standing> standings) {
        Table table = new Table("Figure", "Contender", "Median (range)", "× the floor", "× jrxe");
        for (Standing standing : standings) {
            String title = standing.title;
            for (var entry : standing.samples.entrySet()) {
                table.row(
                        title,
                        label(entry.getKey()),
                        entry.getValue(),
                        standing.ratio(entry.getValue(), Contender.FLOOR),
                        standing.ratio(entry.getValue(), Contender.JRXE));
                title = "";
            }
        }
        return table + "\n" + FOOTNOTE + "\n";
    }

    static String label(Contender contender) {
        return contender.title() + (contender.isPingPongOnly() ? " †" : "");
    }

    private String ratio(Sample sample, Contender to) {
        Sample baseline = samples.get(to);
        return baseline == null ? "" : Sample.format(sample.over(baseline).median());
    }
}
