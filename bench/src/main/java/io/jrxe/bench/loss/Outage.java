package io.jrxe.bench.loss;

import io.jrxe.bench.node.NodeProcess;
import io.jrxe.bench.node.NodeProcess.Interval;
import io.jrxe.bench.node.NodeProcess.Outcome;
import io.jrxe.bench.run.Findings;
import io.jrxe.bench.run.Loopback;
import io.jrxe.bench.run.Sample;
import io.jrxe.bench.run.Side;
import io.jrxe.bench.traffic.RcEnd;
import io.jrxe.bench.traffic.Verb;
import java.time.Duration;
import java.util.List;

/** A peer falls silent in the middle of a stream, for a while or for good. */
final class Outage {
    /** The first try and every retry each wait out the ACK timeout. */
    private static final Duration BUDGET = RcEnd.ACK_TIMEOUT.multipliedBy(RcEnd.RETRIES + 1);

    private static final Duration PAUSE = Duration.ofMillis(400);
    private static final Interval A_WHILE = Interval.of(Duration.ofMillis(300));
    private static final String VICTIM = "127.0.0.3";

    @FunctionalInterface
    private interface Blow {
        void strike(NodeProcess victim) throws InterruptedException;
    }

    private Outage() {}

    static void pause(Findings findings, int rounds) throws InterruptedException {
        try (NodeProcess client = new NodeProcess(Side.CLIENT);
                NodeProcess server = new NodeProcess(Side.SERVER)) {
            client.connect(server, 1);
            for (Verb verb : List.of(Verb.WRITE, Verb.READ)) {
                client.warmUp(verb);
                Sample silence = new Sample();
                for (int round = 0; round < rounds; round++) {
                    client.start(verb);
                    A_WHILE.pass();
                    server.process().freeze(PAUSE);
                    silence.add(client.finish());
                }
                findings.note(
                        "%s with the peer stopped for %d of the budget's %d ms: no error, and a silence of, ms"
                                .formatted(verb, PAUSE.toMillis(), BUDGET.toMillis()),
                        silence);
            }
        }
    }

    static void death(Findings findings, int rounds) throws InterruptedException {
        try (NodeProcess client = new NodeProcess(Side.CLIENT);
                NodeProcess bystander = new NodeProcess(Side.SERVER)) {
            client.connect(bystander, 1);
            client.warmUp(Verb.WRITE);
            death(findings, rounds, client, "killed", NodeProcess::close);
            death(
                    findings,
                    rounds,
                    client,
                    "cut off",
                    victim -> Loopback.filter("ip daddr " + VICTIM + " drop", "ip saddr " + VICTIM + " drop"));
        }
    }

    /** The client's one device streams to the victim and to a bystander, which shares the victim's CPU. */
    private static void death(Findings findings, int rounds, NodeProcess client, String how, Blow blow)
            throws InterruptedException {
        Sample verdict = new Sample();
        Sample alone = new Sample();
        Sample beside = new Sample();
        for (int round = 0; round < rounds; round++) {
            client.start(Verb.WRITE);
            alone.add(client.bandwidths(A_WHILE)[0]);
            client.finish();
            try (NodeProcess victim = new NodeProcess(Side.SERVER, VICTIM, NodeProcess.LARGE_BUFFER)) {
                client.connect(victim, 1);
                client.start(Verb.WRITE);
                A_WHILE.pass();
                blow.strike(victim);
                beside.add(client.bandwidths(Interval.of(BUDGET))[0]);
                List<Outcome> outcomes = client.stop();
                outcomes.get(0).expect(Outcome.SUCCESS);
                verdict.add(outcomes.get(1).expect("RETRY_EXCEEDED").silenceMs() * 1e6 / BUDGET.toNanos());
            } finally {
                Loopback.filter();
            }
        }
        String title = "Peer " + how + ": time to retry-exceeded × the budget of " + BUDGET.toMillis() + " ms";
        findings.note(title, verdict);
        findings.note("Another connection of that device meanwhile, × its rate alone", beside.over(alone));
    }
}
