package io.jrxe.internal.link.nio;

import io.jrxe.internal.Wait;
import io.jrxe.internal.host.NetdevState;
import io.jrxe.internal.host.SystemHostNetwork;
import io.jrxe.internal.link.SocketLink;
import io.jrxe.internal.link.SourceCache;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.runtime.Descriptors;
import io.jrxe.internal.spi.UdpSocket;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.Addresses;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.DeviceOptions;
import io.netty.channel.IoHandle;
import io.netty.channel.IoRegistration;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.nio.NioIoOps;
import io.netty.channel.nio.NioSelectableChannelIoHandle;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.PortUnreachableException;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SelectionKey;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * JDK sockets, for machines without epoll. It has no batches, and no say over the IPv4 id or the hop limit. No two of its sockets
 * share a port, so a listener's flows all use the listener's.
 */
public final class NioLink extends SocketLink<DatagramChannel> {

    /** Reached only if a user's handler blocks the background thread, which must not hang a listen. */
    private static final long FREED_PORT_WAIT_MS = 1000;

    private final DeviceOptions options;
    private final int interfaceIndex;
    private final ByteBuffer outgoing;
    private final ByteBuffer incoming;
    private final SourceCache sources = new SourceCache();
    private final int socketBuffer;
    private final Set<UdpSocket> sockets = new HashSet<>();
    /** The socket that the device was opened with. Unlike later ones it is polled, and wakes the background thread only if asked. */
    private @Nullable DatagramChannel polled;

    private @Nullable IoRegistration registration;
    private final AddressVector ownArrival;

    public static NioLink open(InetAddress address, DeviceOptions options, NetdevState state, boolean withPort)
            throws IOException {
        DatagramChannel socket = take(new InetSocketAddress(address, withPort ? options.udpPort() : 0), options);
        try (Cleanup cleanup = new Cleanup()) {
            cleanup.add(() -> close(socket));
            int port = withPort ? socket.socket().getLocalPort() : options.udpPort();
            NioLink link = new NioLink(
                    new UdpAddress(address, port),
                    options,
                    state,
                    socket.getOption(StandardSocketOptions.SO_RCVBUF),
                    cleanup);
            if (withPort) {
                link.poll(socket);
            } else {
                close(socket);
            }
            cleanup.dismiss();
            return link;
        }
    }

    private NioLink(UdpAddress address, DeviceOptions options, NetdevState state, int socketBuffer, Cleanup cleanup) {
        super(address, newThread(address, NioIoHandler.newFactory()), NioIoOps.READ, cleanup);
        this.options = options;
        this.socketBuffer = socketBuffer;
        interfaceIndex = state.index();
        outgoing = sendBuffer().duplicate();
        incoming = inbox.buffer.duplicate();
        ownArrival = AddressVector.to(address);
    }

    @Override
    public Features features() {
        List<String> advice = adviceOnBuffer(options.socketBuffer(), socketBuffer);
        advice.add("The NIO link reaches only other JVMs, since Linux rxe and NICs drop its IPv4 packets, and it sends"
                + " one packet at a time. On Linux, use the native link");
        return new Features(false, false, socketBuffer, List.copyOf(advice), List.of());
    }

    @Override
    public int maxSegments(UdpAddress destination) {
        return 1;
    }

    @Override
    public UdpSocket bind(int port) {
        DatagramChannel channel = take(new InetSocketAddress(address().address(), port), options);
        return watched(channel, port, null);
    }

    @Override
    public UdpSocket connect(int port, UdpAddress peer) throws IOException {
        if (port != 0) {
            throw new IOException("JDK sockets share no port");
        }
        DatagramChannel channel = bind(new InetSocketAddress(address().address(), 0), options);
        try (Cleanup cleanup = new Cleanup()) {
            cleanup.add(() -> close(channel));
            UdpSocket socket = watched(
                    channel.connect(peer.socketAddress()), channel.socket().getLocalPort(), peer);
            cleanup.dismiss();
            return socket;
        }
    }

    /** A closed channel keeps its port until the next selection, and one comes between any two tasks. */
    @Override
    public void awaitFreedPorts() {
        CountDownLatch selected = new CountDownLatch(1);
        background.execute(() -> background.execute(selected::countDown));
        if (!inBackground()) {
            Wait.uninterruptibly(() -> {
                var unused = selected.await(FREED_PORT_WAIT_MS, TimeUnit.MILLISECONDS);
                return true;
            });
        }
    }

    @Override
    public void close() {
        List.copyOf(sockets).forEach(UdpSocket::close);
        super.close();
    }

    @Override
    public void watch(Watcher watcher) {
        background.execute(() -> {
            if (polled != null && polled.isOpen() && registration != null) {
                registration.submit(watcher == Watcher.BACKGROUND ? NioIoOps.READ : NioIoOps.NONE);
            }
        });
    }

    @Override
    public @Nullable Sleeper sleeper() {
        return null;
    }

    @Override
    public boolean receivePolled() throws IOException {
        return polled != null && receiveFrom(polled, ownArrival, null);
    }

    @Override
    public boolean receiveFrom(DatagramChannel from, AddressVector arrival, @Nullable UdpAddress peer)
            throws IOException {
        try {
            if (from.receive(incoming.clear()) instanceof InetSocketAddress sender) {
                inbox.set(incoming.position(), 0, sources.find(sender), arrival);
                return true;
            }
            return false;
        } catch (IOException e) {
            if (peer == null) {
                throw e;
            }
            inbox.setRefusal(peer, arrival);
            return e instanceof PortUnreachableException;
        }
    }

    @Override
    public DatagramChannel openGroup(InetAddress group) throws IOException {
        InetAddress scoped = group instanceof Inet4Address
                ? group
                : Inet6Address.getByAddress(null, group.getAddress(), interfaceIndex);
        DatagramChannel channel = bind(new InetSocketAddress(scoped, PacketLayout.ROCE_PORT), options);
        try {
            channel.join(group, networkInterface());
            return channel;
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    @Override
    public IoHandle handleOf(DatagramChannel watched, Runnable onReadable) {
        return new NioSelectableChannelIoHandle<>(watched) {
            @Override
            protected void handle(DatagramChannel channel, SelectionKey key) {
                onReadable.run();
            }

            @Override
            public void close() {
                closeSocket(watched);
            }
        };
    }

    @Override
    public void closeSocket(DatagramChannel closed) {
        close(closed);
    }

    private void poll(DatagramChannel channel) throws IOException {
        polled = channel;
        registration = background.sleeper.register(handleOf(channel, () -> reader().onReadable()));
        setOwnSocket(new NioSocket(channel, address(), () -> close(channel)));
    }

    private UdpSocket watched(DatagramChannel channel, int port, @Nullable UdpAddress peer) {
        UdpAddress local = new UdpAddress(address().address(), port);
        return new NioSocket(channel, local, new Watched(channel, local, peer)::close);
    }

    /** The JDK gives no error number. If another port that needs the same privilege can be bound, this one is taken. */
    private static DatagramChannel take(InetSocketAddress wanted, DeviceOptions options) {
        try {
            return bind(wanted, options);
        } catch (IOException e) {
            int other = wanted.getPort() < Addresses.FIRST_UNPRIVILEGED_PORT ? wanted.getPort() ^ 1 : 0;
            throw cannotBind(
                    wanted,
                    e instanceof BindException
                            && SystemHostNetwork.canBind(new InetSocketAddress(wanted.getAddress(), other)),
                    e);
        }
    }

    private static void close(DatagramChannel closed) {
        try {
            closed.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private NetworkInterface networkInterface() throws IOException {
        NetworkInterface found = NetworkInterface.getByIndex(interfaceIndex);
        if (found == null) {
            throw new IOException("the interface of " + address() + " is gone");
        }
        return found;
    }

    private static DatagramChannel bind(InetSocketAddress address, DeviceOptions options) throws IOException {
        InetAddress ip = address.getAddress();
        DatagramChannel channel;
        try {
            channel = DatagramChannel.open(
                    ip instanceof Inet4Address ? StandardProtocolFamily.INET : StandardProtocolFamily.INET6);
        } catch (IOException e) {
            throw Descriptors.exhausted(e);
        }
        try {
            channel.configureBlocking(false);
            return channel.setOption(StandardSocketOptions.SO_RCVBUF, options.socketBuffer())
                    .setOption(StandardSocketOptions.SO_SNDBUF, options.socketBuffer())
                    .setOption(StandardSocketOptions.SO_REUSEADDR, ip.isMulticastAddress())
                    .bind(address);
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    private final class NioSocket implements UdpSocket {
        private final DatagramChannel channel;
        private final UdpAddress local;
        private final Runnable closer;
        private int trafficClass;
        private int multicastHops;

        NioSocket(DatagramChannel channel, UdpAddress local, Runnable closer) {
            this.channel = channel;
            this.local = local;
            this.closer = closer;
            sockets.add(this);
        }

        @Override
        public UdpAddress address() {
            return local;
        }

        @Override
        public boolean send(int offset, int length, int segmentSize, AddressVector path) throws IOException {
            if (path.trafficClass() != trafficClass) {
                channel.setOption(StandardSocketOptions.IP_TOS, path.trafficClass());
                trafficClass = path.trafficClass();
            }
            if (path.hopLimit() != multicastHops && path.destination().address().isMulticastAddress()) {
                channel.setOption(StandardSocketOptions.IP_MULTICAST_IF, networkInterface());
                channel.setOption(StandardSocketOptions.IP_MULTICAST_TTL, path.hopLimit());
                multicastHops = path.hopLimit();
            }
            outgoing.limit(offset + length).position(offset);
            return channel.send(outgoing, path.destination().socketAddress()) > 0;
        }

        @Override
        public void close() {
            if (sockets.remove(this)) {
                closer.run();
            }
        }
    }
}
