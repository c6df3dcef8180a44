package io.jrxe.internal.eventfile;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.internal.cma.CmInternals;
import io.jrxe.internal.cma.CmaContext;
import io.jrxe.internal.cma.IdRefCount;
import io.jrxe.internal.cma.LockClasses;
import io.jrxe.internal.lockdep.TrackedLock;
import io.jrxe.internal.runtime.Readiness;
import io.jrxe.internal.runtime.Signal;
import java.nio.channels.SelectableChannel;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The contexts of one {@code EventFile} and their unread events, under the file's lock. A closed file still takes
 * events and contexts, so that every one has a place until its id's teardown discards it.
 */
public final class UcmaFile {

    private final TrackedLock lock;
    private final Signal changed;
    private final Set<UcmaContext> contexts = new LinkedHashSet<>();
    private final Map<CmEvent, UcmaContext> unread = new LinkedHashMap<>();
    private @Nullable Readiness readiness;
    private @Nullable EventReader reader;
    private volatile boolean hasUnread;
    private volatile boolean closed;

    public UcmaFile(CmaContext cma) {
        lock = cma.lockdep.newLock(LockClasses.EVENT_FILE);
        changed = new Signal(cma.scheduler);
    }

    public boolean isClosed() {
        return closed;
    }

    public void requireOpen() {
        if (closed) {
            throw new IllegalStateException("the event file is closed");
        }
    }

    public void adopt(CmId id) {
        change(() -> {
            requireOpen();
            makeContext(id);
        });
    }

    /** Under the file's lock. */
    void add(UcmaContext context, CmEvent event) {
        if (wants(event)) {
            context.unread.add(event);
            unread.put(event, context);
        }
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
        return get(() -> {
            unlink(context);
            List<CmEvent> events = List.copyOf(context.unread);
            context.unread.clear();
            return events;
        });
    }

    public @Nullable CmEvent poll() {
        return this.<@Nullable CmEvent>get(() -> {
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
        });
    }

    public boolean awaitReadable(long timeoutNs) throws InterruptedException {
        return changed.await(() -> hasUnread || closed, timeoutNs);
    }

    public SelectableChannel selectable() {
        return get(() -> {
            requireOpen();
            if (readiness == null) {
                readiness = new Readiness();
            }
            return readiness.channel();
        });
    }

    public void setReader(EventReader newReader) {
        change(() -> reader = newReader);
    }

    /** Discards those of an id's unread events that the reader no longer wants. */
    public void review(CmId id) {
        change(() -> UcmaContext.of(id).unread.removeIf(event -> !wants(event) && unread.remove(event) != null));
    }

    public void close() {
        IdRefCount.closeAll(get(() -> {
            closed = true;
            if (readiness != null) {
                readiness.close();
                readiness = null;
            }
            return contexts.stream().map(context -> context.id).toList();
        }));
    }

    private boolean wants(CmEvent event) {
        return reader == null || reader.wants(event);
    }

    private void makeContext(CmId id) {
        UcmaContext context = new UcmaContext(CmInternals.ID.of(id), this);
        id.setHandler(context);
        if (context.id.events.adopt(context)) {
            contexts.add(context);
        }
    }

    private void unlink(UcmaContext context) {
        contexts.remove(context);
        context.unread.forEach(unread::remove);
    }

    private void change(Runnable action) {
        get(() -> {
            action.run();
            return this;
        });
    }

    private <T extends @Nullable Object> T get(Supplier<T> action) {
        lock();
        try {
            return action.get();
        } finally {
            unlock();
        }
    }

    void lock() {
        lock.lock();
    }

    /** Also tells readers and selectors what has changed. */
    void unlock() {
        try {
            hasUnread = !unread.isEmpty();
            if (reader != null) {
                reader.setReadable(hasUnread);
            }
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
