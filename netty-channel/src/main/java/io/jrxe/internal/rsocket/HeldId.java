package io.jrxe.internal.rsocket;

import io.jrxe.cma.CmHandler;
import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectionManager;
import io.jrxe.cma.PortSpace;
import io.jrxe.internal.cma.CmIdPrivate;
import io.jrxe.internal.cma.CmInternals;
import io.jrxe.internal.runtime.Cleanup;
import java.io.IOException;
import java.net.SocketException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** An id, and the hold that it has on its stack. Thread safe. */
final class HeldId {
    final CmId id;

    private final RsocketStack stack;
    private final CmIdPrivate inner;
    private final Runnable unwatch;
    private final AtomicBoolean closed = new AtomicBoolean();

    private HeldId(RsocketStack stack, CmId id, Consumer<IOException> onLost) {
        this.stack = stack;
        this.id = id;
        inner = CmInternals.ID.of(id);
        unwatch = inner.cma.onClose(() -> onLost.accept(new SocketException("The connection manager was closed")));
    }

    /** On the setup thread. The manager tells its ids nothing when it closes, so {@code onLost} stands in. */
    static HeldId create(RsocketStack stack, CmHandler handler, Consumer<IOException> onLost) {
        ConnectionManager manager = stack.acquire();
        try (Cleanup cleanup = new Cleanup()) {
            cleanup.add(stack::release);
            HeldId held = new HeldId(stack, manager.createId(PortSpace.TCP, handler), onLost);
            cleanup.dismiss();
            return held;
        }
    }

    /** Takes over the id of a request. */
    static HeldId adopt(RsocketStack stack, CmId id, Consumer<IOException> onLost) {
        HeldId held = new HeldId(stack, id, onLost);
        stack.retain();
        return held;
    }

    /** Never waits. The port is free on return. */
    void close() {
        if (!closed.getAndSet(true)) {
            Cleanup.runAll(inner.refCount::abandon, unwatch, stack::release);
        }
    }
}
