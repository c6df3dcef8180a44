package io.jrxe.netty;

import io.jrxe.cma.ConnectionManager;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.Rxe;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.ChannelFactory;
import io.netty.channel.EventLoopGroup;
import io.netty.util.NetUtil;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.SocketException;

/** A server's stack and a client's, on free UDP ports of one loopback address. */
final class LoopbackStacks implements AutoCloseable {
    /** Asked once, or an earlier test's stack that is still closing would count as another program. */
    private static final boolean ROCE_PORT_WAS_FREE = probeRocePort();

    final Device serverDevice;
    final Device clientDevice;
    final ConnectionManager servers;
    final ConnectionManager clients;

    private final ChannelFactory<RdmaServerSocketChannel> serverChannels;
    private final ChannelFactory<RdmaSocketChannel> clientChannels;

    LoopbackStacks(InetAddress address) {
        DeviceOptions anyPort = DeviceOptions.builder().udpPort(0).build();
        serverDevice = Rxe.builder().deviceOptions(anyPort).build().openDevice(address);
        clientDevice = Rxe.builder().deviceOptions(anyPort).build().openDevice(address);
        servers = ConnectionManager.create(serverDevice.rxe());
        clients = ConnectionManager.create(clientDevice.rxe());
        serverChannels = RdmaServerSocketChannel.factory(servers);
        clientChannels = RdmaSocketChannel.factory(clients);
    }

    /** The shared stack cannot listen where something else, such as the kernel's rxe, has UDP port 4791. */
    static boolean isRocePortFree() {
        return ROCE_PORT_WAS_FREE;
    }

    private static boolean probeRocePort() {
        try {
            new DatagramSocket(4791, NetUtil.LOCALHOST).close();
            return true;
        } catch (SocketException e) {
            return false;
        }
    }

    ServerBootstrap server(EventLoopGroup group) {
        return new ServerBootstrap().group(group).channelFactory(serverChannels);
    }

    Bootstrap client(EventLoopGroup group) {
        return new Bootstrap()
                .group(group)
                .channelFactory(clientChannels)
                .option(RdmaChannelOption.PEER_UDP_PORT, serverDevice.address().getPort());
    }

    @Override
    public void close() {
        Cleanup.runAll(clientDevice.rxe()::close, serverDevice.rxe()::close);
    }
}
