package io.jrxe.bench.compare;

import static io.jrxe.bench.run.Metric.BANDWIDTH;
import static io.jrxe.bench.run.Metric.P99;
import static io.jrxe.bench.run.Metric.RATE;
import static io.jrxe.bench.run.Metric.TYPICAL;
import static java.util.stream.Collectors.toCollection;

import io.jrxe.bench.run.Metric;
import io.jrxe.bench.run.Sample;
import io.jrxe.bench.run.Series;
import io.jrxe.bench.run.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The table {@code targets}: each row is a perftest command beside its UDP floor and its RoCE model. */
final class Targets {
    /** A row whose floor is another pinned run of jrxe has neither an unpinned run nor a model. */
    record Row(
            String name,
            Series pinned,
            @Nullable Series unpinned,
            Series floor,
            @Nullable Series model,
            List<Metric> metrics) {}

    private final Programs programs;
    private final List<Row> rows = new ArrayList<>();

    Targets(Programs programs) {
        this.programs = programs;
        add("lat", "ib_send_lat -s 64", "lat_spin_p50", TYPICAL, P99);
        add("lat-block", "ib_send_lat -s 64 -e", "lat_block_p50", TYPICAL);
        addBulk("1m", 1 << 20);
        addBulk("64k", 1 << 16);
        add("mtu1024", "ib_write_bw -s 1048576 -m 1024", "bw_gso_mtu1024_1m", BANDWIDTH);
        add("rate-list", "ib_write_bw -s 64 -l 64 -t 512", "rate_gso", RATE);
        add("rate-single", "ib_write_bw -s 64", "rate_single", RATE);
        Series oneQp = rows.stream()
                .filter(row -> row.name().equals("write-64k"))
                .findAny()
                .orElseThrow()
                .pinned();
        rows.add(new Row("qp1000", pinned("ib_write_bw -s 65536 -q 1000"), null, oneQp, null, List.of(BANDWIDTH)));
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
        Table table =
                new Table("Command", "CPUs", "jrxe", "Floor", "Model", "× the floor", "× the model", "Every pair");
        for (Row row : rows) {
            for (Metric metric : row.metrics()) {
                addLine(table, row, metric, "pinned", row.pinned());
                if (row.unpinned() != null) {
                    addLine(table, row, metric, "unpinned", row.unpinned());
                }
            }
        }
        return table;
    }

    private static void addLine(Table table, Row row, Metric metric, String cpus, Series runs) {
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
                ratios.list());
    }

    private void addBulk(String size, int bytes) {
        for (String operation : List.of("write", "read", "send")) {
            add(operation + "-" + size, "ib_" + operation + "_bw -s " + bytes, "bw_gso_mtu4096_" + size, BANDWIDTH);
        }
    }

    private void add(String name, String commandLine, String figure, Metric... metrics) {
        Series unpinned =
                new Series(commandLine + ", unpinned", programs.unpinned().jrxe(commandLine));
        rows.add(new Row(
                name,
                pinned(commandLine),
                unpinned,
                baseline("udp_" + figure),
                baseline("roce_" + figure),
                List.of(metrics)));
    }

    private Series pinned(String commandLine) {
        return new Series(commandLine, programs.jrxe(commandLine));
    }

    private Series baseline(String figure) {
        return new Series(figure, programs.baseline(figure));
    }
}
