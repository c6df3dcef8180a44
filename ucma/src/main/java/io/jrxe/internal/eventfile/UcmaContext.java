package io.jrxe.internal.eventfile;

import static io.jrxe.internal.runtime.Logging.LOG;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmHandler;
import io.jrxe.cma.CmId;
import io.jrxe.internal.cma.CmIdPrivate;
import io.jrxe.internal.cma.CmInternals;
import io.jrxe.internal.cma.EventSink;
import io.jrxe.internal.cma.Tracer;
import io.jrxe.internal.runtime.Signal;
import java.lang.System.Logger.Level;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;

/** Joins one id to its file (Linux: {@code ucma_context}). */
public final class UcmaContext implements CmHandler, EventSink {

    private static final long ACKNOWLEDGEMENT_SECONDS = 5;

    public final CmIdPrivate id;
    /** Guarded by the lock of {@link #file}. */
    final Queue<CmEvent> unread = new ArrayDeque<>(2);

    private final Map<CmEvent, Thread> readers = new ConcurrentHashMap<>(2);
    private final Signal acknowledged;
    /** It chooses which lock to take, so it changes under the id's handler lock and not under a file's. */
    private volatile UcmaFile file;

    UcmaContext(CmIdPrivate id, UcmaFile file) {
        this.id = id;
        this.file = file;
        this.acknowledged = new Signal(id.cma.scheduler);
    }

    public static UcmaContext of(CmId id) {
        if (CmInternals.ID.of(id).events.sink instanceof UcmaContext context) {
            return context;
        }
        throw new IllegalArgumentException(id + " belongs to no event file");
    }

    @Override
    public boolean onEvent(CmEvent event) {
        UcmaFile chosen = file;
        id.cma.tracer.reached(Tracer.Point.FILE_CHOSEN, id);
        chosen.lock();
        try {
            chosen.add(this, event);
        } finally {
            chosen.unlock();
        }
        return true;
    }

    /** Takes one file's lock after the other, never both. The caller holds the handler lock. */
    public void moveTo(UcmaFile target) {
        if (!target.equals(file)) {
            file.release(this);
            file = target;
            target.receive(this);
        }
    }

    void read(CmEvent event) {
        readers.put(event, Thread.currentThread());
    }

    public void acknowledge(CmEvent event) {
        readers.remove(event);
        acknowledged.signalAll();
    }

    @Override
    public void discard() {
        for (CmEvent event : file.discard(this)) {
            if (event.type() == CmEvent.Type.CONNECT_REQUEST) {
                CmInternals.ID.of(event.id()).refCount.abandon();
            }
        }
    }

    @Override
    public void awaitReaders() {
        Thread self = Thread.currentThread();
        Map<CmEvent, Thread> awaited = new HashMap<>(readers);
        awaited.values().removeIf(self::equals);
        try {
            if (!acknowledged.await(
                    () -> awaited.keySet().stream().noneMatch(readers::containsKey),
                    SECONDS.toNanos(ACKNOWLEDGEMENT_SECONDS))) {
                awaited.keySet().retainAll(readers.keySet());
                LOG.log(Level.WARNING, "Gave up waiting for the acknowledgement of " + awaited);
                readers.keySet().removeAll(awaited.keySet());
            }
        } catch (InterruptedException e) {
            self.interrupt();
        }
    }
}
