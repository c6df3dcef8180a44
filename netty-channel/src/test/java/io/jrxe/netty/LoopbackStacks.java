package io.jrxe.netty;

import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectionManager;
import io.jrxe.cma.PortSpace;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.Rxe;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.ChannelFactory;
import io.netty.channel.EventLoopGroup;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** A server's stack and a client's, on one loopback address. */
final class LoopbackStacks implements AutoCloseable {
    final Device serverDevice;
    final Device clientDevice;
    final ConnectionManager servers;
    final ConnectionManager clients;

    private final ChannelFactory<RdmaServerSocketChannel> serverChannels;
    private final ChannelFactory<RdmaSocketChannel> clientChannels;

    LoopbackStacks(InetAddress address) {
        servers = ConnectionManager.create(Rxe.create());
        clients = ConnectionManager.create(Rxe.create());
        serverDevice = deviceOf(servers, address);
        clientDevice = deviceOf(clients, address);
        serverChannels = RdmaServerSocketChannel.factory(servers);
        clientChannels = RdmaSocketChannel.factory(clients);
    }

    ServerBootstrap server(EventLoopGroup group) {
        return new ServerBootstrap().group(group).channelFactory(serverChannels);
    }

    Bootstrap client(EventLoopGroup group) {
        return new Bootstrap().group(group).channelFactory(clientChannels);
    }

    @Override
    public void close() {
        Cleanup.runAll(clientDevice.rxe()::close, serverDevice.rxe()::close);
    }

    private static Device deviceOf(ConnectionManager manager, InetAddress address) {
        try (CmId id = manager.createId(PortSpace.TCP, event -> true)) {
            id.bind(new InetSocketAddress(address, 0));
            return id.device();
        }
    }
}
