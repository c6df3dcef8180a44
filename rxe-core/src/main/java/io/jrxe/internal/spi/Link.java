package io.jrxe.internal.spi;

import io.jrxe.internal.host.NetdevState;
import io.jrxe.internal.runtime.Scheduler;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.RdmaException;
import java.net.InetAddress;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** A device's socket with its background loop and wake-ups. Calls come under the engine lock, unless they say so. */
public interface Link extends PacketIo {
    /** From a link that cannot ask, or has no route. It limits nothing. */
    int UNKNOWN_MTU = Integer.MAX_VALUE;

    /** Names what the loop calls while there is something to receive. It comes before {@link #watch}. */
    void onReadable(Runnable reader);

    /** Says whom an arrival is to wake. The loop always looks at multicast groups. */
    void watch(Watcher watcher);

    /** Whether {@link #runOn} takes this loop. Needs no lock. */
    default boolean canRunOn(Executor eventLoop) {
        return false;
    }

    /** Has a user's event loop watch the socket too, in place of an earlier one, and call the reader. Needs no lock. */
    default void runOn(Executor eventLoop, Runnable reader) {
        throw new RdmaException(RdmaException.Reason.UNSUPPORTED, "only the native link can run on another event loop");
    }

    /** The loop of {@link #runOn}, once it watches and until it shuts down. Needs no lock. */
    default @Nullable Executor userLoop() {
        return null;
    }

    /** The largest IP packet that the host's route carries now. It makes system calls, and needs no lock. */
    default int routeMtu(UdpAddress destination) {
        return UNKNOWN_MTU;
    }

    /** Runs a task on the link's own loop. Needs no lock. */
    Scheduler.Timer schedule(long delayNs, Runnable task);

    /** Whether the caller is that loop. Needs no lock. */
    default boolean inOwnLoop() {
        return false;
    }

    /** A way to block on the socket itself, if there is one. */
    @Nullable
    Sleeper sleeper();

    /** Frees the port at once. Harmless a second time. */
    void close();

    /** Waits, briefly and with no lock held, until the loop has ended. */
    void awaitClosed();

    /** Who may be asleep when something arrives. */
    enum Watcher {
        /** The link's own loop, and the user's if there is one. */
        LOOP,
        USER_LOOP,
        /** A thread in {@link Sleeper#sleep}. */
        SLEEPER,
        NOBODY
    }

    /** Blocks one thread at a time on the socket. */
    interface Sleeper {
        /** Returns when something has arrived, on {@link #wake}, or when the time is up. No lock may be held. */
        void sleep(long timeoutNs);

        void wake();
    }

    /** Opens links, or throws an {@link io.jrxe.verbs.RdmaException} that says why not. */
    interface Factory {
        Link open(InetAddress address, DeviceOptions options, NetdevState state);
    }
}
