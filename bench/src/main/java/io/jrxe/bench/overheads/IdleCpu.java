package io.jrxe.bench.overheads;

import static io.jrxe.bench.run.Bound.atMost;

import io.jrxe.bench.run.Child;
import io.jrxe.bench.run.Findings;
import io.jrxe.bench.run.Machine;
import io.jrxe.bench.run.Sample;
import io.jrxe.bench.traffic.Pair;
import io.jrxe.verbs.Completion;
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
    private static final Duration PERIOD = Duration.ofSeconds(2);

    private IdleCpu() {}

    static void measure(Findings findings, int rounds) throws InterruptedException {
        try (Child child = Child.start(Child.java(List.of(), IdleCpu.class))) {
            child.await(READY);
            String title = "A JVM with two idle devices of " + Crowd.SIZE + " QPs each, % of a core";
            findings.check(title, load(child, rounds), atMost(0.5));
            child.tell("wait");
            findings.check("The same with a thread waiting on a CQ", load(child, rounds), atMost(0.5));
        }
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        try (Pair pair = Pair.onLoopback(0, 64)) {
            Crowd.addTo(pair);
            System.out.println(READY);
            if (System.in.read() >= 0) {
                pair.near().cq().await(new Completion(), Duration.ofHours(1));
            }
        }
    }

    private static Sample load(Child child, int rounds) throws InterruptedException {
        Thread.sleep(PERIOD.toMillis());
        Map<String, Long> spentNs = new TreeMap<>();
        Sample percent = new Sample();
        for (int round = 0; round < rounds; round++) {
            Map<String, Long> before = runTimes(child);
            Thread.sleep(PERIOD.toMillis());
            Map<String, Long> period = runTimes(child);
            period.replaceAll((thread, total) -> total - before.getOrDefault(thread, 0L));
            period.forEach((thread, ns) -> spentNs.merge(thread, ns, Long::sum));
            percent.add(100.0 * period.values().stream().mapToLong(ns -> ns).sum() / PERIOD.toNanos());
        }
        spentNs.values().removeIf(ns -> ns == 0);
        System.err.println("    ns by thread: " + spentNs);
        return percent;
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
