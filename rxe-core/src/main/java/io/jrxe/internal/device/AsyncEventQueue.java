package io.jrxe.internal.device;

import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.runtime.Scheduler;
import io.jrxe.internal.runtime.Signal;
import io.jrxe.verbs.AsyncEvent;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A device's asynchronous events. Most programs never read them, so the oldest are dropped. It has no lock. */
public final class AsyncEventQueue {
    private static final int CAPACITY = 4096;

    /** The source is the handle of the resource concerned. */
    public record Event(AsyncEvent.Type type, Object source, String description) {}

    private final Queue<Event> queue = new ConcurrentLinkedQueue<>();
    private final AtomicInteger size = new AtomicInteger();
    private final Scheduler clock;
    private final Signal arrived;

    public AsyncEventQueue(Scheduler scheduler) {
        clock = scheduler;
        arrived = new Signal(scheduler);
    }

    public void raise(AsyncEvent.Type type, Object source, String description) {
        queue.add(new Event(type, source, description));
        if (size.incrementAndGet() > CAPACITY) {
            poll();
        }
        wakeAll();
    }

    /** A closed resource has no more events, and is not kept alive by them. */
    public void forget(Object source) {
        for (Event event : queue.toArray(Event[]::new)) {
            if (event.source().equals(source) && queue.remove(event)) {
                size.decrementAndGet();
            }
        }
    }

    public void wakeAll() {
        arrived.signalAll();
    }

    public @Nullable Event await(Duration timeout, ResourceNode device) throws InterruptedException {
        long deadlineNs = clock.nanoTime() + Nanos.of(timeout);
        Event event;
        do {
            device.checkOpen();
            event = poll();
        } while (event == null
                && arrived.await(() -> !queue.isEmpty() || device.isClosed(), deadlineNs - clock.nanoTime()));
        return event;
    }

    private @Nullable Event poll() {
        Event oldest = queue.poll();
        if (oldest != null) {
            size.decrementAndGet();
        }
        return oldest;
    }
}
