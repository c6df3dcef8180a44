package io.jrxe.internal.endpoint;

import io.jrxe.verbs.Completion;
import io.jrxe.verbs.MemoryRegion;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One work request of an endpoint, from the call to its completion. */
final class PendingWr<T extends @Nullable Object> {
    final Promise<T> promise;

    /** Whether it has ever been posted. Guarded by its queue's lock. */
    boolean started;

    final Runnable post;
    private final Function<Completion, T> result;
    private final @Nullable MemoryRegion borrowed;

    /** {@code borrowed} is the caller's buffer, if it was registered for this request alone. */
    PendingWr(Promise<T> promise, Runnable post, Function<Completion, T> result, @Nullable MemoryRegion borrowed) {
        this.promise = promise;
        this.post = post;
        this.result = result;
        this.borrowed = borrowed;
    }

    /** Follows a claim of its promise. */
    void deliver(Completion completion) {
        release();
        promise.deliver(result.apply(completion));
    }

    void fail(RuntimeException failure) {
        release();
        promise.fail(failure);
    }

    void release() {
        if (borrowed != null) {
            borrowed.close();
        }
    }
}
