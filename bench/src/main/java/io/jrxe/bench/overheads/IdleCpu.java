package io.jrxe.bench.overheads;

import io.jrxe.bench.run.Child;
import io.jrxe.bench.run.Findings;
import io.jrxe.bench.run.Machine;
import io.jrxe.bench.run.RunFailure;
import io.jrxe.bench.run.Sample;
import io.jrxe.bench.traffic.Pair;
import io.jrxe.bench.traffic.RcEnd;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.SendRequest;
import java.io.File;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/** The CPU time of a whole JVM with two devices that have nothing more to do, as seen from outside. */
public final class IdleCpu {
    private static final String READY = "ready";
    private static final String LIBRARY_THREADS = "jrxe-";
    private static final String MAIN_THREAD = "java ";
    private static final int QPS = 10_000;
    private static final Duration PERIOD = Duration.ofSeconds(2);

    private IdleCpu() {}

    static void measure(Findings findings, int rounds) throws InterruptedException {
        try (Child child = Child.start(Child.java(List.of(), IdleCpu.class))) {
            child.await(READY);
            watch(findings, rounds, child, "An idle device with " + QPS + " QPs");
            child.tell("wait");
            watch(findings, rounds, child, "The same with a thread waiting on a CQ");
        }
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        try (Pair pair = Pair.onLoopback(64)) {
            addQps(pair);
            System.out.println(READY);
            if (System.in.read() >= 0) {
                pair.near().cq().await(new Completion(), Duration.ofHours(1));
            }
        }
    }

    /** Connects many queue pairs between the two devices, and uses each once. */
    private static void addQps(Pair pair) throws InterruptedException {
        Completion done = new Completion();
        SendRequest greeting = new SendRequest().write(0, 0);
        for (int i = 0; i < QPS; i++) {
            QueuePair near = pair.near().sibling().create();
            QueuePair far = pair.far().sibling().create();
            RcEnd.wire(near, pair.far().device().address(), far.number());
            RcEnd.wire(far, pair.near().device().address(), near.number());
            near.post(greeting);
            if (!pair.near().cq().await(done, Duration.ofSeconds(1))) {
                throw new RunFailure("an empty WRITE did not complete");
            }
            done.check();
        }
    }

    private static void watch(Findings findings, int rounds, Child child, String title) throws InterruptedException {
        Thread.sleep(PERIOD.toMillis());
        Sample device = new Sample();
        Sample process = new Sample();
        for (int round = 0; round < rounds; round++) {
            Map<String, Long> before = runTimes(child);
            Thread.sleep(PERIOD.toMillis());
            Map<String, Long> spent = runTimes(child);
            spent.replaceAll((thread, total) -> total - before.getOrDefault(thread, 0L));
            process.add(percent(spent, ""));
            device.add(percent(spent, LIBRARY_THREADS) / 2 + percent(spent, MAIN_THREAD));
        }
        findings.note(title + ", % of a core", device);
        findings.note("The whole JVM, with both devices", process);
    }

    private static double percent(Map<String, Long> spentNs, String threadPrefix) {
        return spentNs.entrySet().stream()
                .filter(thread -> thread.getKey().startsWith(threadPrefix))
                .mapToDouble(thread -> 100.0 * thread.getValue() / PERIOD.toNanos())
                .sum();
    }

    /** The scheduler's own count for each thread, since the usual one moves in ticks of 10 ms. */
    private static Map<String, Long> runTimes(Child child) {
        Map<String, Long> times = new TreeMap<>();
        for (File task : Objects.requireNonNull(new File("/proc/" + child.pid() + "/task").listFiles())) {
            String thread = Machine.field(task + "/status", "Name") + " " + task.getName();
            for (String line : Machine.lines(task + "/schedstat")) {
                times.put(thread, Long.valueOf(line.substring(0, line.indexOf(' '))));
            }
        }
        return times;
    }
}
