package io.jrxe.internal.spi;

import io.jrxe.internal.wire.UdpAddress;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/**
 * Sockets that hear what comes to a port of any address, unless a device has that address's own. They never send. Thread
 * safe.
 */
public interface WildcardSockets {
    /** False for IPv6 on a host that is built or booted without it. */
    default boolean hasIpVersionOf(InetAddress wildcard) {
        return true;
    }

    /** Takes a port on one IP version's wildcard until the result is run, or throws an {@link io.jrxe.verbs.RdmaException}. */
    Runnable bind(InetSocketAddress wildcard);

    /** Ends its thread, and waits for that. No lock may be held. */
    void close();

    interface Receiver {
        /** Called with no lock held. The address of {@code to} is the wildcard if the host does not tell the true one. */
        void receive(UdpAddress from, InetSocketAddress to, byte[] packet);
    }
}
