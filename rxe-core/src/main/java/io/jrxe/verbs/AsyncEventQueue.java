package io.jrxe.verbs;

import io.jrxe.internal.device.ResourceNode;
import io.jrxe.internal.work.Scheduler;
import io.jrxe.internal.work.Signal;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** A device's asynchronous events. Most programs never read them, so the oldest make way. Its monitor is a leaf. */
final class AsyncEventQueue {
    private static final int CAPACITY = 4096;

    private final Queue<AsyncEvent> queue = new ArrayDeque<>();
    private final Scheduler clock;
    private final Signal arrived;

    AsyncEventQueue(Scheduler scheduler) {
        clock = scheduler;
        arrived = new Signal(scheduler);
    }

    void raise(AsyncEvent.Type type, Object source, String description) {
        synchronized (this) {
            if (queue.size() == CAPACITY) {
                queue.remove();
            }
            queue.add(new AsyncEvent(type, source, description));
        }
        wakeAll();
    }

    /** A closed resource has no more events, and is not kept alive by them. */
    synchronized void forget(Object source) {
        queue.removeIf(event -> event.source().equals(source));
    }

    void wakeAll() {
        arrived.signalAll();
    }

    @Nullable
    AsyncEvent await(Duration timeout, ResourceNode device) throws InterruptedException {
        long deadlineNs = clock.nanoTime() + Signal.toNanos(timeout);
        AsyncEvent event;
        do {
            device.checkOpen();
            event = poll();
        } while (event == null && arrived.await(() -> !isEmpty() || device.isClosed(), deadlineNs - clock.nanoTime()));
        return event;
    }

    private synchronized @Nullable AsyncEvent poll() {
        return queue.poll();
    }

    private synchronized boolean isEmpty() {
        return queue.isEmpty();
    }
}
