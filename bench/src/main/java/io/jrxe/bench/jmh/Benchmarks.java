package io.jrxe.bench.jmh;

import io.jrxe.bench.run.Instrument;
import io.jrxe.bench.run.RunFailure;
import io.jrxe.bench.run.Sample;
import io.jrxe.bench.run.Table;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.BenchmarkResult;
import org.openjdk.jmh.results.Result;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.CommandLineOptionException;
import org.openjdk.jmh.runner.options.CommandLineOptions;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import picocli.CommandLine.Command;
import picocli.CommandLine.Unmatched;

/** The command behind {@code bench/jmh}. */
@Command(
        name = "bench/jmh",
        customSynopsis = "bench/jmh [-h] [-o=FOLDER] [PATTERN...] [JMH'S OPTIONS]",
        description =
                "Runs the JMH benchmarks of the packet path, endpoints and channels, with their allocation rates.",
        footer = {
            "%nBenchmarks: Headers Icrcs Keys RequestToPackets SystemCalls PacketsToMemory",
            "            OutOfOrder AckToCompletion PostToPoll EndpointCalls ChannelCalls",
            "Example: bench/jmh PostToPoll -p link=memory -p size=64 -f 3"
        })
public final class Benchmarks extends Instrument {
    private static final double MAX_ERROR = 0.1;
    private static final int MAX_FORKS = 10;

    @Unmatched
    private List<String> jmhArguments = new ArrayList<>();

    public static void main(String[] arguments) {
        new Benchmarks().launch(arguments);
    }

    @Override
    public Integer call() throws IOException {
        publish("jmh", "JMH; the error is half of the 99.9% confidence interval.", table(run(jmhArguments)));
        return 0;
    }

    /** Unless the arguments set the forks, each benchmark gets as many as its error needs. */
    static Collection<RunResult> run(List<String> arguments) {
        try {
            CommandLineOptions given = new CommandLineOptions(arguments.toArray(String[]::new));
            if (given.shouldList() || given.shouldListWithParams()) {
                throw new RunFailure("JMH's lists are not offered: --help names the benchmarks");
            }
            List<RunResult> results = new ArrayList<>();
            for (RunResult first : new Runner(with(given).build()).run()) {
                results.add(given.getForkCount().hasValue() ? first : refine(first, given));
            }
            return results;
        } catch (CommandLineOptionException | RunnerException e) {
            throw new RunFailure("JMH failed", e);
        }
    }

    /** Every sample of every fork counts: none is discarded. */
    private static RunResult refine(RunResult first, Options given) throws RunnerException {
        BenchmarkParams run = first.getParams();
        ChainedOptionsBuilder oneFork = with(given)
                .exclude("^(?!" + Pattern.quote(run.getBenchmark()) + "$)")
                .forks(1);
        run.getParamsKeys().forEach(key -> oneFork.param(key, run.getParam(key)));
        List<BenchmarkResult> forks = new ArrayList<>(first.getBenchmarkResults());
        RunResult pooled = first;
        while (forks.size() < MAX_FORKS && errorOf(pooled) >= MAX_ERROR) {
            forks.addAll(new Runner(oneFork.build()).runSingle().getBenchmarkResults());
            pooled = new RunResult(run, forks);
        }
        return pooled;
    }

    private static ChainedOptionsBuilder with(Options given) {
        return new OptionsBuilder().parent(given).addProfiler(GCProfiler.class).shouldFailOnError(true);
    }

    private static double errorOf(RunResult result) {
        return result.getPrimaryResult().getScoreError()
                / result.getPrimaryResult().getScore();
    }

    static Table table(Collection<RunResult> results) {
        Table table =
                new Table("Benchmark", "Parameters", "Score", "Unit", "Error", "Forks", "Heap bytes an operation");
        for (RunResult result : results) {
            BenchmarkParams run = result.getParams();
            Result<?> score = result.getPrimaryResult();
            Result<?> garbage = result.getSecondaryResults().get("gc.alloc.rate.norm");
            table.row(
                    run.getBenchmark()
                            .substring(Benchmarks.class.getPackageName().length() + 1),
                    run.getParamsKeys().stream()
                            .map(key -> key + "=" + run.getParam(key))
                            .collect(Collectors.joining(" ")),
                    Sample.format(score.getScore()),
                    score.getScoreUnit(),
                    Double.isNaN(errorOf(result)) ? "" : String.format(Locale.ROOT, "%.1f%%", 100 * errorOf(result)),
                    result.getBenchmarkResults().size(),
                    garbage == null ? "" : Math.round(garbage.getScore()));
        }
        return table;
    }
}
