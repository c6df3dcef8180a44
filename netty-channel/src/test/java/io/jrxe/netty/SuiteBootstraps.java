package io.jrxe.netty;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.nio.NioIoHandler;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapFactory;
import io.netty.util.NetUtil;
import java.util.List;
import java.util.function.Supplier;

/** What Netty's suite runs on: the shared stack on epoll loops, and a stack for each side on NIO loops. */
final class SuiteBootstraps implements AutoCloseable {
    private final EventLoopGroup nio = new MultiThreadIoEventLoopGroup(4, NioIoHandler.newFactory());
    private final EventLoopGroup epoll = new MultiThreadIoEventLoopGroup(4, EpollIoHandler.newFactory());
    private final LoopbackStacks stacks = new LoopbackStacks(NetUtil.LOCALHOST);

    List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> pairs() {
        return List.of(
                pair(
                        () -> new ServerBootstrap().group(epoll).channel(RdmaServerSocketChannel.class),
                        this::sharedClient),
                pair(() -> stacks.server(nio), () -> stacks.client(nio)));
    }

    /** For the tests that take long and care little for the loop. */
    List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> onePair() {
        return List.of(pair(() -> stacks.server(epoll), () -> stacks.client(nio)));
    }

    List<BootstrapFactory<Bootstrap>> clients() {
        return List.of(this::sharedClient, () -> stacks.client(nio));
    }

    @Override
    public void close() {
        nio.shutdownGracefully(0, 5, SECONDS).syncUninterruptibly();
        epoll.shutdownGracefully(0, 5, SECONDS).syncUninterruptibly();
        stacks.close();
    }

    private Bootstrap sharedClient() {
        return new Bootstrap().group(epoll).channel(RdmaSocketChannel.class);
    }

    private static BootstrapComboFactory<ServerBootstrap, Bootstrap> pair(
            Supplier<ServerBootstrap> server, Supplier<Bootstrap> client) {
        return new BootstrapComboFactory<>() {
            @Override
            public ServerBootstrap newServerInstance() {
                return server.get();
            }

            @Override
            public Bootstrap newClientInstance() {
                return client.get();
            }
        };
    }
}
