package io.jrxe.bench.run;

import java.util.Map;

/** One run of one program on both sides. */
@FunctionalInterface
public interface Trial {
    Map<Metric, Double> run() throws InterruptedException;
}
