package io.jrxe.internal.link.epoll;

import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.runtime.Descriptors;
import io.netty.channel.ChannelException;
import io.netty.channel.IoEvent;
import io.netty.channel.IoRegistration;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.LinuxSocket;
import io.netty.channel.socket.SocketProtocolFamily;
import io.netty.channel.unix.DatagramSocketAddress;
import io.netty.channel.unix.Errors.NativeIoException;
import io.netty.channel.unix.FileDescriptor;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.PortUnreachableException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.Supplier;

/** Linux's UDP socket options, and the sockets that RoCEv2 needs made from them. */
final class LinuxSockets {
    private static final int IP = 0, UDP = 17, IPV6 = 41;
    private static final int IP_TOS = 1, IP_TTL = 2, IP_MTU_DISCOVER = 10, IP_MTU = 14, IP_RECVORIGDSTADDR = 20;
    private static final int IP_MULTICAST_TTL = 33, IP_ADD_MEMBERSHIP = 35, IP_MULTICAST_ALL = 49;
    private static final int IPV6_UNICAST_HOPS = 16, IPV6_MULTICAST_IF = 17, IPV6_MULTICAST_HOPS = 18;
    private static final int IPV6_JOIN_GROUP = 20,
            IPV6_MTU_DISCOVER = 23,
            IPV6_MTU = 24,
            IPV6_V6ONLY = 26,
            IPV6_TCLASS = 67;
    private static final int UDP_NO_CHECK6_RX = 102, UDP_SEGMENT = 103, UDP_GRO = 104;
    private static final int PMTUDISC_DO = 2;
    private static final int EIO = 5, EINVAL = 22, EMSGSIZE = 90, EADDRINUSE = 98, ECONNREFUSED = 111;

    private LinuxSockets() {}

    /** An unconnected socket that never fragments: only such a one sends IPv4 ids that we can know. */
    static LinuxSocket device(InetSocketAddress address, int bufferSize, int interfaceIndex) throws IOException {
        return device(address, bufferSize, interfaceIndex, false);
    }

    /**
     * Later sockets of the same user may join it on its port.
     *
     * @param reuse whether it may join earlier ones
     */
    static LinuxSocket device(InetSocketAddress address, int bufferSize, int interfaceIndex, boolean reuse)
            throws IOException {
        return open(address.getAddress(), bufferSize, socket -> {
            socket.setSendBufferSize(bufferSize);
            if (address.getAddress() instanceof Inet4Address) {
                socket.setIntOpt(IP, IP_MTU_DISCOVER, PMTUDISC_DO);
                succeeds(
                        socket,
                        s -> s.setIntOpt(
                                IP, IP_RECVORIGDSTADDR, address.getAddress().isAnyLocalAddress() ? 1 : 0));
            } else {
                socket.setIntOpt(IPV6, IPV6_MTU_DISCOVER, PMTUDISC_DO);
                socket.setIntOpt(IPV6, IPV6_MULTICAST_IF, interfaceIndex);
                socket.setIntOpt(IPV6, IPV6_V6ONLY, 1);
            }
            socket.setReusePort(reuse);
            socket.bind(address);
            socket.setReusePort(true);
        });
    }

    /** A socket for one peer, on a free port or on one that the link has. */
    static LinuxSocket connected(InetSocketAddress local, InetSocketAddress peer, int bufferSize) throws IOException {
        LinuxSocket socket = device(local, bufferSize, 0, local.getPort() != 0);
        try (Cleanup cleanup = new Cleanup()) {
            cleanup.add(() -> close(socket));
            socket.setReusePort(local.getPort() != 0); // no listener is to join a client's port
            socket.connect(peer);
            cleanup.dismiss();
            return socket;
        }
    }

    /** Whether no socket at all has the port. */
    static boolean isFree(InetSocketAddress address) throws IOException {
        try {
            close(device(address, 0, 0));
            return true;
        } catch (NativeIoException e) {
            if (!isAddressInUse(e)) {
                throw e;
            }
            return false;
        }
    }

    /** A socket that receives one group on one interface, beside any others on this host. */
    static LinuxSocket group(InetAddress group, int port, int bufferSize, int interfaceIndex) throws IOException {
        return open(group, bufferSize, socket -> {
            socket.setReuseAddress(true);
            ByteBuffer request =
                    ByteBuffer.allocate(20).order(ByteOrder.nativeOrder()).put(group.getAddress());
            if (group instanceof Inet4Address) {
                socket.setIntOpt(IP, IP_MULTICAST_ALL, 0);
                socket.bind(new InetSocketAddress(group, port));
                socket.setRawOpt(IP, IP_ADD_MEMBERSHIP, direct(request.putInt(0).putInt(interfaceIndex)));
            } else {
                socket.bind(new InetSocketAddress(
                        Inet6Address.getByAddress(null, group.getAddress(), interfaceIndex), port));
                socket.setRawOpt(IPV6, IPV6_JOIN_GROUP, direct(request.putInt(interfaceIndex)));
            }
        });
    }

    /** The MTU of the route, or what the kernel has since learnt of the path. Connecting a UDP socket sends nothing. */
    static int routeMtu(InetAddress source, InetSocketAddress destination) throws IOException {
        LinuxSocket scratch = open(source, 0, socket -> {
            socket.bind(new InetSocketAddress(source, 0)); // a rule may choose the route by its source
            socket.connect(destination);
        });
        try {
            return source instanceof Inet4Address ? scratch.getIntOpt(IP, IP_MTU) : scratch.getIntOpt(IPV6, IPV6_MTU);
        } catch (ChannelException e) {
            throw new IOException(e.getMessage(), e);
        } finally {
            close(scratch);
        }
    }

    static void setSegmentSize(LinuxSocket socket, int size) throws IOException {
        socket.setIntOpt(UDP, UDP_SEGMENT, size);
    }

    /**
     * Has a scratch socket send itself a batch. gVisor, for one, takes the option and ignores it, and each batch would
     * be one malformed datagram.
     */
    static boolean provesGso(InetAddress local, ByteBuffer direct) throws IOException {
        LinuxSocket scratch = device(new InetSocketAddress(local, 0), direct.capacity(), 0);
        try {
            if (!succeeds(scratch, s -> setSegmentSize(s, 2))) {
                return false;
            }
            scratch.sendTo(direct, 0, 3, local, scratch.localAddress().getPort());
            DatagramSocketAddress first = scratch.recvFrom(direct, 0, direct.capacity());
            return first == null || first.receivedAmount() == 2; // a firewall may keep it, which says nothing of GSO
        } catch (NativeIoException linkDownOrFiltered) {
            return true; // a route that refuses a batch says so later
        } finally {
            close(scratch);
        }
    }

    static boolean enableGro(LinuxSocket socket) {
        return succeeds(socket, s -> s.setIntOpt(UDP, UDP_GRO, 1));
    }

    static void setTrafficClass(LinuxSocket socket, boolean ipv4, int value) throws IOException {
        socket.setIntOpt(ipv4 ? IP : IPV6, ipv4 ? IP_TOS : IPV6_TCLASS, value);
    }

    static void setHopLimit(LinuxSocket socket, boolean ipv4, int value) throws IOException {
        socket.setIntOpt(ipv4 ? IP : IPV6, ipv4 ? IP_TTL : IPV6_UNICAST_HOPS, value);
        socket.setIntOpt(ipv4 ? IP : IPV6, ipv4 ? IP_MULTICAST_TTL : IPV6_MULTICAST_HOPS, value);
    }

    static boolean isAddressInUse(IOException e) {
        return errno(e) == EADDRINUSE;
    }

    /** Whether a send failed because the route cannot segment, as through IPsec or without checksum offload. */
    static boolean isGsoRefused(IOException e) {
        return errno(e) == EIO;
    }

    /** Whether a send may have failed over a segment size that it did not need, as on older kernels. */
    static boolean isInvalid(IOException e) {
        return errno(e) == EINVAL;
    }

    /** Whether a connected socket's peer has no such port. */
    static boolean isRefused(IOException e) {
        return e instanceof PortUnreachableException || errno(e) == ECONNREFUSED;
    }

    static boolean isTooLong(IOException e) {
        return errno(e) == EMSGSIZE;
    }

    static EpollIoHandle handle(FileDescriptor descriptor, Runnable onReadable) {
        return handle(descriptor, onReadable, () -> {});
    }

    /** The descriptor stays open when its loop shuts down: the link closes its own. */
    static EpollIoHandle handle(FileDescriptor descriptor, Runnable onReadable, Runnable onShutdown) {
        return new EpollIoHandle() {
            @Override
            public FileDescriptor fd() {
                return descriptor;
            }

            @Override
            public void handle(IoRegistration registration, IoEvent event) {
                onReadable.run();
            }

            @Override
            public void close() {
                onShutdown.run();
            }
        };
    }

    static void close(FileDescriptor descriptor) {
        try {
            descriptor.close();
        } catch (IOException e) {
            // Linux frees the descriptor all the same.
        }
    }

    static LinuxSocket create(Supplier<LinuxSocket> kind) {
        try {
            return kind.get();
        } catch (RuntimeException e) {
            throw Descriptors.exhausted(e);
        }
    }

    private static LinuxSocket open(InetAddress address, int bufferSize, Step setUp) throws IOException {
        boolean ipv4 = address instanceof Inet4Address;
        LinuxSocket socket =
                create(() -> LinuxSocket.newSocketDgram(ipv4 ? SocketProtocolFamily.INET : SocketProtocolFamily.INET6));
        try {
            socket.setReceiveBufferSize(bufferSize);
            if (!ipv4) {
                socket.setIntOpt(UDP, UDP_NO_CHECK6_RX, 1); // rxe and NICs send no UDP checksum
            }
            setUp.apply(socket);
            return socket;
        } catch (IOException | RuntimeException e) {
            close(socket);
            throw e instanceof IOException io ? io : new IOException(e.getMessage(), e);
        }
    }

    private static boolean succeeds(LinuxSocket socket, Step step) {
        try {
            step.apply(socket);
            return true;
        } catch (IOException | ChannelException e) {
            return false;
        }
    }

    private static ByteBuffer direct(ByteBuffer written) {
        return ByteBuffer.allocateDirect(written.position()).put(written.flip()).flip();
    }

    private static int errno(IOException e) {
        return e instanceof NativeIoException error ? -error.expectedErr() : 0;
    }

    private interface Step {
        void apply(LinuxSocket socket) throws IOException;
    }
}
