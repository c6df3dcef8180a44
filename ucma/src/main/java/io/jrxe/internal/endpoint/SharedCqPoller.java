package io.jrxe.internal.endpoint;

import io.jrxe.verbs.Completion;
import io.jrxe.verbs.CompletionQueue;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The completion queue that a device's endpoints share, and who polls it.
 *
 * <p>One blocked caller polls inline, for everyone, which spares it two wake-ups. It does so for at most 2 ms, since
 * only a completion can wake it. For other callers, and for futures, the queue is armed and a pool thread polls it.
 * While nobody waits it is armed for failures alone.
 */
public final class SharedCqPoller {
    private static final int BATCH = 32;
    private static final int BATCHES_IN_A_ROW = 64;
    private static final long MAX_INLINE_POLL_NS = 2_000_000;

    private final EndpointRuntime runtime;
    final CompletionQueue queue;
    private final Map<Integer, Consumer<Completion>> byQueuePair = new ConcurrentHashMap<>();
    private final AtomicInteger waiters = new AtomicInteger();
    /** Whether the next entry of any kind is sure to be followed by {@link #serve}. */
    private final AtomicBoolean watched = new AtomicBoolean();

    private final AtomicInteger reserved = new AtomicInteger();

    // Reentrant, and so not a TrackedLock: a simulation runs other tasks on the waiting thread.
    private final ReentrantLock pollLock = new ReentrantLock();
    private final Completion[] batch = Completion.array(BATCH);
    private int next;
    private int count;
    private volatile boolean closed;

    SharedCqPoller(EndpointRuntime runtime, Device device) {
        this.runtime = runtime;
        // Capacity takes memory only when it is used.
        queue = device.createCompletionQueue(device.limits().maxCompletions(), runtime::later, armed -> serve());
        queue.armSolicited();
    }

    /** Makes sure that the queue cannot overrun, which would fail every endpoint. */
    void reserve(int entries) {
        int limit = queue.device().limits().maxCompletions();
        if (entries > limit - reserved.getAndUpdate(now -> entries > limit - now ? now : now + entries)) {
            throw new RdmaException(
                    Reason.LIMIT,
                    "The queues of the endpoints on " + queue.device() + " may be " + limit + " deep in all");
        }
    }

    void release(int entries) {
        reserved.addAndGet(-entries);
    }

    void add(int qpNumber, Consumer<Completion> consumer) {
        byQueuePair.put(qpNumber, consumer);
    }

    /** Hands over what a failed queue pair has left in the queue, and forgets it. */
    void remove(int qpNumber) {
        pollLock.lock();
        try {
            drain(reserved.get() / BATCH + 1);
            byQueuePair.remove(qpNumber);
        } finally {
            pollLock.unlock();
        }
    }

    /** Keeps the queue emptied until the outcome of this new promise is decided. */
    public <T extends @Nullable Object> Promise<T> watchUntilDone(Promise<T> promise) {
        promise.onClaim(waiters::decrementAndGet);
        addWaiter();
        return promise;
    }

    /** Waits for a promise that some completion will decide, and returns false if the time ran out first. */
    public boolean await(Promise<?> promise, long timeoutNs) throws InterruptedException {
        long startNs = runtime.scheduler.nanoTime();
        if (!promise.isDone() && pollLock.tryLock()) {
            try {
                pollInline(promise, startNs + Math.min(timeoutNs, MAX_INLINE_POLL_NS));
            } finally {
                pollLock.unlock();
            }
            if (waiters.get() > 0) {
                runtime.stopPolling();
            }
        }
        if (promise.isDone()) {
            return true;
        }
        addWaiter();
        try {
            return promise.park(timeoutNs - (runtime.scheduler.nanoTime() - startNs));
        } finally {
            waiters.decrementAndGet();
        }
    }

    void close() {
        closed = true;
        queue.close();
    }

    private void pollInline(Promise<?> promise, long deadlineNs) throws InterruptedException {
        dispatchRest();
        long leftNs = deadlineNs - runtime.scheduler.nanoTime();
        try {
            while (!promise.isDone()) {
                dispatch(queue.await(batch, Duration.ofNanos(Math.max(0, leftNs))));
                leftNs = deadlineNs - runtime.scheduler.nanoTime();
                if (leftNs <= 0) {
                    return;
                }
            }
        } catch (IllegalStateException e) {
            ignoreIfClosed(e);
        }
    }

    private void addWaiter() {
        waiters.incrementAndGet();
        watch();
    }

    private void watch() {
        if (!watched.get() && watched.compareAndSet(false, true)) {
            runtime.later(this::serve);
        }
    }

    private void serve() {
        pollLock.lock();
        try {
            watched.set(false);
            if (drain(BATCHES_IN_A_ROW)) {
                arm();
                if (drain(BATCHES_IN_A_ROW)) {
                    return;
                }
            }
            runtime.later(this::serve); // A busy queue gives others their turn.
        } finally {
            pollLock.unlock();
        }
    }

    private void arm() {
        try {
            if (waiters.get() > 0) {
                watched.set(true);
                queue.arm();
            } else {
                queue.armSolicited();
            }
        } catch (IllegalStateException e) {
            ignoreIfClosed(e);
        }
    }

    /** Returns whether the queue ran empty. */
    private boolean drain(int maxBatches) {
        dispatchRest();
        try {
            for (int i = 0; i < maxBatches; i++) {
                int polled = queue.poll(batch);
                dispatch(polled);
                if (polled < BATCH) {
                    return true;
                }
            }
            return false;
        } catch (IllegalStateException e) {
            ignoreIfClosed(e);
            return true;
        }
    }

    private void dispatch(int polled) {
        next = 0;
        count = polled;
        dispatchRest();
    }

    /** A callback on a direct executor may come back here, and must then find the batch where it was left. */
    private void dispatchRest() {
        while (next < count) {
            Completion completion = batch[next++];
            Consumer<Completion> consumer = byQueuePair.get(completion.qpNumber());
            if (consumer != null) {
                consumer.accept(completion);
            }
        }
    }

    /** Each endpoint hears of a closed device from its own id. */
    private void ignoreIfClosed(IllegalStateException e) {
        if (!closed && !queue.device().isClosed()) {
            throw e;
        }
    }
}
