package io.jrxe.uverbs.abi;

import io.jrxe.verbs.AddressHandle;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;

/** One device's addresses, and its peers', as GIDs, address vectors and socket addresses. Used on the server's thread. */
public final class Addressing {
    /** Two entries hold the device's address. Programs default to the first, and scripts for rxe name the second. */
    public static final int GIDS = 2;
    /** As on Linux, the table ends with room to spare. */
    public static final int GID_TABLE = GIDS + 1;

    public static final int ROCE_PORT = 4791;

    private static final int AF_INET = 2, AF_INET6 = 10;
    private static final int GID_BYTES = 16;

    private final InetSocketAddress own;
    private final Map<RemoteQp, Integer> udpPorts = new HashMap<>();

    private record RemoteQp(InetAddress address, int number) {}

    public Addressing(InetSocketAddress own) {
        this.own = own;
    }

    public InetAddress address() {
        return own.getAddress();
    }

    /** In network order. It is marked as locally administered, and differs between a host's addresses. */
    public byte[] guid() {
        ByteBuffer gid = ByteBuffer.wrap(gidOf(address()));
        return ByteBuffer.allocate(Long.BYTES)
                .putLong(gid.getLong(0) ^ gid.getLong(Long.BYTES))
                .put(0, (byte) 2)
                .array();
    }

    public static byte[] gidOf(InetAddress address) {
        byte[] bytes = address.getAddress();
        return ByteBuffer.allocate(GID_BYTES)
                .putShort(10, (short) -1)
                .put(GID_BYTES - bytes.length, bytes)
                .array();
    }

    /** A link-local one is on the device's link. */
    public InetAddress addressOf(byte[] bytes) {
        try {
            InetAddress address = InetAddress.getByAddress(bytes);
            return address instanceof Inet6Address
                            && address.isLinkLocalAddress()
                            && address() instanceof Inet6Address ours
                            && ours.isLinkLocalAddress()
                    ? Inet6Address.getByAddress(null, bytes, ours.getScopeId())
                    : address;
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException(e);
        }
    }

    /** A device on another port than the usual can still reach itself. */
    public int udpPortOf(InetAddress peer) {
        return peer.equals(address()) ? own.getPort() : ROCE_PORT;
    }

    /**
     * A jrxe may connect from any UDP port, and an address vector has no room for that. So it is kept by the peer's queue
     * pair, until the result is run.
     */
    public Runnable noteUdpPort(InetAddress peer, int qpNumber, int udpPort) {
        RemoteQp key = new RemoteQp(peer, qpNumber);
        udpPorts.put(key, udpPort);
        return () -> udpPorts.remove(key, udpPort);
    }

    /** From an {@code ib_uverbs_ah_attr} or an {@code ib_uverbs_qp_dest}. The number of the peer's queue pair may be 0. */
    public AddressHandle readPath(Struct vector, int qpNumber) {
        Struct route = routeOf(vector);
        Errno.EINVAL.unless(
                vector.isSet("is_global"), "RoCE needs a GID: set is_global, or give the program a GID index");
        vector.getInt("port_num", 1, 1);
        route.getInt("sgid_index", 0, GIDS - 1);
        InetAddress peer = addressOf(route.getBytes("dgid"));
        if (peer.isAnyLocalAddress() || peer.getClass() != address().getClass()) {
            throw Errno.ENETUNREACH.because(address().getHostAddress() + " cannot reach " + peer.getHostAddress());
        }
        AddressHandle path = AddressHandle.of(new InetSocketAddress(
                        peer, udpPorts.getOrDefault(new RemoteQp(peer, qpNumber), udpPortOf(peer))))
                .withTrafficClass(route.getInt("traffic_class"));
        // Linux gives a unicast path the hop limit of its route, and many programs ask for 1.
        return peer.isMulticastAddress() && route.isSet("hop_limit")
                ? path.withHopLimit(route.getInt("hop_limit"))
                : path;
    }

    public static void writePath(AddressHandle path, Struct vector) {
        routeOf(vector.set("is_global", true).set("port_num", 1))
                .set("dgid", gidOf(path.address().getAddress()))
                .set("hop_limit", path.hopLimit())
                .set("traffic_class", path.trafficClass());
    }

    /** From a {@code sockaddr_in6}, which may hold a {@code sockaddr_in}. */
    public InetSocketAddress readSocketAddress(Struct socket) {
        byte[] bytes = switch (socket.getInt("sin6_family")) {
            case AF_INET -> socket.as(Layout.SOCKADDR_IN).getBytes("sin_addr");
            case AF_INET6 -> socket.getBytes("sin6_addr");
            default -> throw Errno.EINVAL.because("an address is neither AF_INET nor AF_INET6");
        };
        return new InetSocketAddress(
                addressOf(bytes), ByteBuffer.wrap(socket.getBytes("sin6_port")).getChar());
    }

    public static void writeSocketAddress(InetSocketAddress address, Struct socket) {
        socket.set(
                "sin6_port",
                ByteBuffer.allocate(Character.BYTES)
                        .putChar((char) address.getPort())
                        .array());
        if (address.getAddress() instanceof Inet6Address ipv6) {
            socket.set("sin6_family", AF_INET6)
                    .set("sin6_addr", ipv6.getAddress())
                    .set("sin6_scope_id", ipv6.isLinkLocalAddress() ? ipv6.getScopeId() : 0);
        } else {
            socket.as(Layout.SOCKADDR_IN)
                    .set("sin_family", AF_INET)
                    .set("sin_addr", address.getAddress().getAddress());
        }
    }

    private static Struct routeOf(Struct vector) {
        return vector.has("grh") ? vector.nested("grh") : vector;
    }
}
