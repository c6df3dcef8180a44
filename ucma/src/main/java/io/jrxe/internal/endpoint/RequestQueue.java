package io.jrxe.internal.endpoint;

import static java.util.Objects.requireNonNull;

import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import org.jspecify.annotations.Nullable;

/** A send or receive queue, and the line of requests that wait in front of it. Guarded by the lane lock. */
abstract class RequestQueue {
    /** Bounds the memory of a program that ignores back pressure. */
    static final int MAX_WAITING = 1 << 20;

    final Outcomes outcomes;
    final CallList posted = new CallList();
    private final CallList waiting = new CallList();

    private final int depth;
    private boolean started;
    private @Nullable RdmaException stopped;

    /** Why it takes no new request. */
    private @Nullable RdmaException refusal;

    RequestQueue(DataPath path, int depth) {

        outcomes = path.outcomes;
        this.depth = depth;
    }

    /** Gives the request to the queue pair, or throws. */
    abstract void post(Call call);

    /** Throws if the request can never be carried out. It is asked before the request waits, and before it is posted. */
    void check(Call call) {}

    /** The queue may have room now, or have stopped. */
    void onChange() {}

    final int size() {
        return posted.size() + waiting.size();
    }

    final boolean hasRoom() {
        return refusal == null && size() < depth;
    }

    final @Nullable RdmaException stopped() {
        return stopped;
    }

    final @Nullable RdmaException refusal() {
        return refusal;
    }

    /** Fails later requests. */
    final void refuse(RdmaException cause) {
        refusal = stopped == null ? cause : stopped;
        onChange();
    }

    /** Lets requests through from now on. */
    final void start() {
        started = true;
        refill();
    }

    final void submit(Call call) {
        if (started && hasRoom()) {
            tryPost(call);
        } else if (refusal != null) {
            outcomes.fail(call, refusal);
        } else if (waiting.size() < MAX_WAITING) {
            enqueue(call);
        } else {
            outcomes.fail(
                    call,
                    new RdmaException(
                            Reason.LIMIT,
                            MAX_WAITING
                                    + " requests wait for their turn on this endpoint, which is the limit: see isWritable"));
        }
    }

    /** Posts what fits, after a request has left. */
    final void refill() {
        while (waiting.size() > 0 && started && posted.size() < depth) {
            tryPost(requireNonNull(waiting.poll()));
        }
        onChange();
    }

    /** Fails every request, now and later. The queue pair has stopped. */
    void stop(RdmaException cause) {
        stopped = cause;
        refusal = cause;
        outcomes.failAll(posted, cause);
        outcomes.failAll(waiting, cause);
        onChange();
    }

    private void enqueue(Call call) {
        try {
            check(call);
            call.keepBounds();
            waiting.add(call);
        } catch (RdmaException e) {
            outcomes.fail(call, e);
        }
    }

    private void tryPost(Call call) {
        try {
            check(call);
            post(call);
            posted.add(call);
        } catch (RuntimeException e) {
            outcomes.fail(call, e);
        } catch (OutOfMemoryError e) {
            outcomes.fail(call, new RdmaException(Reason.LIMIT, "The request was not posted: " + e, e));
        }
    }
}
