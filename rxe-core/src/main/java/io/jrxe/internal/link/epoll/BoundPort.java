package io.jrxe.internal.link.epoll;

import io.jrxe.internal.link.SocketLink;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.wire.Addresses;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.verbs.DeviceOptions;
import io.netty.channel.epoll.LinuxSocket;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.channel.unix.FileDescriptor;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.BindException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A socket on a port, and what keeps other processes off that port.
 *
 * <p>A listener shares its port with its own flows, and with those of a process that is draining. That takes {@code
 * SO_REUSEPORT}, which admits only the same user, but with which a bind no longer finds the port in use. So a claim says so: an
 * abstract Unix socket that is named after the address, and dies with its process.
 */
record BoundPort(LinuxSocket socket, @Nullable FileDescriptor claim) {
    /**
     * Takes a port for packets from anyone, or throws an {@link io.jrxe.verbs.RdmaException} that says why not.
     *
     * @param ownWildcards the wildcard addresses that this stack has bound, which leave their addresses to its devices
     */
    static BoundPort take(
            InetSocketAddress at, DeviceOptions options, int interfaceIndex, Set<InetSocketAddress> ownWildcards) {
        boolean beneathOwn =
                ownWildcards.contains(new InetSocketAddress(Addresses.wildcardOf(at.getAddress()), at.getPort()));
        boolean isWildcard = at.getAddress().isAnyLocalAddress();
        // The wildcard's claim covers its addresses. One more would be a name that another user could take first.
        boolean isClaimed = beneathOwn && !isWildcard && at.getPort() != options.udpPort();
        try (Cleanup cleanup = new Cleanup()) {
            FileDescriptor claim = at.getPort() == 0 || isClaimed ? null : claim(at, cleanup);
            boolean reuse;
            if (at.getPort() == options.udpPort()) {
                // A wildcard serves the addresses that nobody else has, and leaves the spare ones of loopback to
                // devices.
                reuse = at.getPort() == PacketLayout.ROCE_PORT
                        && (isWildcard || beneathOwn || isSpareLoopback(at.getAddress()));
            } else if (isClaimed || LinuxSockets.isFree(at) || !UdpTable.hasUnconnected(at)) {
                reuse = true;
            } else {
                throw SocketLink.cannotBind(at, true, new BindException("Address already in use"));
            }
            BoundPort port =
                    new BoundPort(LinuxSockets.device(at, options.socketBuffer(), interfaceIndex, reuse), claim);
            cleanup.dismiss();
            return port;
        } catch (IOException e) {
            throw SocketLink.cannotBind(at, LinuxSockets.isAddressInUse(e), e);
        }
    }

    void close() {
        LinuxSockets.close(socket);
        if (claim != null) {
            LinuxSockets.close(claim);
        }
    }

    private static FileDescriptor claim(InetSocketAddress at, Cleanup cleanup) throws IOException {
        LinuxSocket claim = LinuxSockets.create(LinuxSocket::newSocketDomainDgram);
        cleanup.add(() -> LinuxSockets.close(claim));
        InetAddress address = at.getAddress();
        claim.bind(new DomainSocketAddress(
                "\0jrxe/" + NetUtil.toAddressString(address) + "/" + Addresses.scope(address) + "/" + at.getPort()));
        return claim;
    }

    private static boolean isSpareLoopback(InetAddress address) {
        return address instanceof Inet4Address && address.isLoopbackAddress() && !address.equals(NetUtil.LOCALHOST4);
    }
}
