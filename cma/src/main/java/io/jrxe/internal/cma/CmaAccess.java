package io.jrxe.internal.cma;

import io.jrxe.cma.CmHandler;
import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectionManager;
import io.jrxe.internal.work.Scheduler;
import java.lang.invoke.MethodHandles;
import java.net.InetSocketAddress;
import java.util.Collection;

/** What ucma and the tests need of cma beyond its API. */
public interface CmaAccess {
    static CmaAccess get() {
        try {
            return (CmaAccess) MethodHandles.privateLookupIn(ConnectionManager.class, MethodHandles.lookup())
                    .findStaticVarHandle(ConnectionManager.class, "ACCESS", CmaAccess.class)
                    .get();
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("ConnectionManager has lost its ACCESS field", e);
        }
    }

    /** Undoes {@link #onClose}. */
    interface Registration extends AutoCloseable {
        @Override
        void close();
    }

    Scheduler scheduler(ConnectionManager manager);

    Tracer tracer(ConnectionManager manager);

    ConnectionManager.Builder trace(ConnectionManager.Builder builder, Tracer tracer);

    /** Runs the action, with no lock held, when the manager has closed its ids. Throws if it is closed already. */
    Registration onClose(ConnectionManager manager, Runnable action);

    ConnectionManager manager(CmId id);

    CmHandler handler(CmId id);

    /** Reclassifies, binds and listens, and closes the id if any of that fails. */
    CmId listenOrClose(CmId id, InetSocketAddress address, int backlog);

    /** Gives an id its sink. A request leaves the backlog, and its events begin. Returns false if the id is closed. */
    boolean adopt(CmId id, EventSink sink);

    /**
     * Runs the action under the id's handler lock, and keeps the id from being torn down meanwhile.
     *
     * @throws IllegalStateException if the id is closed
     */
    void betweenEvents(CmId id, Runnable action);

    /** Closes the ids and waits for their callbacks, but not for the readers of their events. */
    void closeAll(Collection<CmId> ids);

    /** Closes an id without waiting for anything. */
    void abandon(CmId id);
}
