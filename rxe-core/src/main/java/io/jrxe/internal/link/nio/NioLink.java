package io.jrxe.internal.link.nio;

import io.jrxe.internal.host.NetdevState;
import io.jrxe.internal.link.SocketLink;
import io.jrxe.internal.link.SourceCache;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.runtime.Descriptors;
import io.jrxe.internal.wire.AddressVector;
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
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SelectionKey;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A JDK socket, for machines without epoll. It has no batches, and no say over the IPv4 id or the hop limit. */
public final class NioLink extends SocketLink<DatagramChannel> {
    private final DeviceOptions options;
    private final int interfaceIndex;
    private final ByteBuffer outgoing;
    private final ByteBuffer incoming;
    private final SourceCache sources = new SourceCache();
    private final int socketBuffer;
    private final IoRegistration registration;
    private int trafficClass;
    private int multicastHops;

    public static NioLink open(InetAddress address, DeviceOptions options, NetdevState state) throws IOException {
        DatagramChannel socket = bind(new InetSocketAddress(address, options.udpPort()), options);
        try (Cleanup cleanup = new Cleanup()) {
            cleanup.add(() -> close(socket));
            NioLink link = new NioLink(socket, address, options, state, cleanup);
            cleanup.dismiss();
            return link;
        }
    }

    private NioLink(
            DatagramChannel socket, InetAddress address, DeviceOptions options, NetdevState state, Cleanup cleanup)
            throws IOException {
        super(
                socket,
                new UdpAddress(address, socket.socket().getLocalPort()),
                NioIoHandler.newFactory(),
                NioIoOps.READ,
                cleanup);
        this.options = options;
        interfaceIndex = state.index();
        outgoing = sendBuffer().duplicate();
        incoming = inbox.buffer.duplicate();
        socketBuffer = socket.getOption(StandardSocketOptions.SO_RCVBUF);
        registration = background.sleeper.register(handleOf(socket, () -> reader().onReadable()));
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
    public boolean send(int offset, int length, int segmentSize, AddressVector path) throws IOException {
        if (path.trafficClass() != trafficClass) {
            socket.setOption(StandardSocketOptions.IP_TOS, path.trafficClass());
            trafficClass = path.trafficClass();
        }
        if (path.hopLimit() != multicastHops && path.destination().address().isMulticastAddress()) {
            socket.setOption(StandardSocketOptions.IP_MULTICAST_IF, networkInterface());
            socket.setOption(StandardSocketOptions.IP_MULTICAST_TTL, path.hopLimit());
            multicastHops = path.hopLimit();
        }
        outgoing.limit(offset + length).position(offset);
        return socket.send(outgoing, path.destination().socketAddress()) > 0;
    }

    @Override
    public void watch(Watcher watcher) {
        background.execute(() -> {
            if (socket.isOpen()) {
                registration.submit(watcher == Watcher.BACKGROUND ? NioIoOps.READ : NioIoOps.NONE);
            }
        });
    }

    @Override
    public @Nullable Sleeper sleeper() {
        return null;
    }

    @Override
    public boolean receiveFrom(DatagramChannel from, AddressVector arrival) throws IOException {
        if (from.receive(incoming.clear()) instanceof InetSocketAddress sender) {
            inbox.set(incoming.position(), 0, sources.find(sender), arrival);
            return true;
        }
        return false;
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
}
