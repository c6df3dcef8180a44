package io.jrxe.internal.endpoint;

import io.jrxe.verbs.RdmaException;
import org.jspecify.annotations.Nullable;

/** Hands out an endpoint's reusable calls, and gives each outcome to whoever wants it. Guarded by the lane lock. */
final class Outcomes {
    private static final int MAX_SPARE_CALLS = 256;

    private final CallList spare = new CallList();

    Call newCall() {
        Call call = spare.poll();
        return call == null ? new Call() : call;
    }

    void succeed(Call call, @Nullable Object result) {
        call.result = result;
        decide(call);
    }

    void fail(Call call, RuntimeException failure) {
        call.failure = failure;
        decide(call);
    }

    void failAll(CallList calls, RdmaException cause) {
        for (Call call = calls.poll(); call != null; call = calls.poll()) {
            fail(call, cause);
        }
    }

    void recycle(Call call) {
        call.releaseMemory();
        call.hasCaller = false;
        call.future = null;
        call.done = false;
        call.result = null;
        call.failure = null;
        if (spare.size() < MAX_SPARE_CALLS) {
            spare.add(call);
        }
    }

    private void decide(Call call) {
        call.done = true;
        call.signal();
        if (call.future != null) {
            call.future.decide(call.result, call.failure);
        }
        if (!call.hasCaller) {
            recycle(call);
        }
    }
}
