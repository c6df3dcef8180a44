package io.jrxe.bench.run;

import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** An instrument made of named experiments that fill one table. A failed experiment does not stop the others. */
public abstract class Suite extends Instrument {
    @FunctionalInterface
    public interface Procedure {
        void run(Findings findings, int rounds) throws InterruptedException;
    }

    public record Experiment(String name, Procedure procedure) {}

    private final String name;
    private final List<Experiment> experiments;

    @Parameters(paramLabel = "EXPERIMENT", description = "The experiments to run (default: all).")
    private List<String> chosen = List.of();

    @Option(
            names = {"-r", "--rounds"},
            paramLabel = "N",
            description = "Repetitions of each measurement (default: 5).")
    private int rounds = 5;

    protected Suite(String name, Experiment... experiments) {
        this.name = name;
        this.experiments = List.of(experiments);
    }

    @Override
    public final Integer call() throws IOException, InterruptedException {
        if (rounds < 1) {
            throw new RunFailure("--rounds must be at least 1");
        }
        Findings findings = new Findings();
        int status = 0;
        for (Experiment experiment : choose(experiments, Experiment::name, chosen)) {
            long start = System.nanoTime();
            Loopback.splitBatches(false);
            try {
                experiment.procedure().run(findings, rounds);
            } catch (RunFailure e) {
                System.err.println(e.getMessage());
                findings.fail(experiment.name(), String.valueOf(e.getMessage()));
                status = 1;
            }
            System.err.printf("%s took %.0f s%n", experiment.name(), (System.nanoTime() - start) / 1e9);
        }
        publish(name, "Loopback. Rounds: " + rounds + ", none discarded.", findings);
        return status;
    }
}
