package io.jrxe.internal.device;

import io.jrxe.internal.host.NetdevState;
import io.jrxe.internal.link.SocketLink;
import io.jrxe.internal.link.epoll.EpollLink;
import io.jrxe.internal.link.epoll.EpollSupport;
import io.jrxe.internal.link.epoll.EpollWildcards;
import io.jrxe.internal.link.nio.NioLink;
import io.jrxe.internal.runtime.Descriptors;
import io.jrxe.internal.spi.Link;
import io.jrxe.internal.spi.WildcardSockets;
import io.jrxe.internal.wire.Addresses;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Opens real sockets, and explains why one cannot be had. */
public final class SocketLinks implements Link.Factory {
    private final Set<InetSocketAddress> wildcards = ConcurrentHashMap.newKeySet();

    @Override
    public Link open(InetAddress address, DeviceOptions options, NetdevState state) {
        return open(address, options, state, true);
    }

    @Override
    public Link openWithoutPort(InetAddress address, DeviceOptions options, NetdevState state) {
        return open(address, options, state, false);
    }

    @Override
    public @Nullable WildcardSockets openWildcards(DeviceOptions options, WildcardSockets.Receiver receiver) {
        if (options.link() == DeviceOptions.LinkType.NIO) {
            return null;
        }
        Descriptors.requireHeadroom();
        requireNetty42();
        EpollSupport.require();
        try {
            return new EpollWildcards(options, wildcards, receiver);
        } catch (IOException e) {
            throw Descriptors.exhausted(e);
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

    private Link open(InetAddress address, DeviceOptions options, NetdevState state, boolean withPort) {
        requireNetty42();
        try {
            if (options.link() == DeviceOptions.LinkType.NIO) {
                return NioLink.open(address, options, state, withPort);
            }
            EpollSupport.require();
            return EpollLink.open(address, options, state, wildcards, withPort);
        } catch (IOException e) {
            throw state.hasAddress()
                    ? SocketLink.cannotBind(new InetSocketAddress(address, options.udpPort()), false, e)
                    : notLocal(address, e);
        } catch (RdmaException | UnsupportedOperationException e) {
            // A host without IPv6 refuses the socket itself.
            throw state.hasAddress() ? e : notLocal(address, e);
        }
    }

    private static RdmaException notLocal(InetAddress address, Exception cause) {
        return new RdmaException(
                Reason.ADDRESS_NOT_AVAILABLE, Addresses.showShort(address) + " is not an address of this host", cause);
    }
}
