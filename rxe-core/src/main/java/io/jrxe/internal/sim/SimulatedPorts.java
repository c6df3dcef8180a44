package io.jrxe.internal.sim;

import io.jrxe.internal.wire.Addresses;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.internal.wire.WirePacket;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Who has which UDP port, by Linux's rules. Hosts that share an address stand for processes on one machine. */
final class SimulatedPorts {
    private static final int FIRST_EPHEMERAL = 32768;
    private static final int LAST_EPHEMERAL = 60999;

    /** A socket, as the wire sees it. */
    interface Socket {
        void arrive(WirePacket packet);

        default void refuse() {}
    }

    private record Wildcard(SimulatedHost host, InetSocketAddress address, Socket socket) {
        boolean covers(UdpAddress local) {
            return local.port() == address.getPort()
                    && Addresses.wildcardOf(local.address()).equals(address.getAddress())
                    && host.isLocal(local.address());
        }
    }

    private final Map<UdpAddress, Socket> unconnected = new HashMap<>();
    private final Map<UdpAddress, Map<UdpAddress, Socket>> connected = new HashMap<>();
    private final List<Wildcard> wildcards = new ArrayList<>();
    private int lastEphemeral = LAST_EPHEMERAL;

    /** They are given in turn, so that a new socket seldom has an old one's. */
    int freePort(InetAddress address) {
        for (int tries = FIRST_EPHEMERAL; tries <= LAST_EPHEMERAL; tries++) {
            lastEphemeral = lastEphemeral == LAST_EPHEMERAL ? FIRST_EPHEMERAL : lastEphemeral + 1;
            if (isFree(new UdpAddress(address, lastEphemeral))) {
                return lastEphemeral;
            }
        }
        throw new RdmaException(Reason.ADDRESS_NOT_AVAILABLE, "no UDP port is free on " + address.getHostAddress());
    }

    boolean isFree(UdpAddress local) {
        return !unconnected.containsKey(local) && !connected.containsKey(local) && wildcardOver(local) == null;
    }

    /** Returns what frees the port. */
    Runnable bind(SimulatedHost host, UdpAddress local, Socket socket) {
        Wildcard over = wildcardOver(local);
        if (unconnected.containsKey(local) || (over != null && !over.host.equals(host))) {
            throw inUse(local.socketAddress());
        }
        unconnected.put(local, socket);
        return () -> unconnected.remove(local, socket);
    }

    Runnable bindWildcard(SimulatedHost host, InetSocketAddress address, Socket socket) {
        Wildcard wildcard = new Wildcard(host, address, socket);
        for (InetAddress own : host.allAddresses()) {
            UdpAddress local = new UdpAddress(own, address.getPort());
            boolean taken = unconnected.containsKey(local) && address.getPort() != PacketLayout.ROCE_PORT;
            if (wildcard.covers(local) && (taken || wildcardOver(local) != null)) {
                throw inUse(address);
            }
        }
        wildcards.add(wildcard);
        return () -> wildcards.remove(wildcard);
    }

    void unbindWildcards(SimulatedHost host) {
        wildcards.removeIf(wildcard -> wildcard.host.equals(host));
    }

    Runnable connect(UdpAddress local, UdpAddress peer, Socket socket) {
        connected.computeIfAbsent(local, unused -> new HashMap<>()).put(peer, socket);
        return () -> connected.computeIfPresent(local, (unused, peers) -> {
            peers.remove(peer, socket);
            return peers.isEmpty() ? null : peers;
        });
    }

    /** The socket that gets a packet: the connected one before the address's, and that before a wildcard. */
    @Nullable
    Socket find(UdpAddress local, UdpAddress source) {
        Socket found = connected.getOrDefault(local, Map.of()).getOrDefault(source, unconnected.get(local));
        Wildcard over = found == null ? wildcardOver(local) : null;
        return over == null ? found : over.socket;
    }

    int count() {
        return unconnected.size()
                + wildcards.size()
                + connected.values().stream().mapToInt(Map::size).sum();
    }

    private @Nullable Wildcard wildcardOver(UdpAddress local) {
        return wildcards.stream()
                .filter(wildcard -> wildcard.covers(local))
                .findFirst()
                .orElse(null);
    }

    private static RdmaException inUse(InetSocketAddress address) {
        return new RdmaException(
                Reason.IN_USE,
                "UDP port " + address.getPort() + " on " + address.getAddress().getHostAddress() + " is in use");
    }
}
