package io.jrxe.internal.link;

import io.jrxe.internal.host.NetdevState;
import io.jrxe.internal.host.SystemHostNetwork;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import io.netty.channel.epoll.Epoll;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;

/** Opens real sockets, and explains why one cannot be had. */
public final class SocketLinks implements Link.Factory {
    private static final int FIRST_UNPRIVILEGED_PORT = 1024;
    private static final int AMPLE_SOCKET_BUFFER = 2 << 20;

    @Override
    public Link open(InetAddress address, DeviceOptions options, NetdevState state) {
        requireNetty42();
        try {
            if (options.link() == DeviceOptions.LinkType.NIO) {
                return NioLink.open(address, options, state);
            }
            requireEpoll();
            return EpollLink.open(address, options, state);
        } catch (IOException e) {
            throw explain(address, options.udpPort(), state, e);
        } catch (RdmaException | UnsupportedOperationException e) {
            // A host without IPv6 refuses the socket itself.
            throw state.hasAddress() ? e : notLocal(address, e);
        }
    }

    /** A list of advice that starts with the socket buffer, if the host granted too little of it. */
    static List<String> adviceOnBuffer(int asked, int granted) {
        List<String> advice = new ArrayList<>();
        if (granted < Math.min(asked, AMPLE_SOCKET_BUFFER)) {
            advice.add("The host caps the socket buffer at " + granted + " bytes, which limits throughput. On Linux:"
                    + " sysctl -w net.core.rmem_max=" + asked + " net.core.wmem_max=" + asked);
        }
        return advice;
    }

    private static void requireNetty42() {
        try {
            Class.forName("io.netty.channel.IoHandle", false, SocketLinks.class.getClassLoader());
        } catch (ClassNotFoundException e) {
            throw new RdmaException(
                    Reason.UNSUPPORTED,
                    "jrxe needs Netty 4.2, but Netty 4.1 or older is on the class path:"
                            + " import netty-bom 4.2, or relocate jrxe's copy of Netty");
        }
    }

    private static void requireEpoll() {
        Throwable cause;
        try {
            cause = Epoll.unavailabilityCause();
        } catch (LinkageError e) {
            cause = e;
        }
        if (cause != null) {
            throw new RdmaException(
                    Reason.UNSUPPORTED,
                    "Netty's native epoll library cannot be loaded (" + cause + "): add netty-transport-native-epoll"
                            + " for this machine, or choose the NIO link, which reaches only other JVMs",
                    cause);
        }
    }

    private static RdmaException explain(InetAddress address, int port, NetdevState state, IOException e) {
        if (!state.hasAddress()) {
            return notLocal(address, e);
        }
        String host = NetUtil.toAddressString(address);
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
                Reason.ADDRESS_NOT_AVAILABLE,
                NetUtil.toAddressString(address) + " is not an address of this host",
                cause);
    }

    /** The JDK gives no error number. If the address takes another port, and this one needs no privilege, it is taken. */
    private static boolean isInUse(InetAddress address, int port, IOException e) {
        return e instanceof BindException
                ? port >= FIRST_UNPRIVILEGED_PORT && new SystemHostNetwork().isLocal(address)
                : LinuxSockets.isAddressInUse(e);
    }
}
