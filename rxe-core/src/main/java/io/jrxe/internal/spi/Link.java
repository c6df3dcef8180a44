package io.jrxe.internal.spi;

import io.jrxe.internal.host.NetdevState;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.DeviceOptions;
import java.io.IOException;
import java.net.InetAddress;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A lane's sockets, with their background thread and the ways to be woken for them. Calls come under the lane lock, unless
 * they say so.
 */
public interface Link extends PacketIo {
    /** From a link that cannot ask, or has no route. It limits nothing. */
    int UNKNOWN_MTU = Integer.MAX_VALUE;

    /** Joins the background thread, which does nothing for it until {@link #watch} or {@link #wakeBy} says so. Needs no lock. */
    void start(Reader reader);

    /**
     * Opens a link for a further lane of the same device, which is for {@link #connect} alone. Null if this kind has one lane. One
     * thread at a time, with no lock.
     */
    default @Nullable Link newLane() throws IOException {
        return null;
    }

    /** Says whom an arrival is to wake. Multicast groups always wake the background thread. */
    void watch(Watcher watcher);

    /** Has the background thread call {@link Reader#onAlarm} by then. It needs no lock, and cannot fail. */
    void wakeBy(long deadlineNs);

    /** Whether there are any event loops that it can wake. Needs no lock. */
    default boolean hasEventLoops() {
        return false;
    }

    /** Whether {@link #setEventLoop} takes this one. Needs no lock. */
    default boolean canWake(Executor eventLoop) {
        return false;
    }

    /** On that event loop: has it watch the socket, in place of an earlier one. Returns false if it does not. */
    default boolean setEventLoop(@Nullable Executor eventLoop) {
        return false;
    }

    default @Nullable Executor eventLoop() {
        return null;
    }

    /** The largest IP packet that the host's route carries now. It makes system calls, and needs no lock. */
    default int routeMtu(UdpAddress destination) {
        return UNKNOWN_MTU;
    }

    /** Whether the caller is the background thread. Needs no lock. */
    default boolean inBackground() {
        return false;
    }

    /** A way to block on the socket itself, if there is one. */
    @Nullable
    Sleeper sleeper();

    /** Waits, briefly and with no lock held, until the ports of the sockets that were closed are free. */
    default void awaitFreedPorts() {}

    /** Frees its ports at once. Harmless a second time. */
    void close();

    /** Waits, briefly and with no lock held, until the background thread has ended. */
    void awaitClosed();

    /** Who may be asleep when something arrives. */
    enum Watcher {
        /** The background thread, and the event loop if there is one. */
        BACKGROUND,
        EVENT_LOOP,
        /** A thread in {@link Sleeper#sleepUntil}. */
        SLEEPER,
        NOBODY
    }

    /** Called with no lock held, and on the background thread unless the name says otherwise. */
    interface Reader {
        void onReadable();

        void onAlarm();

        void onReadableOnLoop();

        /** On that loop, which is shutting down. */
        void onLoopEnded(Executor eventLoop);
    }

    /** Blocks one thread at a time on the socket. */
    interface Sleeper {
        /** Returns when something has arrived, on {@link #wake}, or when the time is up. No lock may be held. */
        void sleepUntil(long deadlineNs);

        void wake();
    }

    /** Opens links, or throws an {@link io.jrxe.verbs.RdmaException} that says why not. */
    interface Factory {
        Link open(InetAddress address, DeviceOptions options, NetdevState state);

        /** Opens one that does not have its own port yet. */
        default Link openWithoutPort(InetAddress address, DeviceOptions options, NetdevState state) {
            return open(address, options, state);
        }

        /** Null if links of this kind cannot take their address's port from beneath a wildcard. */
        default @Nullable WildcardSockets openWildcards(DeviceOptions options, WildcardSockets.Receiver receiver) {
            return null;
        }
    }
}
