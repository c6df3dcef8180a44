package io.jrxe.ucma;

import static io.jrxe.ucma.EventFile.CMA;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectionManager;
import io.jrxe.internal.cma.LockClasses;
import io.jrxe.internal.lockdep.Lockdep;
import io.jrxe.internal.lockdep.TrackedLock;
import io.jrxe.internal.work.Readiness;
import io.jrxe.internal.work.Signal;
import java.nio.channels.SelectableChannel;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The contexts of one {@link EventFile} and their unread events, under the file's lock. A closed queue still takes
 * events and contexts, so that every one has a place until its id's teardown discards it.
 */
final class UcmaFile {
    private final ConnectionManager manager;
    private final TrackedLock lock;
    private final Signal changed;
    private final Set<UcmaContext> contexts = new LinkedHashSet<>();
    private final Map<CmEvent, UcmaContext> unread = new LinkedHashMap<>();
    private @Nullable Readiness readiness;
    private volatile boolean hasUnread;
    private volatile boolean closed;

    UcmaFile(ConnectionManager manager) {
        this.manager = manager;
        this.lock = Lockdep.of(manager.rxe().lockValidator()).newLock(LockClasses.EVENT_FILE);
        this.changed = new Signal(CMA.scheduler(manager));
    }

    boolean isClosed() {
        return closed;
    }

    void requireOpen() {
        if (closed) {
            throw new IllegalStateException("the event file is closed");
        }
    }

    void adopt(CmId id) {
        change(() -> {
            requireOpen();
            makeContext(id);
        });
    }

    void add(UcmaContext context, CmEvent event) {
        change(() -> {
            context.unread.add(event);
            unread.put(event, context);
        });
    }

    /** Lets a context go to another file. It keeps its unread events. */
    void release(UcmaContext context) {
        change(() -> {
            requireOpen();
            unlink(context);
        });
    }

    void receive(UcmaContext context) {
        change(() -> {
            contexts.add(context);
            context.unread.forEach(event -> unread.put(event, context));
        });
    }

    /** Forgets a context, and returns its unread events. */
    List<CmEvent> discard(UcmaContext context) {
        lock.lock();
        try {
            unlink(context);
            List<CmEvent> events = List.copyOf(context.unread);
            context.unread.clear();
            return events;
        } finally {
            publishAndUnlock();
        }
    }

    @Nullable
    CmEvent poll() {
        lock.lock();
        try {
            requireOpen();
            if (unread.isEmpty()) {
                return null;
            }
            UcmaContext context = unread.values().iterator().next();
            CmEvent event = context.unread.remove();
            unread.remove(event);
            context.read(event);
            if (event.type() == CmEvent.Type.CONNECT_REQUEST) {
                makeContext(event.id());
            }
            return event;
        } finally {
            publishAndUnlock();
        }
    }

    boolean awaitReadable(long timeoutNs) throws InterruptedException {
        return changed.await(() -> hasUnread || closed, timeoutNs);
    }

    SelectableChannel selectable() {
        lock.lock();
        try {
            requireOpen();
            if (readiness == null) {
                readiness = new Readiness();
            }
            return readiness.channel();
        } finally {
            publishAndUnlock();
        }
    }

    void close() {
        List<CmId> ids;
        lock.lock();
        try {
            closed = true;
            ids = contexts.stream().map(context -> context.id).toList();
            if (readiness != null) {
                readiness.close();
                readiness = null;
            }
        } finally {
            publishAndUnlock();
        }
        CMA.closeAll(ids);
    }

    private void makeContext(CmId id) {
        UcmaContext context = new UcmaContext(manager, id, this);
        if (CMA.adopt(id, context)) {
            contexts.add(context);
        }
    }

    private void unlink(UcmaContext context) {
        contexts.remove(context);
        context.unread.forEach(unread::remove);
    }

    private void change(Runnable action) {
        lock.lock();
        try {
            action.run();
        } finally {
            publishAndUnlock();
        }
    }

    private void publishAndUnlock() {
        try {
            hasUnread = !unread.isEmpty();
            if (readiness != null) {
                readiness.set(hasUnread);
            }
        } finally {
            lock.unlock();
        }
        if (hasUnread || closed) {
            changed.signalAll();
        }
    }
}
