package io.jrxe.ucma;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectionManager;
import io.jrxe.cma.PortSpace;
import io.jrxe.internal.cma.CmInternals;
import io.jrxe.internal.cma.CmaContext;
import io.jrxe.internal.cma.IdRefCount;
import io.jrxe.internal.eventfile.UcmaContext;
import io.jrxe.internal.eventfile.UcmaFile;
import io.jrxe.internal.eventfile.UcmaInternals;
import io.jrxe.internal.runtime.Nanos;
import io.jrxe.verbs.RdmaException;
import java.net.InetSocketAddress;
import java.nio.channels.SelectableChannel;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Ids whose events are read from one queue instead of called back ({@code rdma_event_channel}; in the kernel, a {@code
 * ucma_file}). Thread safe.
 *
 * <p>The ids are ordinary {@link CmId}s. That of a request joins the file from which the request is read. Closing an id
 * discards its unread events, and closing a listener refuses its unread requests. On a closed file, every method but
 * {@link #acknowledge} and {@link #close} throws {@link IllegalStateException}.
 */
public final class EventFile implements AutoCloseable {
    static {
        UcmaInternals.FILE.define(events -> events.file);
    }

    private final ConnectionManager manager;
    private final CmaContext cma;
    private final UcmaFile file;
    private final Runnable registration;

    private EventFile(ConnectionManager manager) {
        this.manager = manager;
        this.cma = CmInternals.MANAGER.of(manager);
        this.file = new UcmaFile(cma);
        this.registration = cma.onClose(file::close);
    }

    /**
     * Opens a file, which closes with its manager ({@code rdma_create_event_channel}).
     *
     * @throws IllegalStateException if the manager is closed
     */
    public static EventFile open(ConnectionManager manager) {
        return new EventFile(manager);
    }

    /**
     * Makes an id whose events come to this file ({@code rdma_create_id}).
     *
     * @throws RdmaException as {@link ConnectionManager#createId} does
     */
    public CmId createId(PortSpace portSpace) {
        CmId id = manager.createId(portSpace, event -> false);
        try {
            file.adopt(id);
            return id;
        } catch (IllegalStateException e) {
            id.close();
            throw e;
        }
    }

    /**
     * Makes a listener whose requests come to this file. The backlog counts those that are unread.
     *
     * @throws RdmaException as {@link ConnectionManager#listen} does
     */
    public CmId listen(PortSpace portSpace, InetSocketAddress address, int backlog) {
        CmId id = createId(portSpace);
        UcmaContext.of(id).id.listenOrClose(address, backlog);
        return id;
    }

    /** Reads the oldest event, or returns null at once if there is none. */
    public @Nullable CmEvent poll() {
        return file.poll();
    }

    /**
     * Reads the oldest event, or returns null if none comes in time ({@code rdma_get_cm_event}).
     *
     * @throws IllegalStateException if the file is closed, also during the wait
     */
    public @Nullable CmEvent await(Duration timeout) throws InterruptedException {
        long deadlineNs = cma.scheduler.nanoTime() + Nanos.of(timeout);
        CmEvent event = file.poll();
        while (event == null) {
            cma.stack.aboutToBlock();
            if (!file.awaitReadable(deadlineNs - cma.scheduler.nanoTime())) {
                return null;
            }
            event = file.poll();
        }
        return event;
    }

    /**
     * Says that the reader has finished with an event ({@code rdma_ack_cm_event}). Call it for every event; a second
     * time is harmless.
     *
     * <p>{@link CmId#close} and {@link #migrate} wait up to five seconds for an id's events that <em>other</em> threads
     * have read and not acknowledged. A request counts as its listener's event.
     */
    public void acknowledge(CmEvent event) {
        UcmaContext.of(event.type() == CmEvent.Type.CONNECT_REQUEST ? event.listener() : event.id())
                .acknowledge(event);
    }

    /**
     * Moves an id here from another file, with its unread events in order ({@code rdma_migrate_id}).
     *
     * @throws IllegalArgumentException if the id is another manager's, or belongs to no file
     * @throws IllegalStateException if the id or either file is closed
     */
    public void migrate(CmId id) {
        if (CmInternals.ID.of(id).cma != cma) {
            throw new IllegalArgumentException(id + " belongs to another connection manager");
        }
        UcmaContext context = UcmaContext.of(id);
        file.requireOpen();
        context.id.events.betweenEvents(() -> context.moveTo(file));
        if (file.isClosed()) {
            IdRefCount.closeAll(List.of(context.id));
            file.requireOpen();
        }
        context.awaitReaders();
    }

    /**
     * A non-blocking channel that is readable while events wait, for a {@link java.nio.channels.Selector}. Do not read
     * it; call {@link #poll}. It closes with the file.
     */
    public SelectableChannel selectable() {
        return file.selectable();
    }

    /**
     * Closes the file's ids and wakes its waiters, without waiting for acknowledgements ({@code
     * rdma_destroy_event_channel}). Harmless a second time.
     */
    @Override
    public void close() {
        registration.run();
        file.close();
    }
}
