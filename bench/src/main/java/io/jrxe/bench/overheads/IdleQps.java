package io.jrxe.bench.overheads;

import static io.jrxe.bench.run.Bound.atLeast;

import io.jrxe.bench.run.Findings;
import io.jrxe.bench.run.RunFailure;
import io.jrxe.bench.run.Sample;
import io.jrxe.bench.traffic.Flow;
import io.jrxe.bench.traffic.Pair;
import io.jrxe.bench.traffic.RcEnd;
import io.jrxe.bench.traffic.Verb;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.SendRequest;
import java.time.Duration;
import java.util.List;

/** Many idle queue pairs beside a busy one. */
final class IdleQps {
    static final int SIZE = 10_000;
    private static final int BULK = 1 << 20;
    private static final Duration SECOND = Duration.ofSeconds(1);
    private static final Duration BURST = Duration.ofMillis(200);

    private IdleQps() {}

    static void measure(Findings findings, int rounds) throws InterruptedException {
        try (Pair lonely = Pair.onLoopback(0, BULK);
                Pair crowded = Pair.onLoopback(1, BULK)) {
            addTo(crowded);
            for (int size : List.of(64, BULK)) {
                Sample without = new Sample();
                Sample with = new Sample();
                rate(lonely, size, SECOND);
                rate(crowded, size, SECOND);
                for (int round = 0; round < rounds; round++) {
                    without.add(rate(lonely, size, BURST));
                    with.add(rate(crowded, size, BURST));
                    with.add(rate(crowded, size, BURST));
                    without.add(rate(lonely, size, BURST));
                }
                findings.check(
                        "WRITEs of " + size + " B beside " + SIZE + " idle QPs, × their rate without",
                        with.over(without),
                        atLeast(0.9));
            }
        }
    }

    /** Connects many queue pairs between the two devices, and uses each once. */
    static void addTo(Pair pair) throws InterruptedException {
        Completion done = new Completion();
        SendRequest greeting = new SendRequest().write(0, 0);
        for (int i = 0; i < SIZE; i++) {
            QueuePair near = pair.near().sibling().create();
            QueuePair far = pair.far().sibling().create();
            RcEnd.wire(near, pair.far().device().address(), far.number());
            RcEnd.wire(far, pair.near().device().address(), near.number());
            near.post(greeting);
            if (!pair.near().cq().await(done, SECOND)) {
                throw new RunFailure("an empty WRITE did not complete");
            }
            done.check();
        }
    }

    private static double rate(Pair pair, int size, Duration length) {
        Flow flow = new Flow(pair.near(), Verb.WRITE, size);
        long start = System.nanoTime();
        boolean sound = true;
        while (sound && System.nanoTime() - start < length.toNanos()) {
            sound = flow.step();
        }
        flow.limit(0).finish();
        return (double) flow.completed() / (System.nanoTime() - start);
    }
}
