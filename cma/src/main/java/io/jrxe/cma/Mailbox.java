package io.jrxe.cma;

import io.jrxe.internal.cma.EventSink;
import io.jrxe.internal.cma.LockClasses;
import io.jrxe.internal.cma.Tracer;
import io.jrxe.internal.lockdep.TrackedLock;
import java.lang.System.Logger.Level;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** An id's undelivered events, and their delivery: one at a time, in order, under the handler lock. */
final class Mailbox {
    /** The handler of a request's id before the listener's callback begins. */
    static final CmHandler NOBODY = event -> false;

    final TrackedLock handlerLock;
    volatile CmHandler handler;

    private final Id id;
    private final Hub hub;
    private final IdWork delivery;

    // Guarded by the state lock.
    private final Queue<Letter> letters = new ArrayDeque<>(2);
    /** Set while the id's request is in its listener's backlog. Its own events wait until then. */
    private @Nullable Listener backlog;

    /** A request to a wildcard listener also runs under the lock of the child that took it. */
    private record Letter(CmEvent event, @Nullable TrackedLock childLock) {}

    Mailbox(Id id, Hub hub, CmHandler handler) {
        this.id = id;
        this.hub = hub;
        this.handler = handler;
        handlerLock = hub.lockdep.newLock(LockClasses.ID_HANDLER);
        delivery = new IdWork(id, hub.eventQueue, "cm event", Tracer.Point.DELIVERING, this::deliverNext);
    }

    void post(CmEvent event) {
        post(event, null);
    }

    void post(CmEvent event, @Nullable TrackedLock childLock) {
        if (!id.isClosed()) {
            letters.add(new Letter(event, childLock));
            schedule();
        }
    }

    void retract(Predicate<CmEvent> undelivered) {
        letters.removeIf(letter -> undelivered.test(letter.event()));
    }

    void holdInBacklogOf(Listener listener) {
        backlog = listener;
    }

    /** Takes the id's request out of the backlog, and lets its own events come. */
    void open() {
        if (backlog != null) {
            backlog.requestTaken();
            backlog = null;
            schedule();
        }
    }

    /** Starts no more callbacks. */
    void stop() {
        delivery.cancel();
        open();
    }

    /** Forgets the events, and returns the ids of the requests among them, which nobody else knows. */
    List<Id> discard() {
        List<Id> requests = letters.stream()
                .map(Letter::event)
                .filter(event -> event.type() == CmEvent.Type.CONNECT_REQUEST)
                .map(event -> event.id().inner)
                .toList();
        letters.clear();
        return requests;
    }

    /** Waits for this id's running callback, and never for another id's or for the queue that they share. */
    void awaitCallback() {
        passThrough(handlerLock);
        hub.get(id::childLocks).forEach(Mailbox::passThrough);
    }

    void betweenEvents(Runnable action) {
        hub.run(() -> {
            id.requireOpen("migrate");
            id.lifetime.acquire();
        });
        handlerLock.lock();
        try {
            action.run();
        } finally {
            handlerLock.unlock();
            hub.callbacks.whenUnlocked(id.lifetime::release);
        }
    }

    private static void passThrough(TrackedLock lock) {
        lock.lock();
        lock.unlock();
    }

    private void schedule() {
        if (backlog == null && !letters.isEmpty() && !id.isClosed()) {
            delivery.enqueueAfter(0);
        }
    }

    private void deliverNext() {
        hub.callbacks.run(() -> {
            handlerLock.lock();
            try {
                Letter letter = hub.get(this::take);
                if (letter != null) {
                    deliver(letter);
                }
            } finally {
                handlerLock.unlock();
            }
        });
    }

    private @Nullable Letter take() {
        Letter letter = id.isClosed() ? null : letters.poll();
        schedule();
        return letter;
    }

    private void deliver(Letter letter) {
        CmEvent event = letter.event();
        TrackedLock childLock = letter.childLock();
        if (childLock != null) {
            childLock.lockNested();
        }
        try {
            boolean keep = event.type() == CmEvent.Type.CONNECT_REQUEST ? offer(event) : call(handler, event);
            if (!keep) {
                event.id().inner.lifetime.abandon();
            }
        } finally {
            if (childLock != null) {
                childLock.unlock();
            }
        }
    }

    private boolean offer(CmEvent event) {
        Id request = event.id().inner;
        CmHandler listening = handler;
        if (!hub.get(() -> introduce(request, listening))) {
            return false;
        }
        hub.callbacks.whenUnlocked(request.lifetime::release);
        boolean keep = call(listening, event);
        if (keep && !(listening instanceof EventSink)) {
            hub.run(request.mailbox::open);
        }
        return keep;
    }

    /** Takes a reference to a request's id for the callback, unless the id has lost its device since it came. */
    private boolean introduce(Id request, CmHandler listening) {
        if (request.state != CmId.State.CONNECT) {
            return false;
        }
        request.lifetime.acquire();
        if (!(listening instanceof EventSink)) {
            request.mailbox.handler = listening;
        }
        request.context = id.context;
        return true;
    }

    private boolean call(CmHandler callback, CmEvent event) {
        try {
            return hub.lockdep.callBalanced("A CM callback", () -> callback.onEvent(event));
        } catch (RuntimeException | Error e) {
            Hub.LOG.log(Level.ERROR, "The callback for " + event + " failed, so that id is closed", e);
            return false;
        }
    }
}
