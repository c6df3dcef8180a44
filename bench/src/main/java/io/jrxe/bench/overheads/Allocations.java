package io.jrxe.bench.overheads;

import io.jrxe.bench.run.Child;
import io.jrxe.bench.run.Findings;
import io.jrxe.bench.run.Sample;
import io.jrxe.bench.traffic.Flow;
import io.jrxe.bench.traffic.Pair;
import io.jrxe.bench.traffic.RcEnd;
import io.jrxe.bench.traffic.Verb;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.SendRequest;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;

/** Heap allocation in steady state, measured in a JVM of its own, which an {@link AllocationProfile} needs. */
public final class Allocations {
    private static final String FIGURES = "figures";
    private static final String SITES = "sites";
    private static final Duration WARM_UP = Duration.ofMillis(1500);
    private static final Duration MEASURE = Duration.ofMillis(300);

    /** Who runs the far device, and how the near one waits. */
    private enum Style {
        BOTH_POLLED,
        FAR_END_PASSIVE,
        BLOCKING
    }

    private record Load(String title, Verb verb, int size, Style style) {}

    private static final List<Load> LOADS = List.of(
            new Load("64 B WRITEs", Verb.WRITE, 64, Style.BOTH_POLLED),
            new Load("4 KiB SENDs with their receives", Verb.SEND, 4096, Style.BOTH_POLLED),
            new Load("Fetch-and-adds", Verb.FETCH_ADD, 8, Style.BOTH_POLLED),
            new Load("1 MiB WRITEs", Verb.WRITE, 1 << 20, Style.BOTH_POLLED),
            new Load("1 MiB WRITEs to a passive peer", Verb.WRITE, 1 << 20, Style.FAR_END_PASSIVE),
            new Load("1 MiB READs from a passive peer", Verb.READ, 1 << 20, Style.FAR_END_PASSIVE),
            new Load("64 B READs, one at a time, blocking", Verb.READ, 64, Style.BLOCKING));

    private final Pair pair;
    private final Load load;
    private final Flow flow;
    private final SendRequest request = new SendRequest();
    private final Completion[] completions = Completion.array(RcEnd.DEPTH);

    private Allocations(Pair pair, Load load) {
        this.pair = pair;
        this.load = load;
        flow = new Flow(pair.near(), load.verb, load.size);
        pair.near().aim(request, load.verb, 0, load.size);
    }

    static void measure(Findings findings) throws InterruptedException {
        try (Child child = Child.start(Child.java(AllocationProfile.JVM_OPTIONS, Allocations.class))) {
            for (Load load : LOADS) {
                Sample[] figures = Arrays.stream(child.await(FIGURES).split(" "))
                        .map(figure -> Sample.of(Double.parseDouble(figure)))
                        .toArray(Sample[]::new);
                // Timers allocate a little by the clock. An object for each request or packet would give 1 or more.
                findings.check(load.title + ": jrxe's objects a request", figures[0], 0.9);
                findings.note("jrxe's bytes a second; Netty's bytes a sending call", figures[1] + "; " + figures[2]);
                System.err.println("    objects by site: " + child.await(SITES));
            }
        }
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        try (Pair pair = Pair.onLoopback(1 << 20)) {
            pair.far().postReceives(RcEnd.DEPTH);
            for (Load load : LOADS) {
                new Allocations(pair, load).measure();
            }
        }
    }

    private void measure() throws IOException, InterruptedException {
        try (AllocationProfile profile = new AllocationProfile()) {
            run(WARM_UP);
            long calls = -sendCalls();
            profile.begin();
            long start = System.nanoTime();
            long requests = run(MEASURE);
            double seconds = (System.nanoTime() - start) / 1e9;
            profile.end();
            calls += sendCalls();
            System.out.println(
                    FIGURES + " " + (double) profile.of(AllocationProfile.JRXE).getCount() / requests + " "
                            + profile.of(AllocationProfile.JRXE).getSum() / seconds + " "
                            + (double) profile.of(AllocationProfile.NETTY).getSum() / calls);
            System.out.println(SITES + " " + profile + " in " + requests + " requests");
        }
    }

    /** Returns the requests completed. */
    private long run(Duration length) throws InterruptedException {
        long end = System.nanoTime() + length.toNanos();
        return load.style == Style.BLOCKING ? runBlocking(end) : stream(end);
    }

    private long stream(long endNs) {
        long before = flow.completed();
        flow.limit(Integer.MAX_VALUE);
        while ((System.nanoTime() - endNs < 0 ? flow : flow.limit(0)).step()) {
            if (load.style == Style.BOTH_POLLED) {
                pair.far().postReceives(pair.far().cq().poll(completions));
            }
        }
        flow.finish();
        return flow.completed() - before;
    }

    private long runBlocking(long endNs) throws InterruptedException {
        long count = 0;
        for (; System.nanoTime() - endNs < 0; count++) {
            pair.near().qp().post(request);
            if (!pair.near().cq().await(completions[0], WARM_UP)) {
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
}
