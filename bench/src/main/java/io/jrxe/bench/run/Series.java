package io.jrxe.bench.run;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The runs of one trial. */
public final class Series {
    private final String name;
    private final Trial trial;
    private final List<Map<Metric, Double>> runs = new ArrayList<>();

    public Series(String name, Trial trial) {
        this.name = name;
        this.trial = trial;
    }

    /** Runs each once, back to back, and backwards in odd rounds so that none always goes first. */
    public static void runInTurn(int round, List<Series> group) throws InterruptedException {
        List<Series> order = new ArrayList<>(group);
        if (round % 2 == 1) {
            Collections.reverse(order);
        }
        for (Series series : order) {
            series.runOnce();
        }
    }

    public String name() {
        return name;
    }

    public boolean reports(Metric metric) {
        return runs.stream().anyMatch(run -> run.containsKey(metric));
    }

    public boolean hasFailed() {
        return runs.stream().anyMatch(Map::isEmpty);
    }

    public Sample sample(Metric metric) {
        return Sample.of(runs.stream()
                .mapToDouble(run -> run.getOrDefault(metric, Double.NaN))
                .toArray());
    }

    private void runOnce() throws InterruptedException {
        long start = System.nanoTime();
        Map<Metric, Double> figures = Map.of();
        String outcome;
        try {
            figures = trial.run();
            outcome = figures.entrySet().stream()
                    .map(figure -> Sample.format(figure.getValue()) + " "
                            + figure.getKey().unit())
                    .collect(Collectors.joining(", "));
        } catch (RunFailure e) {
            outcome = "failed: " + e.getMessage();
        }
        runs.add(figures);
        System.err.printf("%5.1f s  %s: %s%n", (System.nanoTime() - start) / 1e9, name, outcome);
    }
}
