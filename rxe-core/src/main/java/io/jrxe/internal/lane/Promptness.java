package io.jrxe.internal.lane;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

/**
 * Predicts whether a caller that leaves the lane will be back within microseconds. A visit is a call that polls or waits,
 * and callers are prompt once several visits have each begun soon after another's end.
 */
final class Promptness {
    // Taking the lease and giving it back costs two system calls, which prompt callers save.
    // Row: endpoint callers-1.
    private static final int PROMPT_VISITS = 8;
    private static final long MAX_GAP_NS = MICROSECONDS.toNanos(100);

    private static final int MAX_VISITS = 4 * PROMPT_VISITS;
    /** Row: {@code bench/overheads delays}, with one thread for both ends. */
    private static final int PENALTY_VISITS = 512;

    private final Visits ofThread;
    private int visits;
    private long leftNs;

    Promptness(Visits ofThread) {
        this.ofThread = ofThread;
    }

    boolean isPrompt() {
        return visits >= PROMPT_VISITS;
    }

    /** Time on other lanes is no gap, if it is back within a term. And one long gap among short ones, such as a preemption, changes little. */
    void arrive(long nowNs) {
        long gapNs = nowNs - leftNs;
        boolean soon = gapNs <= MAX_GAP_NS || (gapNs < Lease.CALLER_TERM_NS && nowNs - ofThread.leftNs() <= MAX_GAP_NS);
        visits = soon ? Math.min(visits + 1, MAX_VISITS) : visits / 2;
    }

    void leave(long nowNs, long lane) {
        leftNs = nowNs;
        ofThread.onLeave(nowNs, isPrompt() ? lane : 0);
    }

    /** Sending is no gap. Otherwise a caller whose posts leave singly would never be prompt enough for batches. */
    void onSent(long durationNs) {
        leftNs += durationNs;
        ofThread.onSent(durationNs);
    }

    /** A guess that fails so soon would fail again, as for a thread that waits elsewhere for this lane's answer. */
    void onTermEnded() {
        visits = isPrompt() && visits < MAX_VISITS ? -PENALTY_VISITS : 0;
    }

    void reset() {
        visits = 0;
    }
}
