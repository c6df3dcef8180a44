package io.jrxe.internal.link;

import io.jrxe.internal.host.NetdevState;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.internal.work.Scheduler;
import io.jrxe.verbs.DeviceOptions;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A device's UDP socket and background loop. Calls come under the engine lock and never block, unless they say so. */
public interface Link {
    /** The largest batch that still arrives in one piece. */
    int MAX_BATCH_BYTES = 65_493;

    UdpAddress address();

    Features features();

    /** Where packets are staged for {@link #send}. */
    ByteBuffer sendBuffer();

    /** How many packets one send may carry. A failed send lowers it, if the batch was the reason. */
    int maxSegments();

    /** Sends packets of {@code segmentSize} bytes, the last maybe shorter. Returns false if the socket is full. */
    boolean send(int offset, int length, int segmentSize, AddressVector path) throws IOException;

    /** What {@link #receive} fills. */
    Datagram inbox();

    /** Returns false if nothing has arrived. */
    boolean receive() throws IOException;

    void join(InetAddress group) throws IOException;

    void leave(InetAddress group);

    /** Names what the loop calls while there is something to receive. It comes before {@link #watch}. */
    void onReadable(Runnable reader);

    /** Says whom an arrival is to wake. The loop always looks at multicast groups. */
    void watch(Watcher watcher);

    /** Runs a task on the loop. Needs no lock. */
    Scheduler.Timer schedule(long delayNs, Runnable task);

    /** A way to block on the socket itself, if there is one. */
    @Nullable
    Sleeper sleeper();

    /** Frees the port at once. Harmless a second time. */
    void close();

    /** Waits, briefly and with no lock held, until the loop has ended. */
    void awaitClosed();

    /** Who may be asleep when something arrives. */
    enum Watcher {
        LOOP,
        /** A thread in {@link Sleeper#sleep}. */
        SLEEPER,
        NOBODY
    }

    /**
     * What the host granted, and what a user could do about the rest.
     *
     * @param warnings the part of the advice that is unusual enough to be logged
     */
    record Features(boolean gso, boolean gro, int socketBuffer, List<String> advice, List<String> warnings) {
        public Features(boolean gso, boolean gro, int socketBuffer, List<String> advice) {
            this(gso, gro, socketBuffer, advice, List.of());
        }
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
