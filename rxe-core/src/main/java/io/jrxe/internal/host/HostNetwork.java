package io.jrxe.internal.host;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The host's interfaces and routes. Any call may make system calls; none sends a packet out. One that cannot get an answer
 * throws an {@link io.jrxe.verbs.RdmaException}. Thread safe.
 */
public interface HostNetwork {
    /** The local address that the routes choose for this destination, or null if there is no route. */
    @Nullable
    InetAddress sourceFor(InetAddress destination);

    /** The addresses of the interfaces that are up. */
    List<InetAddress> addresses();

    /** Whether a socket can be bound to the address, which is true of more than {@link #addresses}: 127.0.0.2, say. */
    boolean isLocal(InetAddress address);

    /** Whether the routes lead from a local address to the destination. A rule may choose them by the source. */
    default boolean hasRoute(InetAddress source, InetAddress destination) {
        return sourceFor(destination) != null;
    }

    /** Whether no socket has this UDP port of the address, or for a wildcard of any. */
    default boolean isFree(InetSocketAddress udp) {
        return true;
    }

    NetdevState netdevOf(InetAddress local);

    /** How often interfaces must be read in order to notice a change, or 0 if changes are announced. */
    default long pollIntervalNs() {
        return 0;
    }
}
