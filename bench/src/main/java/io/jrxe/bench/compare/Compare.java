package io.jrxe.bench.compare;

import static java.util.Objects.requireNonNullElse;

import io.jrxe.bench.run.Instrument;
import io.jrxe.bench.run.Loopback;
import io.jrxe.bench.run.RunFailure;
import io.jrxe.bench.run.Series;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command behind {@code bench/compare}. */
@Command(
        name = "bench/compare",
        description = "Measures jrxe on loopback, in turn with its floors or its rivals.",
        footer = {
            "%nRows of targets: lat lat-block write-1m read-1m send-1m write-64k read-64k",
            "                 send-64k mtu1024 rate-list rate-single qp1000",
            "Rows of rivals:  lat lat-block write-1m write-64k rate-list",
            "Rows of endpoint: callers-1 callers-16 callers-200 in-flight-32 fetch-1m",
            "                 fetch-64k echo-64k echo-1m busy-host cold-rate cold-reply",
            "Rows of endpoint-general: echo-8 echo-1k echo-4k callers-2 callers-4",
            "                 callers-64 callbacks-1 callbacks-16 virtual-1000 one-cpu",
            "                 paced fetch-4k fetch-256k",
            "Rows of channel: callers-1 callers-200 in-flight-32 fetch-1m callers-16",
            "                 fetch-64k paced cold-rate cold-reply",
            "Rows of cores: scaling-64 scaling-16k loops-64 loops-16k",
            "Rows of run: write-1m write-1m-two lat lat-two lat-block start",
            "%nThe exit status is 1 if a run failed.",
            "Example: bench/compare targets write-1m -r 1"
        })
public final class Compare extends Instrument {
    private static final int TARGET_ROUNDS = 7;
    private static final int RIVAL_ROUNDS = 4;
    private static final int CALL_ROUNDS = 3;

    @Parameters(
            index = "0",
            arity = "0..1",
            paramLabel = "TABLE",
            description =
                    "targets, rivals, endpoint, endpoint-general, channel, cores or run (default: the first two).")
    private @Nullable String table;

    @Parameters(index = "1..*", paramLabel = "ROW", description = "The rows to measure (default: all).")
    private List<String> rowNames = List.of();

    @Option(
            names = {"-r", "--rounds"},
            paramLabel = "N",
            description = "Runs of each program (default: 7 for targets, 4 for rivals, else 3).")
    private @Nullable Integer rounds;

    @Option(
            names = "--seconds",
            paramLabel = "N",
            description = "How long each JVM is measured for (default: 1, or an endpoint row's own).")
    private @Nullable Integer seconds;

    @Option(
            names = "--warm-up",
            paramLabel = "SECONDS",
            description = "perftest's longest warm-up, or that of both sides of an endpoint row (default: their own).")
    private @Nullable Double warmUp;

    @Option(
            names = "--only",
            split = ",",
            paramLabel = "RIVAL",
            description = "Of floor, jrxe, netty, aeron, ucx, fabric-tcp and fabric-rxd (default: all).")
    private List<String> contenderNames = List.of();

    @Option(names = "--unpinned", description = "Pin no JVM of rivals. The table targets is run both ways.")
    private boolean unpinned;

    @Option(names = "--split", description = "Set gso_max_segs 1, so that every batch is split into its packets.")
    private boolean split;

    @Option(names = "--link-mtu", paramLabel = "BYTES", description = "Loopback's MTU (default: 65536).")
    private int linkMtu = 65536;

    @Option(names = "--jrxe", paramLabel = "OPTIONS", description = "More perftest options, as in --jrxe='--stats'.")
    private String jrxeOptions = "";

    @Option(
            names = {"-v", "--verbose"},
            description = "Show what perftest prints.")
    private boolean verbose;

    private boolean failed;

    public static void main(String[] arguments) {
        new Compare().launch(arguments);
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        if ((seconds != null && seconds < 1) || (rounds != null && rounds < 1)) {
            throw new RunFailure("--rounds and --seconds must be at least 1");
        }
        List<String> tables = choose(
                List.of("targets", "rivals", "endpoint", "endpoint-general", "channel", "cores", "run"),
                name -> name,
                table == null ? List.of("targets", "rivals") : List.of(table));
        Loopback.splitBatches(split);
        Loopback.setMtu(linkMtu);
        Programs programs = new Programs(requireNonNullElse(seconds, 1), warmUp, jrxeOptions, verbose, true);
        for (String name : tables) {
            switch (name) {
                case "targets" -> targets(programs, requireNonNullElse(rounds, TARGET_ROUNDS));
                case "rivals" ->
                    rivals(unpinned ? programs.unpinned() : programs, requireNonNullElse(rounds, RIVAL_ROUNDS));
                case "endpoint" -> calls(name, CallRows.endpoint());
                case "channel" -> calls(name, CallRows.channel());
                case "cores" ->
                    duels(
                            name,
                            choose(LoopRow.all(), LoopRow::name, rowNames).stream()
                                    .map(row -> row.toDuel(warmUp, seconds))
                                    .toList(),
                            "");
                case "run" -> duels(name, choose(RunRows.all(), Duel::name, rowNames), "");
                default -> calls(name, CallRows.general());
            }
        }
        return failed ? 1 : 0;
    }

    private void targets(Programs programs, int count) throws IOException, InterruptedException {
        List<Targets.Row> rows = choose(new Targets(programs).rows(), Targets.Row::name, rowNames);
        measure(Targets.groups(rows), count);
        publish(fileName("targets"), conditions(count), Targets.table(rows));
    }

    private void rivals(Programs programs, int count) throws IOException, InterruptedException {
        List<Comparison> comparisons = choose(Comparison.all(programs), Comparison::name, rowNames);
        List<Contender> contenders = choose(List.of(Contender.values()), Contender::word, contenderNames);
        List<List<Series>> groups = new ArrayList<>();
        for (Comparison comparison : comparisons) {
            comparison.entries().keySet().retainAll(contenders);
            groups.add(List.copyOf(comparison.entries().values()));
        }
        measure(groups, count);
        List<Result> results = Result.of(comparisons);
        String file = fileName(unpinned ? "rivals-unpinned" : "rivals");
        publish(file, conditions(count) + (unpinned ? " No JVM was pinned." : ""), Result.table(results));
    }

    private void calls(String name, List<CallRow> all) throws IOException, InterruptedException {
        StringBuilder skipped = new StringBuilder();
        List<Duel> duels = new ArrayList<>();
        for (CallRow row : choose(all, CallRow::name, rowNames)) {
            if (row.isSupported()) {
                duels.add(row.lasting(warmUp, seconds).toDuel());
            } else {
                skipped.append("\n\nSkipped `" + row.name() + "`: it needs JDK 21 or later, which JAVA_HOME chooses.");
            }
        }
        duels(name, duels, skipped.toString());
    }

    private void duels(String name, List<Duel> duels, String remarks) throws IOException, InterruptedException {
        int count = requireNonNullElse(rounds, CALL_ROUNDS);
        String times = warmUp != null || seconds != null ? " The times were not the rows' own." : "";
        measure(duels.stream().map(Duel::group).toList(), count);
        publish(fileName(name), conditions(count) + times + remarks, Duel.table(duels));
    }

    /** Each round visits every group, so that a bad minute spoils one run of each rather than one whole row. */
    private void measure(List<List<Series>> groups, int count) throws InterruptedException {
        for (int round = 0; round < count; round++) {
            System.err.println("round " + (round + 1) + " of " + count);
            for (List<Series> group : groups) {
                Series.runInTurn(round, group);
            }
        }
        failed |= groups.stream().flatMap(List::stream).anyMatch(Series::hasFailed);
    }

    private String fileName(String name) {
        return split ? name + "-split" : name;
    }

    private String conditions(int count) {
        return "Loopback with MTU %d, %s. Rounds: %d, none discarded; a ratio is the median of the rounds' ratios.%s"
                .formatted(
                        linkMtu,
                        split ? "`gso_max_segs 1`" : "GSO batches not split",
                        count,
                        jrxeOptions.isBlank() ? "" : " jrxe also got `" + jrxeOptions + "`.");
    }
}
