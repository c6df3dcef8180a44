package io.jrxe.tools.perftest;

import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Between two jrxe ends: short rounds of the test's own traffic, until both JIT compilers have gone quiet or either end
 * runs out of time. Before each round the ends swap a vote: how many messages they propose, and whether they want more.
 */
final class WarmUp {
    private static final long ROUND_NS = TimeUnit.MILLISECONDS.toNanos(40);
    // A compiler is quiet if it has worked for less than this in this long. It reports only when it has finished a
    // method, which can take half a second on a processor that it shares with a polling thread.
    private static final long QUIET_WORK_MS = 20;
    private static final long QUIET_NS = TimeUnit.SECONDS.toNanos(1);
    private static final int MAX_GROWTH = 4;
    private static final long MAX_COUNT = 1 << 24;
    private static final long STOP = 0;

    private final PerftestOptions options;
    private final Exchange exchange;
    private final @Nullable CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
    private long compiledMs = -QUIET_WORK_MS;
    private long compiledNs;

    WarmUp(PerftestOptions options, Exchange exchange) {
        this.options = options;
        this.exchange = exchange;
    }

    void run(Traffic traffic, int size) throws InterruptedException {
        long endNs = System.nanoTime() + Math.min(Long.MAX_VALUE / 2, (long) (options.warmUpSeconds * 1e9));
        long lists = 1;
        while (true) {
            long ours = endNs - System.nanoTime() > 0 ? lists << 1 | (isCompiling() ? 1 : 0) : STOP;
            long theirs = exchange.swapLong(ours);
            if (ours == STOP || theirs == STOP || ((ours | theirs) & 1) == 0) {
                return;
            }
            lists = Math.max(1, Math.min(lists, theirs >>> 1));
            long elapsedNs = traffic.run(size, lists * options.postList).elapsedNs();
            lists = nextRound(lists, Math.max(1, elapsedNs / lists), endNs - System.nanoTime());
        }
    }

    /** If time allows, a round fills the send queues as the test will. With many queue pairs that makes it long. */
    private long nextRound(long lists, long listNs, long leftNs) {
        long filling = Math.min(options.sendDepth() / options.postList + 1, leftNs / listNs);
        return Math.max(1, Math.min(Math.max(ROUND_NS / listNs, filling), Math.min(lists * MAX_GROWTH, MAX_COUNT)));
    }

    private boolean isCompiling() {
        long totalMs = compiler != null && compiler.isCompilationTimeMonitoringSupported()
                ? compiler.getTotalCompilationTime()
                : 0;
        if (totalMs - compiledMs >= QUIET_WORK_MS) {
            compiledMs = totalMs;
            compiledNs = System.nanoTime();
        }
        return System.nanoTime() - compiledNs < QUIET_NS;
    }
}
