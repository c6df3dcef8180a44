package io.jrxe.tools.perftest;

import io.jrxe.tools.common.Timeouts;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Runs and times the messages of one size. The work is done in short slices by {@link #pump}, which allocates nothing.
 * Warm-up, counted runs and timed runs all call it alike, so the JIT has nothing new to learn when measuring starts.
 */
abstract class Traffic {
    private static final long SLICE_NS = TimeUnit.MILLISECONDS.toNanos(5);
    private static final long ENDLESS = 1L << 46;

    final PerftestOptions options;
    final PerftestResources resources;
    private final Peak peak = new Peak();
    private final CpuLoad cpu;

    /** What a run achieved. */
    record Tally(long messages, long elapsedNs, double peakPerSecond, double cpuPercent) {
        double perSecond() {
            return messages * 1e9 / elapsedNs;
        }
    }

    Traffic(PerftestOptions options, PerftestResources resources) {
        this.options = options;
        this.resources = resources;
        cpu = new CpuLoad(options.report.cpu);
    }

    /** Starts a run of so many messages on each queue pair. */
    abstract void begin(int size, long count);

    /** Works until the run is over, and returns true, or until the time has come. */
    abstract boolean pump(long untilNs) throws InterruptedException;

    /** Messages begun in this run. */
    abstract long started();

    /** Messages finished in this run. */
    abstract long finished();

    final Tally run(int size, long count) throws InterruptedException {
        resources.prepare(size);
        peak.reset();
        cpu.sinceLastCall();
        long startNs = System.nanoTime();
        peak.mark(startNs, 0, 0);
        begin(size, count);
        long nowNs = startNs;
        long progressNs = startNs;
        boolean over;
        do {
            long before = finished();
            over = pump(nowNs + SLICE_NS);
            Timeouts.checkInterrupt();
            nowNs = System.nanoTime();
            peak.mark(nowNs, started(), finished());
            progressNs = over || finished() > before ? nowNs : progressNs;
        } while (!over && !givesUp(nowNs - progressNs));
        long elapsedNs = progressNs - startNs;
        return new Tally(
                finished(), elapsedNs, Math.max(peak.perSecond(), finished() * 1e9 / elapsedNs), cpu.sinceLastCall());
    }

    /** What is in flight at the end stays so: the peer stops by its own clock, and may take no more. */
    final Tally runFor(int size, int seconds, int marginSeconds) throws InterruptedException {
        resources.prepare(size);
        begin(size, ENDLESS);
        long startNs = System.nanoTime();
        pumpUntil(startNs + TimeUnit.SECONDS.toNanos(marginSeconds));
        Tally tally = tallyUntil(startNs + TimeUnit.SECONDS.toNanos(seconds - marginSeconds));
        pumpUntil(startNs + TimeUnit.SECONDS.toNanos(seconds));
        return tally;
    }

    /** Ends only by throwing: at Ctrl-C, or when the peer has gone. */
    final void runForEver(int size, int periodSeconds, Consumer<Tally> report) throws InterruptedException {
        resources.prepare(size);
        begin(size, ENDLESS);
        while (true) {
            report.accept(tallyUntil(System.nanoTime() + TimeUnit.SECONDS.toNanos(periodSeconds)));
            resources.watchdog.checkPeer();
        }
    }

    /** Asked after each slice: whether the messages that are missing will never come. */
    boolean givesUp(long stalledNs) {
        return false;
    }

    private Tally tallyUntil(long endNs) throws InterruptedException {
        cpu.sinceLastCall();
        long fromNs = System.nanoTime();
        long before = finished();
        long toNs = pumpUntil(endNs);
        return new Tally(finished() - before, toNs - fromNs, 0, cpu.sinceLastCall());
    }

    private long pumpUntil(long endNs) throws InterruptedException {
        long nowNs = System.nanoTime();
        while (endNs - nowNs > 0) {
            pump(nowNs + Math.min(SLICE_NS, endNs - nowNs));
            Timeouts.checkInterrupt();
            nowNs = System.nanoTime();
        }
        return nowNs;
    }
}
