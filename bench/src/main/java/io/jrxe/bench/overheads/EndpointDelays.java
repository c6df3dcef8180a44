package io.jrxe.bench.overheads;

import io.jrxe.bench.run.Findings;
import io.jrxe.bench.run.Sample;
import io.jrxe.bench.traffic.EndpointPair;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;

/**
 * How long work waits after a blocking call has returned. The far end's thread answers a run of echoes, receives one
 * more message and goes to sleep; the near end times the effect.
 */
final class EndpointDelays {
    private static final int SIZE = 64;

    private enum Work {
        ACK("The ACK of the message that it returned"),
        REMOTE_READ("A READ of the caller's memory");

        final String title;

        Work(String title) {
            this.title = title;
        }
    }

    private final EndpointPair pair;

    private EndpointDelays(EndpointPair pair) {
        this.pair = pair;
    }

    static void measure(Findings findings, int rounds) throws InterruptedException {
        try (EndpointPair pair = new EndpointPair(SIZE)) {
            EndpointDelays experiment = new EndpointDelays(pair);
            for (Work work : Work.values()) {
                Sample delays = Delays.repeat(rounds, () -> experiment.sample(work));
                findings.note("A blocking call returns. " + work.title + ", ms", delays);
            }
        }
    }

    private double sample(Work work) throws InterruptedException {
        CompletableFuture<Long> leftNs = pair.startAnswering();
        // The run ends at any phase of the device's timers.
        for (int i = ThreadLocalRandom.current().nextInt(2000, 4000); i > 0; i--) {
            pair.echo();
        }
        pair.stopAnswering();
        if (work == Work.ACK) {
            long doneNs = System.nanoTime();
            return Math.max(0, doneNs - leftNs.join()) / 1e6;
        }
        Delays.spinUntil(leftNs::isDone);
        pair.read();
        return (System.nanoTime() - leftNs.join()) / 1e6;
    }
}
