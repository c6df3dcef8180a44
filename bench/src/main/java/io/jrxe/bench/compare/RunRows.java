package io.jrxe.bench.compare;

import io.jrxe.bench.run.Child;
import io.jrxe.bench.run.Machine;
import io.jrxe.bench.run.Metric;
import io.jrxe.bench.run.Network;
import io.jrxe.bench.run.Perftest;
import io.jrxe.bench.run.RunFailure;
import io.jrxe.bench.run.Series;
import io.jrxe.bench.run.Trial;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The table {@code run}: the stock perftest under {@code jrxe run}, beside jrxe's own. Nothing is pinned. */
final class RunRows {
    private static final int PORT = 18515;
    /** The stock programs do not warm up. With -D they count only the middle half of the time. */
    private static final String BANDWIDTH = "ib_write_bw -s 1048576 -D 8";

    private static final String LATENCY = "ib_send_lat -s 64 -n 200000";
    private static final String BLOCKING = "ib_send_lat -s 64 -e -n 50000";
    private static final String STOCK_OPTIONS = " -F --report_gbits";

    private RunRows() {}

    static List<Duel> all() {
        return List.of(
                duel("write-1m", BANDWIDTH, () -> underOneRun(BANDWIDTH), Metric.BANDWIDTH),
                duel("write-1m-two", BANDWIDTH, () -> underTwoRuns(BANDWIDTH), Metric.BANDWIDTH),
                duel("lat", LATENCY, () -> underOneRun(LATENCY), Metric.TYPICAL, Metric.P99),
                duel("lat-two", LATENCY, () -> underTwoRuns(LATENCY), Metric.TYPICAL, Metric.P99),
                duel("lat-block", BLOCKING, () -> underOneRun(BLOCKING), Metric.TYPICAL),
                new Duel(
                        "start",
                        new Series("start", () -> time("run", "true")),
                        "`jrxe ibv_devices`",
                        new Series("start, own", () -> time("ibv_devices")),
                        List.of(Metric.WHOLE_COMMAND)));
    }

    /** Reads the row of figures that ends a stock program's output. */
    static Map<Metric, Double> parse(List<String> output) {
        String[] row = output.stream()
                .filter(line -> line.matches("(\\s+[\\d.]+){5,}\\s*"))
                .reduce((earlier, later) -> later)
                .orElseThrow(() -> new RunFailure("no figures in " + output))
                .strip()
                .split("\\s+", -1);
        return row.length == 5
                ? Map.of(Metric.BANDWIDTH, Double.parseDouble(row[3]) / Byte.SIZE)
                : Map.of(Metric.TYPICAL, Double.valueOf(row[4]), Metric.P99, Double.valueOf(row[7]));
    }

    private static Duel duel(String name, String line, Trial stock, Metric... metrics) {
        Trial own = new Perftest(line, false, Network.UNPINNED_LOOPBACK);
        return new Duel(name, new Series(name, stock), "jrxe's own", new Series(name + ", own", own), List.of(metrics));
    }

    private static Map<Metric, Double> underOneRun(String line) throws InterruptedException {
        String script =
                "%1$s >/dev/null & until grep -q ':%2$04X 0*:0000 0A' /proc/net/tcp; do sleep 0.01; done; %1$s localhost && wait $!";
        return parse(Child.run(jrxe("run", "sh", "-c", script.formatted(line + STOCK_OPTIONS, PORT))));
    }

    private static Map<Metric, Double> underTwoRuns(String line) throws InterruptedException {
        String command = "run " + line + STOCK_OPTIONS;
        try (Child server = Child.start(List.of(jrxe(command.split(" ", -1))))) {
            server.awaitListening(PORT);
            List<String> output = Child.run(jrxe((command + " localhost").split(" ", -1)));
            server.awaitSuccess();
            return parse(output);
        }
    }

    private static Map<Metric, Double> time(String... arguments) throws InterruptedException {
        long startNs = System.nanoTime();
        Child.run(jrxe(arguments));
        return Map.of(Metric.WHOLE_COMMAND, (System.nanoTime() - startNs) / 1e6);
    }

    private static String[] jrxe(String... arguments) {
        return Stream.concat(Stream.of(Machine.root().resolve("bin/jrxe").toString()), Stream.of(arguments))
                .toArray(String[]::new);
    }
}
