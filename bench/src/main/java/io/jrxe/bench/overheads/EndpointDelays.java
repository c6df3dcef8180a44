package io.jrxe.bench.overheads;

import static io.jrxe.bench.run.Bound.atMost;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.bench.run.Findings;
import io.jrxe.bench.run.RunFailure;
import io.jrxe.bench.run.Sample;
import io.jrxe.bench.traffic.EndpointPair;
import io.jrxe.bench.traffic.Pair;
import io.jrxe.bench.traffic.RcEnd;
import io.jrxe.bench.traffic.Verb;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.CompletionQueue;
import io.jrxe.verbs.SendRequest;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadLocalRandom;

/**
 * How long work waits after a blocking call has returned. The far end's thread answers a run of echoes, receives one
 * more message and goes to sleep; the near end times the effect.
 */
final class EndpointDelays {
    private static final int SIZE = 64;
    private static final Duration PATIENCE = Duration.ofSeconds(5);

    private enum Work {
        ACK("The ACK of the message that it returned"),
        REMOTE_READ("A READ of the caller's memory"),
        HANDLER("The armed handler of another CQ");

        final String title;

        Work(String title) {
            this.title = title;
        }
    }

    private final EndpointPair pair;

    /** A connection of plain verbs between the same devices, whose far CQ has a handler. */
    private final Pair bell;

    private final BlockingQueue<Long> handledNs = new LinkedBlockingQueue<>();
    private final Completion completion = new Completion();

    private EndpointDelays(EndpointPair pair) {
        this.pair = pair;
        CompletionQueue handled = pair.far()
                .id()
                .device()
                .createCompletionQueue(2 * RcEnd.DEPTH, Runnable::run, queue -> handledNs.add(System.nanoTime()));
        bell = Pair.of(new RcEnd(pair.near().id().device(), SIZE), new RcEnd(handled, SIZE));
    }

    static void measure(Findings findings, int rounds) throws InterruptedException {
        try (EndpointPair pair = new EndpointPair(SIZE)) {
            EndpointDelays experiment = new EndpointDelays(pair);
            for (Work work : Work.values()) {
                Sample delays = Delays.repeat(rounds, () -> experiment.sample(work));
                findings.checkEach("A blocking call returns. " + work.title + ", ms", delays, atMost(2));
            }
        }
    }

    private double sample(Work work) throws InterruptedException {
        if (work == Work.HANDLER) {
            bell.far().postReceives(1);
            bell.far().cq().arm();
        }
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
        return ((work == Work.HANDLER ? ring() : read()) - leftNs.join()) / 1e6;
    }

    private long read() throws InterruptedException {
        pair.read();
        return System.nanoTime();
    }

    /** Returns when the handler ran. */
    private long ring() throws InterruptedException {
        bell.near().qp().post(bell.near().aim(new SendRequest(), Verb.SEND, 0, SIZE));
        boolean sent = bell.near().cq().await(completion, PATIENCE) && completion.isSuccess();
        Long ranNs = handledNs.poll(PATIENCE.toSeconds(), SECONDS);
        if (!sent || ranNs == null || !bell.far().cq().poll(completion)) {
            throw new RunFailure("a SEND never reached its armed handler");
        }
        return ranNs;
    }
}
