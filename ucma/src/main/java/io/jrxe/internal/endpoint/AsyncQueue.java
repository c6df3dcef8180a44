package io.jrxe.internal.endpoint;

import io.jrxe.internal.lockdep.TrackedLock;
import io.jrxe.verbs.RdmaException;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;

/** Hands items to takers, both in the order in which they came. Thread safe. */
public final class AsyncQueue<T> {
    private final TrackedLock lock;
    private final int capacity;

    // An ArrayDeque that has no memory to grow loses all that it holds.
    private final Queue<T> items = new LinkedBlockingQueue<>();
    private final Queue<Promise<T>> takers = new LinkedBlockingQueue<>();
    private @Nullable RdmaException shut;

    public AsyncQueue(TrackedLock lock, int capacity) {
        this.lock = lock;
        this.capacity = capacity;
    }

    /** Returns false if it is full or shut. */
    public boolean offer(T item) {
        Promise<T> taker;
        lock.lock();
        try {
            do {
                taker = takers.poll();
            } while (taker != null && !taker.claim());
            if (taker == null) {
                return shut == null && items.size() < capacity && items.add(item);
            }
        } finally {
            lock.unlock();
        }
        taker.deliver(item);
        return true;
    }

    /** Gives the next item to a promise that nobody else has seen yet. */
    public Promise<T> take(Promise<T> taker) {
        taker.onAbandon(() -> lock.run(() -> takers.remove(taker)));
        T item;
        RdmaException cause;
        lock.lock();
        try {
            item = items.poll();
            cause = shut;
            if (item == null && cause == null) {
                takers.add(taker);
            }
        } finally {
            lock.unlock();
        }
        if (item != null) {

            taker.succeed(item);
        } else if (cause != null) {
            taker.fail(cause);
        }
        return taker;
    }

    /** Takes back an item, if it is still here. */
    public void withdraw(T item) {
        lock.run(() -> items.remove(item));
    }

    /** Fails every taker for whom no item is left, now and later. Returns the items that are left. */
    public List<T> shut(RdmaException cause) {
        List<T> left;
        List<Promise<T>> waiting;
        lock.lock();
        try {
            if (shut != null) {
                return List.of();
            }
            shut = cause;
            left = List.copyOf(items);
            waiting = List.copyOf(takers);
            takers.clear();
        } finally {
            lock.unlock();
        }

        waiting.forEach(taker -> taker.fail(cause));
        return left;
    }
}
