package io.jrxe.internal.cma;

import io.jrxe.cma.CmId;
import io.jrxe.internal.runtime.Signal;
import io.jrxe.verbs.QueuePair;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * An id's reference count. The owner holds one reference and queued work holds others. Closing marks the id, which
 * stops new work, and drops the owner's. Whoever drops the last tears the id down, with no handler lock held.
 */
public final class IdRefCount {
    private final CmIdPrivate id;
    private final CmaContext cma;
    private final AtomicInteger references = new AtomicInteger(1);
    private final Signal end;
    private volatile boolean tornDown;

    public IdRefCount(CmIdPrivate id, CmaContext cma) {
        this.id = id;
        this.cma = cma;
        this.end = new Signal(cma.scheduler);
    }

    /** Marks all before it waits for any, so that one slow callback keeps no other id alive. */
    public static void closeAll(Collection<CmIdPrivate> ids) {
        ids.forEach(id -> id.refCount.abandon());
        ids.forEach(id -> id.refCount.awaitTeardown());
    }

    public void close() {
        abandon();
        EventSink sink = id.events.sink;
        if (awaitTeardown() && sink != null) {
            sink.awaitReaders();
        }
    }

    /** Closes without waiting. */
    public void abandon() {
        if (cma.lock.get(this::mark)) {
            cma.callbacks.whenUnlocked(this::release);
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

    /** A use after free, which would crash C and pass unseen in Java, throws. */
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
        id.events.stop();
        id.withdraw();
        return true;
    }

    /** Returns false at once inside a callback, where a wait could be for the caller itself. */
    private boolean awaitTeardown() {
        if (cma.callbacks.isInside()) {
            return false;
        }
        id.events.awaitCallback();
        if (!tornDown) {
            cma.stack.aboutToBlock();
        }
        cma.references.await(timeoutNs -> end.await(() -> tornDown, timeoutNs));
        return true;
    }

    private void tearDown() {
        cma.references.enter();
        try {
            cma.tracer.reached(Tracer.Point.TEARING_DOWN, id);
            cma.lockdep.assertNoneHeld(LockClasses.LISTENER_HANDLER, "the teardown of an id");
            cma.lockdep.assertNoneHeld(LockClasses.ID_HANDLER, "the teardown of an id");
            // The queue pair goes first: the acknowledgements that it holds must leave before the DREQ.
            Optional.ofNullable(id.queuePair).ifPresent(QueuePair::close);
            List<CmIdPrivate> orphans = cma.lock.get(() -> {
                id.abandonSession();
                cma.ids.remove(id);
                return id.events.discard();
            });
            orphans.forEach(request -> request.refCount.abandon());
            EventSink sink = id.events.sink;
            if (sink != null) {
                sink.discard();
            }
        } finally {
            cma.references.exit();
            tornDown = true;
            end.signalAll();
        }
    }
}
