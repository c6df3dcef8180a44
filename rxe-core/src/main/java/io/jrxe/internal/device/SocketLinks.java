package io.jrxe.internal.device;

import io.jrxe.internal.host.NetdevState;
import io.jrxe.internal.host.SystemHostNetwork;
import io.jrxe.internal.link.epoll.EpollLink;
import io.jrxe.internal.link.epoll.EpollSupport;
import io.jrxe.internal.link.epoll.LinuxSockets;
import io.jrxe.internal.link.nio.NioLink;
import io.jrxe.internal.runtime.Descriptors;
import io.jrxe.internal.spi.Link;
import io.jrxe.internal.wire.Addresses;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** Opens real sockets, and explains why one cannot be had. */
public final class SocketLinks implements Link.Factory {
    private static final int FIRST_UNPRIVILEGED_PORT = 1024;

    @Override
    public Link open(InetAddress address, DeviceOptions options, NetdevState state) {
        requireNetty42();
        try {
            if (options.link() == DeviceOptions.LinkType.NIO) {
                return NioLink.open(address, options, state);
            }
            EpollSupport.require();
            return EpollLink.open(address, options, state);
        } catch (IOException e) {
            throw explain(address, options.udpPort(), state, e);
        } catch (RdmaException | UnsupportedOperationException e) {
            // A host without IPv6 refuses the socket itself.
            throw state.hasAddress() ? e : notLocal(address, e);
        }
    }

    /** Does what takes most of the time of a JVM's first {@link #open}, for a thread that has nothing else to do. */
    public static void loadNetty() {
        if (DeviceOptions.defaults().link() == DeviceOptions.LinkType.NIO) {
            return;
        }
        try {
            Descriptors.requireHeadroom();
            requireNetty42();
            EpollSupport.require();
            EpollLink.initializeClasses();
        } catch (RdmaException | ReflectiveOperationException | LinkageError e) {
            // An open meets the same trouble, and has a caller to tell.
        }
    }

    private static void requireNetty42() {
        try {
            Class.forName("io.netty.channel.IoHandle", false, SocketLinks.class.getClassLoader());
        } catch (ClassNotFoundException e) {
            throw EpollSupport.explain(e, "jrxe needs netty-transport 4.2, which is not on the class path");
        }
    }

    private static RdmaException explain(InetAddress address, int port, NetdevState state, IOException e) {
        if (!state.hasAddress()) {
            return notLocal(address, e);
        }
        String host = Addresses.showShort(address);
        if (Addresses.lacksScope(address)) {
            return new RdmaException(
                    Reason.ADDRESS_NOT_AVAILABLE, "cannot bind " + host + ": " + Addresses.askForScope(address), e);
        }
        if (isInUse(address, port, e)) {
            return new RdmaException(
                    Reason.IN_USE, "UDP port " + port + " on " + host + " is in use by another program or device", e);
        }
        return new RdmaException(
                Reason.ADDRESS_NOT_AVAILABLE,
                "cannot bind UDP port " + port + " on " + host + ": " + e.getMessage(),
                e);
    }

    private static RdmaException notLocal(InetAddress address, Exception cause) {
        return new RdmaException(
                Reason.ADDRESS_NOT_AVAILABLE, Addresses.showShort(address) + " is not an address of this host", cause);
    }

    /** The JDK gives no error number. If another port that needs the same privilege can be bound, this one is taken. */
    private static boolean isInUse(InetAddress address, int port, IOException e) {
        return e instanceof BindException
                ? SystemHostNetwork.canBind(
                        new InetSocketAddress(address, port < FIRST_UNPRIVILEGED_PORT ? port ^ 1 : 0))
                : LinuxSockets.isAddressInUse(e);
    }
}
