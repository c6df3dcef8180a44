package io.jrxe.internal.rsocket;

import io.jrxe.cma.ConnectionManager;
import io.jrxe.internal.cma.CmInternals;
import io.netty.util.concurrent.EventExecutor;
import java.util.concurrent.Executor;

/** Where rsockets get their connection manager, and the thread for the steps that may wait, such as opening a device. */
public interface RsocketStack {
    /** A stack that stays its user's to close. */
    static RsocketStack of(ConnectionManager manager) {
        // Its thread ends when it is idle, so the pool needs no close.
        Executor setup = CmInternals.MANAGER.of(manager).scheduler.newPool("channel", 1);
        return new RsocketStack() {
            @Override
            public Executor setup() {
                return setup;
            }

            @Override
            public ConnectionManager acquire() {
                return manager;
            }
        };
    }

    /** Runs tasks one at a time, in order. */
    Executor setup();

    /** On {@link #setup}. Each call, and each {@link #retain}, needs one {@link #release}. */
    ConnectionManager acquire();

    /** For a connection that a listener has brought. Never waits. */
    default void retain() {}

    /** A channel is on this loop. Never waits. */
    default void onLoop(EventExecutor loop) {}

    /** Never waits. */
    default void release() {}
}
