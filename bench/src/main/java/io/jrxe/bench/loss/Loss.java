package io.jrxe.bench.loss;

import io.jrxe.bench.run.Suite;
import picocli.CommandLine.Command;

/** The command behind {@code bench/loss}. */
@Command(
        name = "bench/loss",
        description = "Measures jrxe between JVMs under loss, overload, dead peers and junk.",
        footer = {
            "%nExperiments: goodput ping-pong buffer incast stalled pause death junk",
            "             requests",
            "%nThe exit status is 1 after a wrong byte or an unexpected completion status;",
            "a missed bound is only reported.",
            "Example: bench/loss goodput -r 1"
        })
public final class Loss extends Suite {
    private Loss() {
        super(
                "loss",
                new Experiment("goodput", RandomLoss::goodput),
                new Experiment("ping-pong", RandomLoss::pingPong),
                new Experiment("buffer", Overload::smallBuffer),
                new Experiment("incast", Overload::incast),
                new Experiment("stalled", BackPressure::stalled),
                new Experiment("pause", Outage::pause),
                new Experiment("death", Outage::death),
                new Experiment("junk", Flood::junk),
                new Experiment("requests", Flood::requests));
    }

    public static void main(String[] arguments) {
        new Loss().launch(arguments);
    }
}
