package io.jrxe.cma;

import io.jrxe.internal.Bridge;
import io.jrxe.internal.cma.EventSink;
import io.jrxe.internal.cma.LockClasses;
import io.jrxe.internal.cma.Tracer;
import io.jrxe.internal.work.Signal;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * How an id ends. The owner holds one reference and queued work holds others. Closing marks the id, which stops new
 * work, and drops the owner's. Whoever drops the last tears the id down, with no handler lock held.
 */
final class Lifetime {
    private final Id id;
    private final Hub hub;
    private final AtomicInteger references = new AtomicInteger(1);
    private final Signal end;
    private volatile boolean tornDown;

    Lifetime(Id id, Hub hub) {
        this.id = id;
        this.hub = hub;
        this.end = new Signal(hub.scheduler);
    }

    /** Marks all before it waits for any, so that one slow callback keeps no other id alive. */
    static void closeAll(Collection<Id> ids) {
        ids.forEach(id -> id.lifetime.abandon());
        ids.forEach(id -> id.lifetime.awaitTeardown());
    }

    void close() {
        abandon();
        if (awaitTeardown() && id.mailbox.handler instanceof EventSink sink) {
            sink.awaitReaders();
        }
    }

    /** Closes without waiting. */
    void abandon() {
        if (hub.get(this::mark)) {
            hub.callbacks.whenUnlocked(this::release);
        }
    }

    void acquire() {
        requireLive();
        references.incrementAndGet();
    }

    void release() {
        int left = references.decrementAndGet();
        if (left < 0) {
            throw new IllegalStateException("a reference to " + id + " was released twice");
        } else if (left == 0) {
            tearDown();
        }
    }

    /** Java would carry on where C crashes, so the use of a released id is made to show. */
    void requireLive() {
        if (references.get() <= 0) {
            throw new IllegalStateException(id + " was used after its last reference was released");
        }
    }

    private boolean mark() {
        if (id.isClosed()) {
            return false;
        }
        id.state = CmId.State.CLOSED;
        id.mailbox.stop();
        id.withdraw();
        return true;
    }

    /** Returns false at once inside a callback, where a wait could be for the caller itself. */
    private boolean awaitTeardown() {
        if (hub.callbacks.isInside()) {
            return false;
        }
        id.mailbox.awaitCallback();
        if (!tornDown) {
            Bridge.get().aboutToBlock(hub.rxe);
        }
        hub.references.await(timeoutNs -> end.await(() -> tornDown, timeoutNs));
        return true;
    }

    private void tearDown() {
        hub.references.enter();
        try {
            hub.tracer.reached(Tracer.Point.TEARING_DOWN, id.api);
            hub.lockdep.assertNoneHeld(LockClasses.LISTENER_HANDLER, "the teardown of an id");
            hub.lockdep.assertNoneHeld(LockClasses.ID_HANDLER, "the teardown of an id");
            // The queue pair goes first: the acknowledgements that it holds must leave before the DREQ.
            id.closeQueuePair();
            List<Id> orphans = hub.get(() -> {
                id.hangUp();
                hub.ids.remove(id);
                return id.mailbox.discard();
            });
            orphans.forEach(request -> request.lifetime.abandon());
            if (id.mailbox.handler instanceof EventSink sink) {
                sink.discard();
            }
        } finally {
            hub.references.exit();
            tornDown = true;
            end.signalAll();
        }
    }
}
