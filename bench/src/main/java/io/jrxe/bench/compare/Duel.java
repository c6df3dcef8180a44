package io.jrxe.bench.compare;

import io.jrxe.bench.run.Metric;
import io.jrxe.bench.run.Sample;
import io.jrxe.bench.run.Series;
import io.jrxe.bench.run.Table;
import java.util.List;

/** The runs of one load on jrxe and on its rival. */
record Duel(String name, Series ours, String rival, Series theirs, List<Metric> metrics) {
    /** What runs back to back. */
    List<Series> group() {
        return List.of(ours, theirs);
    }

    static Table table(List<Duel> duels) {
        Table table = new Table("Row", "jrxe", "Rival", "Its figure", "Ratio", "Every pair");
        duels.forEach(duel -> duel.metrics.forEach(metric -> duel.addTo(table, metric)));
        return table;
    }

    private void addTo(Table table, Metric metric) {
        Sample ratios = ours.sample(metric).over(theirs.sample(metric));
        table.row(
                "`" + name + "`, " + (metric == Metric.P99 ? "p99, " : "") + metric.unit(),
                ours.sample(metric),
                rival,
                theirs.sample(metric),
                Sample.format(ratios.median()),
                ratios.list());
    }
}
