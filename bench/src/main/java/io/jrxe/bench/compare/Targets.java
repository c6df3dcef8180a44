package io.jrxe.bench.compare;

import static io.jrxe.bench.run.Bound.atLeast;
import static io.jrxe.bench.run.Bound.atMost;
import static io.jrxe.bench.run.Metric.BANDWIDTH;
import static io.jrxe.bench.run.Metric.P99;
import static io.jrxe.bench.run.Metric.RATE;
import static io.jrxe.bench.run.Metric.TYPICAL;

import io.jrxe.bench.run.Bound;
import io.jrxe.bench.run.Metric;
import io.jrxe.bench.run.Sample;
import io.jrxe.bench.run.Series;
import io.jrxe.bench.run.Table;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** The speed targets: each a perftest command, its floor, and the ratio that it should reach. */
final class Targets {
    record Row(String name, Series jrxe, Series floor, Map<Metric, Bound> bounds) {}

    private final Programs programs;
    private final List<Row> rows = new ArrayList<>();

    Targets(Programs programs) {
        this.programs = programs;
        add("lat", "ib_send_lat -s 64", "udp_lat_spin_p50", Map.of(TYPICAL, atMost(1.4), P99, atMost(2)));
        add("lat-block", "ib_send_lat -s 64 -e", "udp_lat_block_p50", Map.of(TYPICAL, atMost(1.5)));
        addBulk("1m", 1 << 20, 0.8);
        addBulk("64k", 1 << 16, 0.7);
        add("mtu1024", "ib_write_bw -s 1048576 -m 1024", "udp_bw_gso_mtu1024_1m", Map.of(BANDWIDTH, atLeast(0.6)));
        add("rate-list", "ib_write_bw -s 64 -l 64 -t 512", "udp_rate_gso", Map.of(RATE, atLeast(0.45)));
        add("rate-single", "ib_write_bw -s 64", "udp_rate_single", Map.of(RATE, atLeast(5)));
        Series oneQp = rows.stream()
                .filter(row -> row.name().equals("write-64k"))
                .findAny()
                .orElseThrow()
                .jrxe();
        rows.add(new Row("qp1000", jrxe("ib_write_bw -s 65536 -q 1000"), oneQp, Map.of(BANDWIDTH, atLeast(0.7))));
    }

    List<Row> rows() {
        return rows;
    }

    /** What runs back to back. A row whose floor is another row's run follows that run instead of repeating it. */
    static List<List<Series>> groups(List<Row> rows) {
        List<List<Series>> groups = new ArrayList<>();
        for (Row row : rows) {
            groups.stream()
                    .filter(group -> group.contains(row.floor()))
                    .findAny()
                    .ifPresentOrElse(
                            group -> group.add(row.jrxe()),
                            () -> groups.add(new ArrayList<>(List.of(row.floor(), row.jrxe()))));
        }
        return groups;
    }

    static Table table(List<Row> rows) {
        Table table = new Table("Command", "jrxe", "Floor", "Its figure", "Ratio", "Target", "", "Every pair");
        for (Row row : rows) {
            new EnumMap<>(row.bounds()).forEach((metric, bound) -> {
                Sample ratios = row.jrxe().sample(metric).over(row.floor().sample(metric));
                String floor = row.floor().name();
                table.row(
                        "`" + row.jrxe().name() + "`, " + (metric == P99 ? "p99 " : "") + metric.unit(),
                        row.jrxe().sample(metric),
                        "`" + (metric == P99 ? floor.replace("p50", "p99") : floor) + "`",
                        row.floor().sample(metric),
                        Sample.format(ratios.median()),
                        bound,
                        Table.verdict(bound.isMetBy(ratios)),
                        ratios.list());
            });
        }
        return table;
    }

    private void addBulk(String size, int bytes, double ratio) {
        for (String operation : List.of("write", "read", "send")) {
            add(
                    operation + "-" + size,
                    "ib_" + operation + "_bw -s " + bytes,
                    "udp_bw_gso_mtu4096_" + size,
                    Map.of(BANDWIDTH, atLeast(ratio)));
        }
    }

    private void add(String name, String commandLine, String floor, Map<Metric, Bound> bounds) {
        rows.add(new Row(name, jrxe(commandLine), new Series(floor, programs.baseline(floor)), bounds));
    }

    private Series jrxe(String commandLine) {
        return new Series(commandLine, programs.jrxe(commandLine));
    }
}
