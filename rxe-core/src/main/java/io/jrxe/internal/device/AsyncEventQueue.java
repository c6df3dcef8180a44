package io.jrxe.internal.device;

import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.runtime.Scheduler;
import io.jrxe.internal.runtime.Signal;
import io.jrxe.verbs.AsyncEvent;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** A device's asynchronous events. Most programs never read them, so the oldest are dropped. Its monitor is a leaf. */
public final class AsyncEventQueue {
    private static final int CAPACITY = 4096;

    /** The source is the handle of the resource concerned. */
    public record Event(AsyncEvent.Type type, Object source, String description) {}

    private final Queue<Event> queue = new ArrayDeque<>();
    private final Scheduler clock;
    private final Signal arrived;

    public AsyncEventQueue(Scheduler scheduler) {
        clock = scheduler;
        arrived = new Signal(scheduler);
    }

    public void raise(AsyncEvent.Type type, Object source, String description) {
        synchronized (this) {
            if (queue.size() == CAPACITY) {
                queue.remove();
            }
            queue.add(new Event(type, source, description));
        }
        wakeAll();
    }

    /** A closed resource has no more events, and is not kept alive by them. */
    public synchronized void forget(Object source) {
        queue.removeIf(event -> event.source().equals(source));
    }

    public void wakeAll() {
        arrived.signalAll();
    }

    public @Nullable Event await(Duration timeout, ResourceNode device) throws InterruptedException {
        long deadlineNs = clock.nanoTime() + Nanos.of(timeout);
        Event event;
        do {
            device.checkOpen();
            synchronized (this) {
                event = queue.poll();
            }
        } while (event == null && arrived.await(() -> !isEmpty() || device.isClosed(), deadlineNs - clock.nanoTime()));
        return event;
    }

    private synchronized boolean isEmpty() {
        return queue.isEmpty();
    }
}
