package io.jrxe.cma;

import io.jrxe.internal.cma.CmaAccess;
import io.jrxe.internal.cma.EventSink;
import io.jrxe.internal.cma.Tracer;
import io.jrxe.internal.work.Scheduler;
import java.net.InetSocketAddress;
import java.util.Collection;

/** Opens this package to ucma. */
final class Internals implements CmaAccess {
    @Override
    public Scheduler scheduler(ConnectionManager manager) {
        return manager.cma.scheduler;
    }

    @Override
    public Tracer tracer(ConnectionManager manager) {
        return manager.cma.tracer;
    }

    @Override
    public ConnectionManager.Builder trace(ConnectionManager.Builder builder, Tracer tracer) {
        builder.tracer = tracer;
        return builder;
    }

    @Override
    public Registration onClose(ConnectionManager manager, Runnable action) {
        return manager.cma.onClose(action);
    }

    @Override
    public ConnectionManager manager(CmId id) {
        return id.inner.cma.manager;
    }

    @Override
    public CmHandler handler(CmId id) {
        return id.inner.events.handler;
    }

    @Override
    public CmId listenOrClose(CmId id, InetSocketAddress address, int backlog) {
        return id.inner.listenOrClose(address, backlog);
    }

    @Override
    public boolean adopt(CmId id, EventSink sink) {
        return id.inner.cma.get(() -> {
            id.inner.events.handler = sink;
            id.inner.events.open();
            return !id.inner.isClosed();
        });
    }

    @Override
    public void betweenEvents(CmId id, Runnable action) {
        id.inner.events.betweenEvents(action);
    }

    @Override
    public void closeAll(Collection<CmId> ids) {
        IdRefCount.closeAll(ids.stream().map(id -> id.inner).toList());
    }

    @Override
    public void abandon(CmId id) {
        id.inner.refCount.abandon();
    }
}
