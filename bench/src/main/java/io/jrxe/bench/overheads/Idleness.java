package io.jrxe.bench.overheads;

import static io.jrxe.bench.run.Bound.atLeast;
import static io.jrxe.bench.run.Bound.atMost;

import io.jrxe.bench.run.Findings;
import io.jrxe.bench.run.Machine;
import io.jrxe.bench.run.RunFailure;
import io.jrxe.bench.run.Sample;
import io.jrxe.bench.traffic.Flow;
import io.jrxe.bench.traffic.Lane;
import io.jrxe.bench.traffic.Pair;
import io.jrxe.bench.traffic.Verb;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.SendRequest;
import java.io.File;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/** What devices and queue pairs cost once they have nothing more to do. */
final class Idleness {
    private static final int CROWD = 10_000;
    private static final int BULK = 1 << 20;
    private static final Duration SECOND = Duration.ofSeconds(1);
    private static final Duration BURST = Duration.ofMillis(200);

    private Idleness() {}

    /** Counts every thread of the process, the JVM's own too, and both devices. */
    static void cpu(Findings findings, int rounds) throws InterruptedException {
        try (Pair pair = Pair.onLoopback(0, BULK)) {
            addCrowd(pair);
            Thread.sleep(SECOND.toMillis());
            Sample asleep = new Sample();
            Sample waiting = new Sample();
            for (int round = 0; round < rounds; round++) {
                long start = cpuNs();
                Thread.sleep(SECOND.toMillis());
                long middle = cpuNs();
                if (pair.near().cq().await(new Completion(), SECOND)) {
                    throw new RunFailure("an idle connection gave a completion");
                }
                waiting.add(100.0 * (cpuNs() - middle) / SECOND.toNanos());
                asleep.add(100.0 * (middle - start) / SECOND.toNanos());
            }
            findings.check("A JVM with two idle devices of " + CROWD + " QPs each, % of a core", asleep, atMost(0.5));
            findings.check("The same with a thread waiting on a CQ", waiting, atMost(0.5));
        }
    }

    static void crowd(Findings findings, int rounds) throws InterruptedException {
        try (Pair lonely = Pair.onLoopback(0, BULK);
                Pair crowded = Pair.onLoopback(1, BULK)) {
            addCrowd(crowded);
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
                        "WRITEs of " + size + " B beside " + CROWD + " idle QPs, × their rate without",
                        with.over(without),
                        atLeast(0.9));
            }
        }
    }

    /** Connects many queue pairs between the two devices, and uses each once. */
    private static void addCrowd(Pair pair) throws InterruptedException {
        Completion done = new Completion();
        SendRequest greeting = new SendRequest().write(0, 0);
        for (int i = 0; i < CROWD; i++) {
            QueuePair near = sibling(pair.near());
            QueuePair far = sibling(pair.far());
            Lane.wire(near, pair.far().device().address(), far.number());
            Lane.wire(far, pair.near().device().address(), near.number());
            near.post(greeting);
            if (!pair.near().cq().await(done, SECOND)) {
                throw new RunFailure("an empty WRITE did not complete");
            }
            done.check();
        }
    }

    private static QueuePair sibling(Lane lane) {
        return lane.qp()
                .protectionDomain()
                .queuePair(QpType.RC)
                .completionQueue(lane.cq())
                .sendDepth(4)
                .receiveDepth(4)
                .create();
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

    /** The scheduler's own count, since the usual one moves in ticks of 10 ms. */
    private static long cpuNs() {
        return Arrays.stream(Objects.requireNonNull(new File("/proc/self/task").listFiles()))
                .flatMap(task -> Machine.lines(task + "/schedstat").stream())
                .mapToLong(line -> Long.parseLong(line.substring(0, line.indexOf(' '))))
                .sum();
    }
}
