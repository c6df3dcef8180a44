package io.jrxe.bench.links;

import io.jrxe.bench.run.Metric;
import io.jrxe.bench.run.Perftest;
import io.jrxe.bench.run.Series;
import io.jrxe.bench.run.Side;
import io.jrxe.bench.run.Table;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/** One flow alone on a link: how much of the rate it gets, and how often it overruns the queue. */
final class Goodput {
    record Row(String name, String link) {}

    enum Contender {
        WRITE,
        READ,
        CUBIC,
        BBR;

        String word() {
            return name().toLowerCase(Locale.ROOT);
        }

        boolean isTcp() {
            return this == CUBIC || this == BBR;
        }
    }

    static final List<Row> ROWS = List.of(
            new Row("clean", "--mbit 400 --rtt-ms 2"),
            new Row("lossy", "--mbit 400 --rtt-ms 2 --loss 1"),
            new Row("lossy-20ms", "--mbit 400 --rtt-ms 20 --loss 0.1 --queue-kb 1024"),
            new Row("reordered", "--mbit 400 --rtt-ms 10 --reorder 1"),
            new Row("long", "--mbit 400 --rtt-ms 80 --queue-kb 4096"),
            new Row("shallow", "--mbit 300 --rtt-ms 4 --queue-kb 48"));

    /** The link runs empty after each round of perftest's warm-up, so the margin of -D is what lets it fill. */
    private static final String PERFTEST = "-s 1M -t 16 -u 18 --warm-up 1 -f 1 -D %d %s";

    private final Settings settings;
    private final String perftestOptions;
    private final boolean verbose;
    private final Table table = new Table("Row", "Link", "Flow", "Share of the rate", "Overflow, %");
    private boolean failed;

    Goodput(Settings settings, String moreOptions, boolean verbose) {
        this.settings = settings;
        this.perftestOptions = PERFTEST.formatted(settings.seconds() + 2, moreOptions);
        this.verbose = verbose;
    }

    void measure(Row row, List<Contender> contenders, int rounds) throws InterruptedException {
        Map<Contender, Series> runs = new EnumMap<>(Contender.class);
        for (Contender contender : contenders) {
            if (!contender.isTcp() || TcpFlow.isAvailable(contender.word())) {
                runs.put(contender, settings.series(row.name() + " " + contender, row.link(), trial(contender)));
            }
        }
        for (int round = 0; round < rounds; round++) {
            Series.runInTurn(round, new ArrayList<>(runs.values()));
        }
        String name = row.name();
        String link = "`" + settings.link(row.link()) + "`";
        for (Contender contender : contenders) {
            Series series = runs.get(contender);
            if (series == null) {
                table.row(name, link, contender, "not available", "");
            } else {
                failed |= series.hasFailed();
                table.row(name, link, contender, series.sample(Metric.SHARE), series.sample(Metric.OVERFLOW));
            }
            name = "";
            link = "";
        }
    }

    boolean hasFailed() {
        return failed;
    }

    Table table() {
        return table;
    }

    private Settings.LinkTrial trial(Contender contender) {
        Side source = contender == Contender.READ ? Side.SERVER : Side.CLIENT;
        return link -> {
            double bandwidth = switch (contender) {
                case WRITE -> perftest(link, "ib_write_bw");
                case READ -> perftest(link, "ib_read_bw -o 16");
                case CUBIC, BBR -> tcp(link, contender.word());
            };
            return new EnumMap<>(Map.of(
                    Metric.SHARE, link.share(bandwidth),
                    Metric.OVERFLOW, link.arrivals(source).percentOverflowed()));
        };
    }

    private double perftest(SlowLink link, String program) throws InterruptedException {
        Perftest perftest = new Perftest(program + " " + perftestOptions, verbose, link);
        return Objects.requireNonNull(perftest.run().get(Metric.BANDWIDTH));
    }

    private double tcp(SlowLink link, String algorithm) throws InterruptedException {
        try (TcpFlow flow = new TcpFlow(link, algorithm)) {
            Settings.SETTLING.pass();
            return flow.bandwidth(settings.measurement());
        }
    }
}
