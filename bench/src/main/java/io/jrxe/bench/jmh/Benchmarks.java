package io.jrxe.bench.jmh;

import io.jrxe.bench.run.Instrument;
import io.jrxe.bench.run.RunFailure;
import io.jrxe.bench.run.Sample;
import io.jrxe.bench.run.Table;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.Result;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.CommandLineOptionException;
import org.openjdk.jmh.runner.options.CommandLineOptions;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import picocli.CommandLine.Command;
import picocli.CommandLine.Unmatched;

/** The command behind {@code bench/jmh}. */
@Command(
        name = "bench/jmh",
        customSynopsis = "bench/jmh [-h] [-o=FOLDER] [PATTERN...] [JMH'S OPTIONS]",
        description = "Runs the JMH benchmarks of the packet path and of endpoints, with their allocation rates.",
        footer = {
            "%nBenchmarks: Headers Icrcs Keys RequestToPackets PacketsToMemory",
            "            AckToCompletion PostToPoll EndpointCalls",
            "Example: bench/jmh PostToPoll -p link=memory -p size=64 -f 3"
        })
public final class Benchmarks extends Instrument {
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

    static Collection<RunResult> run(List<String> arguments) {
        try {
            return new Runner(new OptionsBuilder()
                            .parent(new CommandLineOptions(arguments.toArray(String[]::new)))
                            .addProfiler(GCProfiler.class)
                            .shouldFailOnError(true)
                            .build())
                    .run();
        } catch (CommandLineOptionException | RunnerException e) {
            throw new RunFailure("JMH failed", e);
        }
    }

    static Table table(Collection<RunResult> results) {
        Table table = new Table("Benchmark", "Parameters", "Score", "Error", "Unit", "Heap bytes an operation");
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
                    Double.isNaN(score.getScoreError()) ? "" : Sample.format(score.getScoreError()),
                    score.getScoreUnit(),
                    garbage == null ? "" : Math.round(garbage.getScore()));
        }
        return table;
    }
}
