package io.jrxe.tools.perftest;

import io.jrxe.tools.common.JitWatch;
import java.util.concurrent.TimeUnit;

/**
 * Between two jrxe ends: short rounds of the test's own traffic, until both JIT compilers have gone quiet or either end
 * runs out of time. Before each round the ends swap a vote: how many messages they propose, and whether they want more.
 */
final class WarmUp {
    private static final long ROUND_NS = TimeUnit.MILLISECONDS.toNanos(40);
    private static final int MAX_GROWTH = 4;
    private static final long MAX_COUNT = 1 << 24;
    private static final long STOP = 0;

    private final PerftestOptions options;
    private final Exchange exchange;
    private final JitWatch jit = new JitWatch();

    WarmUp(PerftestOptions options, Exchange exchange) {
        this.options = options;
        this.exchange = exchange;
    }

    void run(Traffic traffic, int size) throws InterruptedException {
        long endNs = System.nanoTime() + Math.min(Long.MAX_VALUE / 2, (long) (options.warmUpSeconds * 1e9));
        long lists = 1;
        while (true) {
            long ours = endNs - System.nanoTime() > 0 ? lists << 1 | (jit.isCompiling() ? 1 : 0) : STOP;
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
}
