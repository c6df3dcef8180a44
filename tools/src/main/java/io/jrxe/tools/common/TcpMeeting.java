package io.jrxe.tools.common;

import io.jrxe.verbs.Device;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** The ping-pong and perftest programs' way to their peer: a TCP connection, and the device that goes with it. */
public record TcpMeeting(TcpChannel channel, Device device) {

    /**
     * What the user has said of the addresses.
     *
     * @param source the TCP connection's own address
     * @param ipv6Data the IP version of the device, or null for that of the TCP connection
     */
    public record Wishes(
            @Nullable InetAddress source, @Nullable Boolean ipv6Data) {
        public static final Wishes NONE = new Wishes(null, null);
    }

    /** As the peer's client or, with no server's name, as its server. */
    public static TcpMeeting hold(Host host, @Nullable String server, int port, Wishes wishes, Runnable onListening)
            throws InterruptedException {
        Failure.requireRange("-p", port, 1, DeviceFlags.MAX_PORT);
        InetAddress serverAddress = server == null ? null : host.resolve(server);
        InetAddress chosen = host.chosenAddress(
                wishes.ipv6Data == null ? serverAddress : wishes.ipv6Data ? Addresses.ANY_IPV6 : null);
        // A wrong --device must fail now, not when a peer has come.
        Device device = chosen == null ? null : host.open(chosen);
        if (chosen == null && server == null) {
            host.warnOfTakenPorts();
        }
        TcpChannel channel = host.own(
                serverAddress == null
                        ? TcpChannel.accept(listenAddress(wishes.source, chosen, port), onListening)
                        : TcpChannel.connect(new InetSocketAddress(serverAddress, port), wishes.source));
        if (device == null) {
            InetAddress local = dataAddress(channel.localAddress(), wishes.ipv6Data);
            boolean sameHost = channel.localAddress().equals(channel.remoteAddress())
                    || (wishes.source == null && local.isLoopbackAddress());
            device = server == null
                    ? openForServer(host, local)
                    : sameHost ? openBesideServer(host, local, channel) : host.open(local);
        }
        return new TcpMeeting(channel, device);
    }

    /** The set-up may come over another network than the data, unless the device is one that only this host reaches. */
    private static InetSocketAddress listenAddress(
            @Nullable InetAddress source, @Nullable InetAddress chosen, int port) {
        return new InetSocketAddress(
                source == null && chosen != null && chosen.isLoopbackAddress() ? chosen : source, port);
    }

    /** Another address of the same interface. IPv4 is only a default, so it may be missing. */
    private static InetAddress dataAddress(InetAddress local, @Nullable Boolean ipv6) {
        if (ipv6 == null || ipv6 == local instanceof Inet6Address) {
            return local;
        }
        InetAddress other = Addresses.ofOtherFamily(local);
        if (other == null && ipv6) {
            throw new Failure("--ipv6: the interface of " + Addresses.text(local) + " has no IPv6 address");
        }
        return other == null ? local : other;
    }

    /** A stock client under {@code jrxe run} may have taken this loopback address, and reaches no port but 4791. */
    private static Device openForServer(Host host, InetAddress local) {
        boolean moves = isLoopback4(local) && !host.choseUdpPort() && !Host.canBind(local, QpAddress.ROCE_PORT);
        Device device = moves ? host.openOnLoopback(any -> true) : null;
        return device != null ? device : host.open(local);
    }

    private static boolean isLoopback4(InetAddress address) {
        return address.isLoopbackAddress() && address instanceof Inet4Address;
    }

    /** A client on its server's machine must leave the server's address and port to the server. */
    private static Device openBesideServer(Host host, InetAddress local, TcpChannel channel) {
        Device device = isLoopback4(local)
                ? host.openOnLoopback(
                        other -> !other.equals(Addresses.loopback(1)) && !other.equals(channel.remoteAddress()))
                : null;
        if (device != null) {
            return device;
        }
        return host.choseUdpPort() ? host.rxe().openDevice(local) : host.openOnFreePort(local);
    }
}
