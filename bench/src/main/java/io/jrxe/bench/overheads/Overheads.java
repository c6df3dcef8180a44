package io.jrxe.bench.overheads;

import io.jrxe.bench.run.Suite;
import picocli.CommandLine.Command;

/** The command behind {@code bench/overheads}. */
@Command(
        name = "bench/overheads",
        description = "Measures jrxe's delays, idle costs and garbage.",
        footer = {"%nExperiments: idle-cpu crowd delays garbage", "Example: bench/overheads garbage"})
public final class Overheads extends Suite {
    private Overheads() {
        super(
                "overheads",
                new Experiment("idle-cpu", IdleCpu::measure),
                new Experiment("crowd", Crowd::measure),
                new Experiment("delays", Delays::measure),
                new Experiment("delays", EndpointDelays::measure),
                new Experiment("delays", OneThread::measure),
                new Experiment("garbage", (findings, rounds) -> Allocations.measure(findings)),
                new Experiment("garbage", (findings, rounds) -> EndpointGarbage.measure(findings)));
    }

    public static void main(String[] arguments) {
        new Overheads().launch(arguments);
    }
}
