package io.jrxe.internal.cma;

import static io.jrxe.internal.runtime.Logging.LOG;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.internal.jfr.FlightEvents;
import io.jrxe.internal.lockdep.TrackedLock;
import java.lang.System.Logger.Level;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** An id's undelivered events, and their delivery: one at a time, in order, under the handler lock. */
public final class IdEventQueue {
    /** The handler of a request's id before the listener's callback begins. */
    static final Predicate<IdEvent> NOBODY = event -> false;

    final TrackedLock handlerLock;
    public volatile Predicate<IdEvent> handler;

    /** Set if the id belongs to an event file. */
    public volatile @Nullable EventSink sink;

    private final CmIdPrivate id;
    private final CmaContext cma;
    private final IdWork delivery;

    // Guarded by the state lock.
    private final Queue<PendingEvent> pending = new ArrayDeque<>(2);
    /** Set while the id's request is in its listener's backlog. Its own events wait until then. */
    private @Nullable ListenState backlog;

    /** A request to a wildcard listener also runs under the lock of the child that took it. */
    private record PendingEvent(IdEvent event, @Nullable TrackedLock childLock) {}

    IdEventQueue(CmIdPrivate id, CmaContext cma, Predicate<IdEvent> handler) {
        this.id = id;
        this.cma = cma;
        this.handler = handler;
        handlerLock = cma.lockdep.newLock(LockClasses.ID_HANDLER);
        delivery = new IdWork(id, cma.eventQueue, "cm event", Tracer.Point.DELIVERING, this::deliverNext);
    }

    void post(IdEvent event) {
        post(event, null);
    }

    void post(IdEvent event, @Nullable TrackedLock childLock) {
        if (FlightEvents.areOn()) {
            event.record();
        }
        if (!id.isClosed()) {
            pending.add(new PendingEvent(event, childLock));
            schedule();
        }
    }

    void retract(Predicate<IdEvent> undelivered) {
        pending.removeIf(pendingEvent -> undelivered.test(pendingEvent.event()));
    }

    void holdInBacklogOf(ListenState listener) {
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

    /** Takes the state lock. Gives the id to an event file, and lets its events begin. Returns false if it is closed. */
    public boolean adopt(EventSink file) {
        return cma.lock.get(() -> {
            sink = file;
            open();
            return !id.isClosed();
        });
    }

    /** Starts no more callbacks. */
    void stop() {
        delivery.cancel();
        open();
    }

    /** Forgets the events, and returns the ids of the requests among them, which nobody else knows. */
    List<CmIdPrivate> discard() {
        List<CmIdPrivate> requests = pending.stream()
                .map(PendingEvent::event)
                .filter(event -> event.type() == CmEvent.Type.CONNECT_REQUEST)
                .map(IdEvent::id)
                .toList();
        pending.clear();
        return requests;
    }

    /** Waits for this id's running callback, and never for another id's or for the queue that they share. */
    void awaitCallback() {
        handlerLock.run(() -> {});
        cma.lock
                .get(() -> id.listenState == null ? List.<TrackedLock>of() : id.listenState.childLocks())
                .forEach(lock -> lock.run(() -> {}));
    }

    /** Runs the action under the handler lock, and keeps the id from being torn down meanwhile. Throws if it is closed. */
    public void betweenEvents(Runnable action) {
        cma.lock.run(() -> {
            id.requireOpen("migrate");
            id.refCount.acquire();
        });
        handlerLock.lock();
        try {
            action.run();
        } finally {
            handlerLock.unlock();
            cma.callbacks.whenUnlocked(id.refCount::release);
        }
    }

    private void schedule() {
        if (backlog == null && !pending.isEmpty() && !id.isClosed()) {
            delivery.enqueueAfter(0);
        }
    }

    private void deliverNext() {
        cma.callbacks.run(() -> {
            handlerLock.run(() -> {
                PendingEvent pendingEvent = cma.lock.get(this::take);
                if (pendingEvent != null) {
                    deliver(pendingEvent);
                }
            });
        });
    }

    private @Nullable PendingEvent take() {
        PendingEvent pendingEvent = id.isClosed() ? null : pending.poll();
        schedule();
        return pendingEvent;
    }

    private void deliver(PendingEvent pendingEvent) {
        IdEvent event = pendingEvent.event();
        TrackedLock childLock = pendingEvent.childLock();
        if (childLock != null) {
            childLock.lockNested();
        }
        try {
            boolean keep = event.type() == CmEvent.Type.CONNECT_REQUEST ? offer(event) : call(handler, event);
            if (!keep) {
                event.id().refCount.abandon();
            }
        } finally {
            if (childLock != null) {
                childLock.unlock();
            }
        }
    }

    private boolean offer(IdEvent event) {
        CmIdPrivate request = event.id();
        Predicate<IdEvent> listening = handler;
        if (!cma.lock.get(() -> introduce(request, listening))) {
            return false;
        }
        cma.callbacks.whenUnlocked(request.refCount::release);
        boolean keep = call(listening, event);
        if (keep && sink == null) {
            cma.lock.run(request.events::open);
        }
        return keep;
    }

    /** Takes a reference to a request's id for the callback, unless the id has lost its device since it came. */
    private boolean introduce(CmIdPrivate request, Predicate<IdEvent> listening) {
        if (request.state != CmId.State.CONNECT) {
            return false;
        }
        request.refCount.acquire();
        if (sink == null) {
            request.events.handler = listening;
        }
        request.context = id.context;
        return true;
    }

    private boolean call(Predicate<IdEvent> callback, IdEvent event) {
        try {
            return cma.lockdep.callBalanced("A CM callback", () -> callback.test(event));
        } catch (RuntimeException | Error e) {
            LOG.log(Level.ERROR, "The callback for " + event + " failed, so that id is closed", e);
            return false;
        }
    }
}
