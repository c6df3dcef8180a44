package io.jrxe.bench.links;

import io.jrxe.bench.links.SlowLink.Arrivals;
import io.jrxe.bench.node.NodeProcess;
import io.jrxe.bench.node.NodeProcess.Interval;
import io.jrxe.bench.run.Metric;
import io.jrxe.bench.run.Sample;
import io.jrxe.bench.run.Series;
import io.jrxe.bench.run.Side;
import io.jrxe.bench.run.Table;
import io.jrxe.bench.traffic.Verb;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** A stream of WRITEs has a link to itself, and then must make room. */
final class Sharing {
    record Row(String name, String link, Change change) {}

    enum Change {
        CUBIC("a CUBIC flow joins"),
        SECOND_SENDER("a second device joins"),
        HALF_RATE("the rate halves");

        private final String title;

        Change(String title) {
            this.title = title;
        }
    }

    static final List<Row> ROWS = List.of(
            new Row("cubic", "--mbit 400 --rtt-ms 2", Change.CUBIC),
            new Row("cubic-20ms", "--mbit 400 --rtt-ms 20 --queue-kb 1024", Change.CUBIC),
            new Row("cubic-shallow", "--mbit 300 --rtt-ms 4 --queue-kb 48", Change.CUBIC),
            new Row("two-senders", "--mbit 400 --rtt-ms 2", Change.SECOND_SENDER),
            new Row("halved", "--mbit 400 --rtt-ms 2", Change.HALF_RATE));

    private static final Duration HEAD_START = Duration.ofSeconds(2);

    private final Settings settings;
    private final Table table = new Table("Row", "Link", "Change", "jrxe's share", "The newcomer's", "Overflow, %");
    private boolean failed;

    Sharing(Settings settings) {
        this.settings = settings;
    }

    void measure(Row row, int rounds) throws InterruptedException {
        Series series = settings.series(row.name(), row.link(), link -> run(link, row.change()));
        for (int round = 0; round < rounds; round++) {
            Series.runInTurn(round, List.of(series));
        }
        failed |= series.hasFailed();
        boolean alone = row.change() == Change.HALF_RATE;
        Sample first = series.sample(Metric.SHARE);
        Sample other = series.sample(Metric.OTHER_SHARE);
        table.row(
                row.name(),
                "`" + settings.link(row.link()) + "`",
                row.change().title,
                first,
                alone ? "" : other,
                series.sample(Metric.OVERFLOW));
    }

    boolean hasFailed() {
        return failed;
    }

    Table table() {
        return table;
    }

    private Map<Metric, Double> run(SlowLink link, Change change) throws InterruptedException {
        try (NodeProcess client = new NodeProcess(link, Side.CLIENT);
                NodeProcess server = new NodeProcess(link, Side.SERVER)) {
            client.connect(server, 1);
            if (change == Change.SECOND_SENDER) {
                client.connectFrom(link.addClientAddress(), server, 1);
            }
            client.start(Verb.WRITE, HEAD_START);
            Interval.of(HEAD_START).pass();
            Map<Metric, Double> figures = new EnumMap<>(Metric.class);
            Interval watching = () -> watch(link, client, figures);
            switch (change) {
                case CUBIC -> {
                    try (TcpFlow cubic = new TcpFlow(link, "cubic")) {
                        Settings.SETTLING.pass();
                        figures.put(Metric.OTHER_SHARE, link.share(cubic.bandwidth(watching)));
                    }
                }
                case SECOND_SENDER -> {
                    Settings.SETTLING.pass();
                    watching.pass();
                }
                case HALF_RATE -> {
                    link.halveRate();
                    watching.pass();
                }
            }
            // A connection that has failed must not pass for one that made room.
            client.finish();
            return figures;
        }
    }

    /** Adds the share of each of the client's connections, and the overflow in the same time. */
    private void watch(SlowLink link, NodeProcess client, Map<Metric, Double> figures) throws InterruptedException {
        Arrivals before = link.arrivals(Side.CLIENT);
        double[] bandwidths = client.bandwidths(settings.measurement());
        figures.put(Metric.OVERFLOW, link.arrivals(Side.CLIENT).since(before).percentOverflowed());
        figures.put(Metric.SHARE, link.share(bandwidths[0]));
        if (bandwidths.length > 1) {
            figures.put(Metric.OTHER_SHARE, link.share(bandwidths[1]));
        }
    }
}
