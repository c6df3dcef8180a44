package io.jrxe.bench.overheads;

import io.jrxe.bench.run.Findings;
import io.jrxe.bench.run.RunFailure;
import io.jrxe.bench.run.Sample;
import io.jrxe.bench.traffic.Pair;
import io.jrxe.bench.traffic.RcEnd;
import io.jrxe.bench.traffic.Verb;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.SendRequest;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BooleanSupplier;

/**
 * How long work waits when the thread that has been running a device's protocol leaves. The subject polls the far
 * device under traffic for a while, and leaves; an observer on the near device times the effect.
 */
final class Delays {
    private static final int SAMPLES_PER_ROUND = 10;
    private static final int SIZE = 64;
    private static final Duration PATIENCE = Duration.ofSeconds(5);

    @FunctionalInterface
    interface Probe {
        double delayMs() throws InterruptedException;
    }

    private enum Work {
        ACK("The ACK of a SEND that it has just received"),
        REMOTE_READ("A READ of its memory");

        final String title;

        Work(String title) {
            this.title = title;
        }
    }

    private final RcEnd observer;
    private final RcEnd subject;

    private final Work work;
    private final Completion observed = new Completion();
    private final Completion polled = new Completion();
    private volatile boolean lastCall;
    private volatile boolean left;
    private volatile long leftNs;

    private Delays(Pair pair, Work work) {
        observer = pair.near();
        subject = pair.far();
        this.work = work;
    }

    static void measure(Findings findings, int rounds) throws InterruptedException {
        ExecutorService subjectThread = Executors.newSingleThreadExecutor();
        try (Pair pair = Pair.onLoopback(SIZE)) {
            for (Work work : Work.values()) {
                Sample delays = repeat(rounds, () -> new Delays(pair, work).sample(subjectThread));
                findings.note("A thread stops polling. " + work.title + ", ms", delays);
            }
        } finally {
            subjectThread.shutdownNow();
        }
    }

    /** Takes the samples of so many rounds, after one round that warms up. */
    static Sample repeat(int rounds, Probe probe) throws InterruptedException {
        Sample delays = new Sample();
        for (int i = -SAMPLES_PER_ROUND; i < rounds * SAMPLES_PER_ROUND; i++) {
            double delay = probe.delayMs();
            if (i >= 0) {
                delays.add(delay);
            }
        }
        return delays;
    }

    private double sample(Executor subjectThread) {
        subject.postReceives(work == Work.ACK ? 1 : 0);
        CompletableFuture<Void> gone = CompletableFuture.runAsync(this::pollThenLeave, subjectThread);

        // Long enough for the background loop to stand down, and ending at any phase of its timer.
        long end = System.nanoTime() + ThreadLocalRandom.current().nextLong(20_000_000, 50_000_000);
        while (System.nanoTime() - end < 0) {
            complete(observer, Verb.READ);
        }
        lastCall = true;
        if (work == Work.ACK) {
            complete(observer, Verb.SEND);
        } else {
            spinUntil(() -> left);
            complete(observer, Verb.READ);
        }
        long doneNs = System.nanoTime();

        gone.join();
        return Math.max(0, doneNs - leftNs) / 1e6;
    }

    private void pollThenLeave() {
        spinUntil(() -> subject.cq().poll(polled) ? polled.check().isSuccess() : lastCall && work != Work.ACK);
        leftNs = System.nanoTime();
        left = true;
    }

    private void complete(RcEnd end, Verb verb) {
        end.qp().post(end.aim(new SendRequest(), verb, 0, SIZE));
        spinUntil(() -> end.cq().poll(observed));
        observed.check();
    }

    static void spinUntil(BooleanSupplier done) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!done.getAsBoolean()) {
            if (System.nanoTime() - deadline > 0) {
                throw new RunFailure("nothing happened for " + PATIENCE.toSeconds() + " s");
            }
        }
    }
}
