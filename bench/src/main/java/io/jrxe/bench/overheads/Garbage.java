package io.jrxe.bench.overheads;

import static io.jrxe.bench.run.Bound.atMost;

import io.jrxe.bench.run.Child;
import io.jrxe.bench.run.Findings;
import io.jrxe.bench.run.Sample;
import io.jrxe.bench.traffic.Flow;
import io.jrxe.bench.traffic.Lane;
import io.jrxe.bench.traffic.Pair;
import io.jrxe.bench.traffic.Verb;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.SendRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedStackTrace;
import jdk.jfr.consumer.RecordingFile;

/**
 * Heap allocation in steady state, by whose code asked for it. It runs in a JVM without thread-local allocation
 * buffers, where the flight recorder sees every object with its stack.
 */
public final class Garbage {
    private static final List<String> JVM_OPTIONS = List.of("-XX:-UseSerialGC", "-XX:+UseG1GC", "-XX:-UseTLAB");
    private static final String EVENT = "jdk.ObjectAllocationOutsideTLAB";
    private static final String OURS = "io.jrxe.";
    private static final String NETTYS = "io.netty.";
    private static final String HARNESS = "io.jrxe.bench.";
    private static final String RESULT = "result";
    private static final Duration WARM_UP = Duration.ofSeconds(1);
    private static final Duration MEASURE = Duration.ofMillis(300);

    /** In a stream one thread polls both devices; a blocking load leaves the far one to its background loop. */
    private enum Load {
        SMALL_WRITES("64 B WRITEs", Verb.WRITE, 64, false),
        LARGE_WRITES("1 MiB WRITEs", Verb.WRITE, 1 << 20, false),
        LARGE_READS("1 MiB READs", Verb.READ, 1 << 20, false),
        SENDS("4 KiB SENDs with their receives", Verb.SEND, 4096, false),
        ATOMICS("Fetch-and-adds", Verb.FETCH_ADD, 8, false),
        BLOCKING_READS("64 B READs, one at a time, blocking", Verb.READ, 64, true);

        final String title;
        final Verb verb;
        final int size;
        final boolean blocking;

        Load(String title, Verb verb, int size, boolean blocking) {
            this.title = title;
            this.verb = verb;
            this.size = size;
            this.blocking = blocking;
        }
    }

    private final Pair pair;
    private final Completion[] completions = Completion.array(Lane.DEPTH);

    private Garbage(Pair pair) {
        this.pair = pair;
    }

    static void measure(Findings findings) throws InterruptedException {
        try (Child child = Child.start(Child.java(JVM_OPTIONS, Garbage.class))) {
            for (Load load : Load.values()) {
                String[] fields = child.await(RESULT).split(" ", 4);
                // The smallest object takes 16 bytes, so under one byte is not an object for each request.
                findings.check(load.title + ": jrxe's bytes a request", figure(fields[0]), atMost(1));
                findings.note(
                        "Netty's bytes a request; a sending system call", figure(fields[1]) + "; " + figure(fields[2]));
                System.err.println("    bytes by site: " + fields[3]);
            }
        }
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        try (Pair pair = Pair.onLoopback(0, 1 << 20)) {
            pair.far().postReceives(Lane.DEPTH);
            for (Load load : Load.values()) {
                new Garbage(pair).record(load);
            }
        }
    }

    private static Sample figure(String text) {
        return Sample.of(Double.parseDouble(text));
    }

    private void record(Load load) throws IOException, InterruptedException {
        Path file = Files.createTempFile("garbage", ".jfr");
        try (Recording recording = new Recording()) {
            // Starting the recorder throws compiled code away, so that comes before the warm-up.
            recording.start();
            run(load, WARM_UP);
            recording.enable(EVENT).withStackTrace();
            long calls = -sendCalls();
            long requests = run(load, MEASURE);
            calls += sendCalls();
            recording.stop();
            recording.dump(file);
            Map<String, Long> sites = bytesBySite(file);
            if (sites.keySet().stream().noneMatch(site -> site.startsWith(HARNESS))) {
                throw new IllegalStateException("the recorder did not even see this class's own objects");
            }
            double ours = total(sites, OURS) - total(sites, HARNESS);
            double nettys = total(sites, NETTYS);
            sites.keySet().removeIf(site -> site.startsWith(HARNESS));
            System.out.println(RESULT + " " + ours / requests + " " + nettys / requests + " " + nettys / calls + " "
                    + sites + " in " + requests + " requests");
        } finally {
            Files.delete(file);
        }
    }

    /** Returns the requests completed. */
    private long run(Load load, Duration length) throws InterruptedException {
        long end = System.nanoTime() + length.toNanos();
        return load.blocking ? runBlocking(load, end) : stream(load, end);
    }

    private long stream(Load load, long endNs) {
        Flow flow = new Flow(pair.near(), load.verb, load.size);
        while ((System.nanoTime() - endNs < 0 ? flow : flow.limit(0)).step()) {
            pair.far().postReceives(pair.far().cq().poll(completions));
        }
        flow.finish();
        return flow.completed();
    }

    private long runBlocking(Load load, long endNs) throws InterruptedException {
        Lane lane = pair.near();
        SendRequest request = lane.aim(new SendRequest(), load.verb, 0, load.size);
        long count = 0;
        for (; System.nanoTime() - endNs < 0; count++) {
            lane.qp().post(request);
            if (!lane.cq().await(completions[0], WARM_UP)) {
                throw new IllegalStateException("a request did not complete");
            }
            completions[0].check();
        }
        return count;
    }

    private long sendCalls() {
        return pair.near().device().counter(Counter.SEND_CALLS)
                + pair.far().device().counter(Counter.SEND_CALLS);
    }

    /** A site is the innermost method of jrxe or Netty, so each answers for what it has the JDK allocate. */
    private static Map<String, Long> bytesBySite(Path file) throws IOException {
        Map<String, Long> sites = new TreeMap<>();
        try (RecordingFile events = new RecordingFile(file)) {
            while (events.hasMoreEvents()) {
                RecordedEvent event = events.readEvent();
                RecordedStackTrace stack = event.getStackTrace();
                if (stack != null) {
                    stack.getFrames().stream()
                            .map(frame -> frame.getMethod().getType().getName() + "."
                                    + frame.getMethod().getName())
                            .filter(method -> method.startsWith(OURS) || method.startsWith(NETTYS))
                            .findFirst()
                            .ifPresent(site -> sites.merge(site, event.getLong("allocationSize"), Long::sum));
                }
            }
        }
        return sites;
    }

    private static double total(Map<String, Long> sites, String prefix) {
        return sites.entrySet().stream()
                .filter(site -> site.getKey().startsWith(prefix))
                .mapToDouble(Map.Entry::getValue)
                .sum();
    }
}
