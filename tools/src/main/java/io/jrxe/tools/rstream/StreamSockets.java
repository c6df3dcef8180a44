package io.jrxe.tools.rstream;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.netty.RdmaChannelOption;
import io.jrxe.netty.RdmaServerSocketChannel;
import io.jrxe.netty.RdmaSocketChannel;
import io.jrxe.tools.common.Cm;
import io.jrxe.tools.common.Failure;
import io.jrxe.tools.common.Host;
import io.jrxe.tools.common.Timeouts;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;

/** Makes rstream's connections, of RDMA or of TCP, on one event loop. They read nothing until they are told to. */
final class StreamSockets implements AutoCloseable {
    private final Host host;
    private final @Nullable Cm cm;
    private final Map<ChannelOption<Integer>, Integer> options;
    private final boolean epoll = Epoll.isAvailable();
    private final EventLoopGroup loop =
            new MultiThreadIoEventLoopGroup(1, epoll ? EpollIoHandler.newFactory() : NioIoHandler.newFactory());
    private final BlockingQueue<Channel> accepted = new LinkedBlockingQueue<>();

    /** Without a {@code cm} they are TCP's. */
    StreamSockets(Host host, @Nullable Cm cm, Map<ChannelOption<Integer>, Integer> options) {
        this.host = host;
        this.cm = cm;
        this.options = options;
    }

    void listen(int port) throws InterruptedException {
        ServerBootstrap bootstrap = new ServerBootstrap()
                .group(loop)
                .option(ChannelOption.SO_RCVBUF, options.get(ChannelOption.SO_RCVBUF))
                .childOption(ChannelOption.AUTO_READ, false)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel client) {
                        accepted.add(client);
                    }
                });
        options.forEach(bootstrap::childOption);
        if (cm == null) {
            bootstrap.channel(epoll ? EpollServerSocketChannel.class : NioServerSocketChannel.class);
            host.note("listening on TCP port "
                    + portOf(await(bootstrap.bind(new InetSocketAddress(host.chosenAddress(null), port)))));
        } else {
            bootstrap.channelFactory(RdmaServerSocketChannel.factory(cm.manager()));
            cm.announce(portOf(await(bootstrap.bind(cm.listenAddress(port)))));
        }
    }

    /** The first client may take as long as it likes. */
    Channel accept(@Nullable Channel earlier) throws InterruptedException {
        if (earlier == null) {
            return accepted.take();
        }
        Channel next = accepted.poll(Timeouts.SILENCE.toSeconds(), SECONDS);
        if (next == null) {
            throw Timeouts.silence(StreamRun.peerOf(earlier), Timeouts.SILENCE);
        }
        return next;
    }

    Channel connect(InetSocketAddress server) throws InterruptedException {
        Bootstrap bootstrap = new Bootstrap()
                .group(loop)
                .option(ChannelOption.AUTO_READ, false)
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, (int) Timeouts.FIRST_ANSWER.toMillis())
                .handler(new ChannelInboundHandlerAdapter());
        options.forEach(bootstrap::option);
        if (cm == null) {
            bootstrap.channel(epoll ? EpollSocketChannel.class : NioSocketChannel.class);
        } else {
            bootstrap
                    .channelFactory(RdmaSocketChannel.factory(cm.manager()))
                    .option(RdmaChannelOption.PEER_UDP_PORT, host.serverUdpPort());
        }
        InetAddress source = host.chosenAddress(server.getAddress());
        InetSocketAddress local = source == null ? null : new InetSocketAddress(source, 0);
        return await(bootstrap.connect(server, local));
    }

    @Override
    public void close() {
        loop.shutdownGracefully(0, 1, SECONDS).awaitUninterruptibly();
    }

    private static int portOf(Channel listener) {
        return ((InetSocketAddress) listener.localAddress()).getPort();
    }

    private static Channel await(ChannelFuture future) throws InterruptedException {
        if (!future.await().isSuccess()) {
            throw new Failure(String.valueOf(future.cause().getMessage()));
        }
        return future.channel();
    }
}
