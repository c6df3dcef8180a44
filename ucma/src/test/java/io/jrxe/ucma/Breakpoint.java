package io.jrxe.ucma;

import io.jrxe.cma.CmId;
import io.jrxe.internal.cma.CmIdPrivate;
import io.jrxe.internal.cma.Tracer;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReference;

/** Holds the first thread that reaches a chosen point, until the test lets it go. */
final class Breakpoint implements Tracer {
    final Queue<CmId> tornDown = new ConcurrentLinkedQueue<>();

    private final AtomicReference<Point> point = new AtomicReference<>();
    private final CompletableFuture<CmId> arrival = new CompletableFuture<>();
    private final CompletableFuture<Void> opening = new CompletableFuture<>();

    /** Starts the action, and returns the id for which a thread then reaches the point. */
    CmId holdAt(Point chosen, Runnable action) {
        point.set(chosen);
        action.run();
        return Background.await(arrival, "no thread reached " + chosen);
    }

    void open() {
        opening.complete(null);
    }

    @Override
    public void reached(Point reached, CmIdPrivate inner) {
        CmId id = (CmId) inner.handle;
        if (reached == Point.TEARING_DOWN) {
            tornDown.add(id);
        }
        if (point.compareAndSet(reached, null)) {
            arrival.complete(id);
            opening.join();
        }
    }
}
