package io.jrxe.bench.links;

import io.jrxe.bench.links.Goodput.Contender;
import io.jrxe.bench.run.Instrument;
import io.jrxe.bench.run.RunFailure;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command behind {@code bench/links}. */
@Command(
        name = "bench/links",
        description = "Measures jrxe beside TCP on links with a rate, a queue, delay, loss and reordering.",
        footer = {
            "%nRows of goodput: clean lossy lossy-20ms reordered long shallow",
            "Rows of sharing: cubic cubic-20ms cubic-shallow two-senders halved",
            "%nThe exit status is 1 if a run failed.",
            "Example: bench/links goodput lossy --only write -r 1"
        })
public final class Links extends Instrument {
    @Parameters(
            index = "0",
            arity = "0..1",
            paramLabel = "EXPERIMENT",
            description = "goodput or sharing (default: both).")
    private @Nullable String experiment;

    @Parameters(index = "1..*", paramLabel = "ROW", description = "The rows to measure (default: all).")
    private List<String> rowNames = List.of();

    @Option(
            names = {"-r", "--rounds"},
            paramLabel = "N",
            description = "Runs for each figure (default: 3).")
    private int rounds = 3;

    @Option(names = "--seconds", paramLabel = "N", description = "How long a run is measured for (default: 4).")
    private int seconds = 4;

    @Option(
            names = "--only",
            split = ",",
            paramLabel = "FLOW",
            description = "For goodput: of write, read, cubic and bbr (default: all).")
    private List<String> flowNames = List.of();

    @Option(
            names = "--link",
            paramLabel = "OPTIONS",
            description = "Options that override each row's link, as in --link='--mtu 1500'.")
    private String linkOptions = "";

    @Option(
            names = "--jrxe",
            paramLabel = "OPTIONS",
            description = "For goodput: more perftest options, as in --jrxe='--stats'.")
    private String perftestOptions = "";

    @Option(
            names = {"-v", "--verbose"},
            description = "For goodput: show what perftest prints.")
    private boolean verbose;

    private Links() {}

    public static void main(String[] arguments) {
        new Links().launch(arguments);
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (seconds < 1 || rounds < 1) {
            throw new RunFailure("--rounds and --seconds must be at least 1");
        }
        List<String> chosen = choose(
                List.of("goodput", "sharing"), name -> name, experiment == null ? List.of() : List.of(experiment));
        Settings settings = new Settings(seconds, linkOptions);
        TcpFlow.compile();
        boolean failed = false;
        for (String name : chosen) {
            failed |= name.equals("goodput") ? goodput(settings) : sharing(settings);
        }
        return failed ? 1 : 0;
    }

    /** Returns whether a run failed, as does the next. */
    private boolean goodput(Settings settings) throws IOException, InterruptedException {
        List<Contender> contenders = choose(List.of(Contender.values()), Contender::word, flowNames);
        Goodput goodput = new Goodput(settings, perftestOptions, verbose);
        for (Goodput.Row row : choose(Goodput.ROWS, Goodput.Row::name, rowNames)) {
            goodput.measure(row, contenders, rounds);
        }
        publish("links-goodput", conditions(), goodput.table());
        return goodput.hasFailed();
    }

    private boolean sharing(Settings settings) throws IOException, InterruptedException {
        Sharing sharing = new Sharing(settings);
        for (Sharing.Row row : choose(Sharing.ROWS, Sharing.Row::name, rowNames)) {
            sharing.measure(row, rounds);
        }
        publish("links-sharing", conditions(), sharing.table());
        return sharing.hasFailed();
    }

    private String conditions() {
        return "Payload over the link's rate: median (range). Rounds: %d of %d s, none discarded."
                .formatted(rounds, seconds);
    }
}
