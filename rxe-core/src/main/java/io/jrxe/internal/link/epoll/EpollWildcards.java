package io.jrxe.internal.link.epoll;

import io.jrxe.internal.link.BackgroundThread;
import io.jrxe.internal.link.SocketLink;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.runtime.Descriptors;
import io.jrxe.internal.runtime.Failures;
import io.jrxe.internal.spi.WildcardSockets;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.RdmaException;
import io.netty.channel.epoll.EpollIoOps;
import io.netty.channel.epoll.Native;
import io.netty.channel.unix.DatagramSocketAddress;
import io.netty.channel.unix.FileDescriptor;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Wildcard sockets, and the one thread that reads them. Its monitor guards the sockets, and is a leaf. */
public final class EpollWildcards implements WildcardSockets {
    private static final Failures FAILURES = new Failures("A packet for a wildcard listener was lost");

    private final DeviceOptions options;
    private final Set<InetSocketAddress> bound;
    private final Receiver receiver;
    private final Map<InetSocketAddress, BoundPort> ports = new ConcurrentHashMap<>();
    private final ByteBuffer buffer = ByteBuffer.allocateDirect(PacketLayout.MAX_PACKET);
    private final FileDescriptor epoll;
    private final BackgroundThread thread;

    /** @param bound kept up to date with the addresses that it has, for the stack's devices to see */
    public EpollWildcards(DeviceOptions options, Set<InetSocketAddress> bound, Receiver receiver) throws IOException {
        this.options = options;
        this.bound = bound;
        this.receiver = receiver;
        try (Cleanup cleanup = new Cleanup()) {
            thread = new BackgroundThread("wildcard", EpollLink.HANDLERS);
            cleanup.add(thread::close);
            FileDescriptor set = Native.newEpollCreate();
            cleanup.add(() -> LinuxSockets.close(set));
            epoll = set;
            thread.sleeper.register(LinuxSockets.handle(epoll, this::readEach)).submit(EpollIoOps.EPOLLIN);
            thread.start();
            cleanup.dismiss();
        }
    }

    @Override
    public boolean hasIpVersionOf(InetAddress wildcard) {
        try {
            return LinuxSockets.isFree(new InetSocketAddress(wildcard, 0));
        } catch (IOException | RdmaException e) {
            Descriptors.requireHeadroom(); // their lack must not pass for that of IPv6
            return wildcard instanceof Inet4Address;
        }
    }

    @Override
    public Runnable bind(InetSocketAddress wildcard) {
        BoundPort port = BoundPort.take(wildcard, options, 0, bound);
        ports.put(wildcard, port);
        bound.add(wildcard);
        try {
            Native.epollCtlAdd(epoll.intValue(), port.socket().intValue(), Native.EPOLLIN);
        } catch (IOException e) {
            unbind(wildcard);
            throw SocketLink.cannotBind(wildcard, false, e);
        }
        return () -> unbind(wildcard);
    }

    @Override
    public void close() {
        ports.keySet().forEach(this::unbind);
        thread.close();
        thread.awaitEnd();
        LinuxSockets.close(epoll);
    }

    private synchronized void unbind(InetSocketAddress wildcard) {
        BoundPort port = ports.remove(wildcard);
        if (port != null) {
            bound.remove(wildcard);
            port.close();
        }
    }

    /** Nothing may be thrown at Netty, which would sleep for a second. */
    private void readEach() {
        for (InetSocketAddress wildcard : ports.keySet()) {
            try {
                read(wildcard);
            } catch (IOException | RuntimeException | Error e) {
                FAILURES.log(e); // its sender tries again
            }
        }
    }

    private void read(InetSocketAddress wildcard) throws IOException {
        DatagramSocketAddress from = receive(wildcard);
        if (from != null) {
            byte[] packet = new byte[from.receivedAmount()];
            buffer.get(0, packet);
            InetSocketAddress told = from.localAddress();
            receiver.receive(UdpAddress.of(from), told == null ? wildcard : told, packet);
        }
    }

    private synchronized @Nullable DatagramSocketAddress receive(InetSocketAddress wildcard) throws IOException {
        BoundPort port = ports.get(wildcard);
        return port == null ? null : port.socket().recvFrom(buffer, 0, buffer.capacity());
    }
}
