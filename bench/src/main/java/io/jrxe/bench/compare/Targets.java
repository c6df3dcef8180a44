package io.jrxe.bench.compare;

import static io.jrxe.bench.run.Bound.atLeast;
import static io.jrxe.bench.run.Bound.atMost;
import static io.jrxe.bench.run.Metric.BANDWIDTH;
import static io.jrxe.bench.run.Metric.P99;
import static io.jrxe.bench.run.Metric.RATE;
import static io.jrxe.bench.run.Metric.TYPICAL;
import static java.util.stream.Collectors.toCollection;

import io.jrxe.bench.run.Bound;
import io.jrxe.bench.run.Metric;
import io.jrxe.bench.run.Sample;
import io.jrxe.bench.run.Series;
import io.jrxe.bench.run.Table;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The speed targets: each a perftest command, its floor, and the ratio that it should reach. */
final class Targets {
    /** An unpinned run may be worse than the target by this part of it. */
    private static final double UNPINNED_MARGIN = 0.1;

    /** A row whose floor is another pinned run of jrxe has neither an unpinned run nor a model. */
    record Row(
            String name,
            Series pinned,
            @Nullable Series unpinned,
            Series floor,
            @Nullable Series model,
            Map<Metric, Bound> bounds) {}

    private final Programs programs;
    private final List<Row> rows = new ArrayList<>();

    Targets(Programs programs) {
        this.programs = programs;
        add("lat", "ib_send_lat -s 64", "lat_spin_p50", Map.of(TYPICAL, atMost(1.4), P99, atMost(2)));
        add("lat-block", "ib_send_lat -s 64 -e", "lat_block_p50", Map.of(TYPICAL, atMost(1.4)));
        addBulk("1m", 1 << 20, 0.72);
        addBulk("64k", 1 << 16, 0.7);
        add("mtu1024", "ib_write_bw -s 1048576 -m 1024", "bw_gso_mtu1024_1m", Map.of(BANDWIDTH, atLeast(0.65)));
        add("rate-list", "ib_write_bw -s 64 -l 64 -t 512", "rate_gso", Map.of(RATE, atLeast(0.45)));
        add("rate-single", "ib_write_bw -s 64", "rate_single", Map.of(RATE, atLeast(6)));
        Series oneQp = rows.stream()
                .filter(row -> row.name().equals("write-64k"))
                .findAny()
                .orElseThrow()
                .pinned();
        rows.add(new Row(
                "qp1000", pinned("ib_write_bw -s 65536 -q 1000"), null, oneQp, null, Map.of(BANDWIDTH, atLeast(0.7))));
    }

    List<Row> rows() {
        return rows;
    }

    /**
     * What runs back to back, with the floor between the two runs of jrxe. A row whose floor is another row's run follows
     * that run instead of repeating it.
     */
    static List<List<Series>> groups(List<Row> rows) {
        List<List<Series>> groups = new ArrayList<>();
        for (Row row : rows) {
            groups.stream()
                    .filter(group -> group.contains(row.floor()))
                    .findAny()
                    .ifPresentOrElse(
                            group -> group.add(row.pinned()),
                            () -> groups.add(Stream.of(row.unpinned(), row.model(), row.floor(), row.pinned())
                                    .filter(Objects::nonNull)
                                    .collect(toCollection(ArrayList::new))));
        }
        return groups;
    }

    static Table table(List<Row> rows) {
        Table table = new Table(
                "Command", "CPUs", "jrxe", "Floor", "Model", "× the floor", "× the model", "Target", "", "Every pair");
        for (Row row : rows) {
            new EnumMap<>(row.bounds()).forEach((metric, bound) -> {
                addLine(table, row, metric, "pinned", row.pinned(), bound);
                if (row.unpinned() != null) {
                    addLine(table, row, metric, "unpinned", row.unpinned(), bound.withMargin(UNPINNED_MARGIN));
                }
            });
        }
        return table;
    }

    private static void addLine(Table table, Row row, Metric metric, String cpus, Series runs, Bound bound) {
        Sample jrxe = runs.sample(metric);
        Sample model = row.model() == null ? null : row.model().sample(metric);
        Sample ratios = jrxe.over(row.floor().sample(metric));
        table.row(
                "`" + row.pinned().name() + "`, " + (metric == P99 ? "p99 " : "") + metric.unit(),
                cpus,
                jrxe,
                row.floor().sample(metric),
                model == null ? "" : model,
                Sample.format(ratios.median()),
                model == null ? "" : Sample.format(jrxe.over(model).median()),
                bound,
                Table.verdict(bound.isMetBy(ratios)),
                ratios.list());
    }

    private void addBulk(String size, int bytes, double ratio) {
        for (String operation : List.of("write", "read", "send")) {
            add(
                    operation + "-" + size,
                    "ib_" + operation + "_bw -s " + bytes,
                    "bw_gso_mtu4096_" + size,
                    Map.of(BANDWIDTH, atLeast(ratio)));
        }
    }

    private void add(String name, String commandLine, String figure, Map<Metric, Bound> bounds) {
        Series unpinned =
                new Series(commandLine + ", unpinned", programs.unpinned().jrxe(commandLine));
        rows.add(new Row(
                name, pinned(commandLine), unpinned, baseline("udp_" + figure), baseline("roce_" + figure), bounds));
    }

    private Series pinned(String commandLine) {
        return new Series(commandLine, programs.jrxe(commandLine));
    }

    private Series baseline(String figure) {
        return new Series(figure, programs.baseline(figure));
    }
}
