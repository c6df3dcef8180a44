package io.jrxe.internal.host;

import io.jrxe.internal.runtime.Descriptors;
import io.jrxe.internal.wire.Addresses;
import io.jrxe.internal.wire.PacketLayout;
import java.io.IOException;
import java.net.BindException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.StandardProtocolFamily;
import java.nio.channels.DatagramChannel;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** This machine, as the JDK shows it. */
public final class SystemHostNetwork implements HostNetwork {
    @Override
    public @Nullable InetAddress sourceFor(InetAddress destination) {
        // Connecting a UDP socket looks up the route and sends nothing.
        return localAddressAfter(
                destination, socket -> socket.connect(new InetSocketAddress(destination, PacketLayout.ROCE_PORT)));
    }

    @Override
    public List<InetAddress> addresses() {
        Descriptors.requireHeadroom();
        List<InetAddress> up = new ArrayList<>();
        for (NetworkInterface owner : interfaces()) {
            for (InetAddress address : Collections.list(owner.getInetAddresses())) {
                if (AddressLabels.isLabel(owner)
                        ? AddressLabels.netdevOf(owner, address).up()
                        : isUp(owner)) {
                    up.add(address);
                }
            }
        }
        return up;
    }

    @Override
    public boolean isLocal(InetAddress address) {
        return !address.isAnyLocalAddress()
                && !address.isMulticastAddress()
                && canBind(new InetSocketAddress(address, 0));
    }

    @Override
    public boolean hasRoute(InetAddress source, InetAddress destination) {
        return localAddressAfter(
                        source,
                        socket -> socket.bind(new InetSocketAddress(source, 0))
                                .connect(new InetSocketAddress(destination, PacketLayout.ROCE_PORT)))
                != null;
    }

    /** To the JDK either wildcard has both IP versions, if the host does. */
    @Override
    public boolean isFree(InetSocketAddress udp) {
        try (DatagramChannel socket = DatagramChannel.open()) {
            socket.bind(udp);
            return true;
        } catch (IOException e) {
            return !(e instanceof BindException);
        }
    }

    public static boolean canBind(InetSocketAddress address) {
        return localAddressAfter(address.getAddress(), socket -> socket.bind(address)) != null;
    }

    @Override
    public NetdevState netdevOf(InetAddress local) {
        Descriptors.requireHeadroom();
        try {
            NetworkInterface owner = ownerOf(local);
            if (owner == null && isLocal(local)) {
                // An address that is local by a route, such as 127.0.0.2.
                owner = loopback();
            }
            if (owner == null) {
                return NetdevState.ABSENT;
            }
            return AddressLabels.isLabel(owner) ? AddressLabels.netdevOf(owner, local) : stateOf(owner);
        } catch (SocketException gone) {
            Descriptors.requireHeadroom();
            return NetdevState.ABSENT;
        }
    }

    @Override
    public long pollIntervalNs() {
        return TimeUnit.SECONDS.toNanos(1);
    }

    static NetdevState stateOf(NetworkInterface owner) throws SocketException {
        int mtu = owner.getMTU(); // Windows gives its loopback none
        return new NetdevState(owner.getName(), owner.getIndex(), mtu > 0 ? mtu : 0xFFFF, owner.isUp(), true);
    }

    private static @Nullable NetworkInterface ownerOf(InetAddress local) throws SocketException {
        int scope = Addresses.scope(local);
        if (scope == 0) {
            return NetworkInterface.getByInetAddress(local);
        }
        NetworkInterface named = NetworkInterface.getByIndex(scope);
        return named != null && Collections.list(named.getInetAddresses()).contains(local) ? named : null;
    }

    /** The local address of a scratch socket after the step, or null if that failed. */
    private static @Nullable InetAddress localAddressAfter(InetAddress family, SocketCall step) {
        Descriptors.requireHeadroom();
        try (DatagramChannel socket = DatagramChannel.open(
                family instanceof Inet4Address ? StandardProtocolFamily.INET : StandardProtocolFamily.INET6)) {
            socket.configureBlocking(false); // a pending interrupt would close a blocking channel
            step.apply(socket);
            return ((InetSocketAddress) socket.getLocalAddress()).getAddress();
        } catch (IOException | UnsupportedOperationException e) {
            return null;
        }
    }

    private static List<NetworkInterface> interfaces() {
        try {
            return Collections.list(NetworkInterface.getNetworkInterfaces());
        } catch (SocketException none) {
            return List.of();
        }
    }

    private static @Nullable NetworkInterface loopback() {
        for (NetworkInterface candidate : interfaces()) {
            for (InetAddress address : Collections.list(candidate.getInetAddresses())) {
                if (address.isLoopbackAddress() && !AddressLabels.isLabel(candidate)) {
                    return candidate;
                }
            }
        }
        return null;
    }

    private static boolean isUp(NetworkInterface candidate) {
        try {
            return candidate.isUp();
        } catch (SocketException gone) {
            return false;
        }
    }

    private interface SocketCall {
        void apply(DatagramChannel socket) throws IOException;
    }
}
