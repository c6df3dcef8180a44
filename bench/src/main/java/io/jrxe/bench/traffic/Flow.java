package io.jrxe.bench.traffic;

import io.jrxe.verbs.Completion;
import io.jrxe.verbs.SendRequest;
import org.jspecify.annotations.Nullable;

/** Keeps an end's send queue full of equal requests, which step through its region. One thread drives it. */
public final class Flow {
    private static final int BYTES_IN_FLIGHT = 16 << 20;

    private final RcEnd end;
    private final Verb verb;
    private final int size;
    private final int depth;
    private final long slots;
    private final SendRequest request = new SendRequest();
    private final Completion[] completions = Completion.array(32);
    private long limit = Long.MAX_VALUE;
    private long posted;
    private volatile long completed;
    private long lastProgressNs = System.nanoTime();
    private long longestGapNs;
    private @Nullable Failure failure;

    /** A failed completion, and how long after the last good one it came. */
    public record Failure(String status, String cause, long afterNs) {}

    public Flow(RcEnd end, Verb verb, int size) {
        this.end = end;
        this.verb = verb;
        this.size = size;
        depth = Math.min(RcEnd.DEPTH, BYTES_IN_FLIGHT / size);
        slots = end.region().length() / size;
    }

    /** Posts nothing beyond this many more requests. */
    public Flow limit(long more) {
        limit = posted + more;
        return this;
    }

    /** Posts what fits and polls once. Returns false when the last request is done, or one has failed. */
    public boolean step() {
        if (failure != null) {
            return false;
        }
        for (long stop = Math.min(limit, completed + depth); posted < stop; posted++) {
            end.qp().post(end.aim(request, verb, posted % slots * size, size));
        }
        int count = end.cq().poll(completions);
        if (count > 0) {
            account(count);
        }
        return completed < limit && failure == null;
    }

    /** Runs up to the limit, and throws if a request fails. */
    public void finish() {
        boolean more = true;
        while (more) {
            more = step();
        }
        if (failure != null) {
            throw new IllegalStateException(failure.cause());
        }
    }

    /** Any thread may ask. */
    public long completed() {
        return completed;
    }

    public long longestGapNs() {
        return longestGapNs;
    }

    public @Nullable Failure failure() {
        return failure;
    }

    private void account(int count) {
        int good = 0;
        while (good < count && completions[good].isSuccess()) {
            good++;
        }
        long now = System.nanoTime();
        if (good < count) {
            Completion bad = completions[good];
            failure = new Failure(bad.status().name(), bad.cause(), now - lastProgressNs);
        }
        longestGapNs = Math.max(longestGapNs, now - lastProgressNs);
        lastProgressNs = now;
        long total = completed + good;
        completed = total;
    }
}
