package io.jrxe.internal.endpoint;

import static java.util.Objects.requireNonNullElse;

import io.jrxe.internal.lockdep.TrackedLock;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.RdmaException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A send or receive queue that is never full: what does not fit waits in front of it, in order. Thread safe. */
public final class RequestQueue {
    private final TrackedLock lock;
    private final int depth;
    private final Deque<PendingWr<?>> waiting = new ArrayDeque<>(0);
    private final Deque<PendingWr<?>> posted = new ArrayDeque<>(0);
    /** What must run once the lock is released, since it may reach a user's executor. */
    private final List<Runnable> afterwards = new ArrayList<>(0);

    private boolean started;
    private @Nullable RdmaException stopped;
    private @Nullable Promise<@Nullable Void> room;

    RequestQueue(TrackedLock lock, int depth) {
        this.lock = lock;
        this.depth = depth;
    }

    /** Lets requests through from now on. */
    void start() {
        update(() -> started = true);
    }

    void submit(PendingWr<?> operation) {
        update(() -> {
            RdmaException cause = stopped;
            if (cause == null) {
                waiting.add(operation);
            } else {
                afterwards.add(() -> operation.fail(cause));
            }
        });
    }

    /** Takes a request out if it waits. Returns false if it has started, and so cannot be recalled. */
    boolean withdraw(PendingWr<?> operation) {
        return change(() -> {
            waiting.remove(operation);
            return !operation.started;
        });
    }

    /** The oldest posted request has succeeded. Its outcome is decided before anyone can see the room that it leaves. */
    void succeedOldest(Completion completion) {
        update(() -> {
            PendingWr<?> operation = posted.poll();
            if (operation != null && operation.promise.claim()) {
                afterwards.add(() -> operation.deliver(completion));
            }
        });
    }

    /** Removes the oldest posted request, which has failed. */
    @Nullable
    PendingWr<?> takeOldest() {
        return this.<@Nullable PendingWr<?>>change(posted::poll);
    }

    boolean isEmpty() {
        return change(() -> posted.isEmpty() && waiting.isEmpty());
    }

    public boolean hasRoom() {
        return change(() -> stopped == null && size() < depth);
    }

    /** A future that is done when there is room. Callers who wait together share the first one's promise. */
    public CompletableFuture<@Nullable Void> whenRoom(Promise<@Nullable Void> fresh) {
        return change(() -> room = requireNonNullElse(room, fresh)).copy();
    }

    /** Posts nothing from now on. What is posted can still complete. */
    void stop(RdmaException cause) {
        update(() -> stopped = requireNonNullElse(stopped, cause));
    }

    /** Fails all that is left after {@link #stop}. */
    void failAll(RdmaException cause) {
        List<PendingWr<?>> left = change(() -> {
            List<PendingWr<?>> all = new ArrayList<>(posted);
            all.addAll(waiting);
            posted.clear();
            waiting.clear();
            return all;
        });
        left.forEach(operation -> operation.fail(cause));
    }

    private int size() {
        return posted.size() + waiting.size();
    }

    private void update(Runnable action) {
        change(() -> {
            action.run();
            return this;
        });
    }

    /** Acts under the lock, then posts what fits. */
    private <T extends @Nullable Object> T change(Supplier<T> action) {
        T result;
        List<Runnable> due = List.of();
        lock.lock();
        try {
            result = action.get();
            postWhatFits();
            announceRoom();
            if (!afterwards.isEmpty()) {
                due = List.copyOf(afterwards);
                afterwards.clear();
            }
        } finally {
            lock.unlock();
        }
        due.forEach(Runnable::run);
        return result;
    }

    private void postWhatFits() {
        while (started && stopped == null && posted.size() < depth && !waiting.isEmpty()) {
            PendingWr<?> operation = waiting.remove();
            try {
                operation.post.run();
                operation.started = true;
                posted.add(operation);
            } catch (RuntimeException refusal) {
                afterwards.add(() -> operation.fail(refusal));
            }
        }
    }

    private void announceRoom() {
        Promise<@Nullable Void> promise = room;
        RdmaException cause = stopped;
        if (promise != null && (cause != null || size() < depth)) {
            room = null;
            afterwards.add(cause == null ? () -> promise.succeed(null) : () -> promise.fail(cause));
        }
    }
}
