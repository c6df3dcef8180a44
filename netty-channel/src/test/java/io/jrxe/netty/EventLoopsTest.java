package io.jrxe.netty;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jrxe.internal.Internals;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.spi.PacketTap;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.local.LocalIoHandler;
import io.netty.channel.nio.NioIoHandler;
import io.netty.util.NetUtil;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Channels on real sockets and threads. */
@EnabledOnOs(OS.LINUX)
@SuppressWarnings("FutureReturnValueIgnored")
class EventLoopsTest {
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(NetUtil.LOCALHOST4, 0);

    @AutoClose
    private final LoopbackStacks stacks = new LoopbackStacks(NetUtil.LOCALHOST4);

    private final EventLoopGroup group = new MultiThreadIoEventLoopGroup(3, EpollIoHandler.newFactory());
    private final Channel listener = stacks.server(group.next())
            .childHandler(Echo.server())
            .bind(ANY_PORT)
            .syncUninterruptibly()
            .channel();

    @AfterEach
    void shutDown() {
        group.shutdownGracefully(0, 5, SECONDS).syncUninterruptibly();
    }

    @Test
    void eachLoopDrivesTheLanesOfItsOwnChannelsUntilTheyClose() throws Exception {
        List<EventLoop> loops = List.of(group.next(), group.next());
        List<Channel> clients = new ArrayList<>();
        for (int i = 0; i < 4 * Runtime.getRuntime().availableProcessors() + 4; i++) {
            clients.add(connect(loops.get(i % 2)));
            Echo.call(clients.get(i), i);
        }
        List<Lane> lanes = Internals.DEVICE.of(stacks.clientDevice).lanes.all();
        Map<Object, Integer> channelsByDriver = new HashMap<>();
        for (Lane lane : lanes.subList(1, lanes.size())) {
            lane.run(() -> channelsByDriver.merge(
                    lane.link.eventLoop(), lane.engine.queuePairs().size(), Integer::sum));
        }
        assertThat(channelsByDriver)
                .containsOnlyKeys(loops)
                .allSatisfy((loop, count) -> assertThat(count).isEqualTo(clients.size() / 2));

        for (Channel client : clients) {
            client.close().sync();
        }
        assertThat(lanes).allMatch(lane -> lane.call(() -> lane.link.eventLoop() == null));
    }

    @Test
    void aLoopReadsItsChannelsPacketsItself() throws Exception {
        EventLoop loop = group.next();
        Channel client = connect(loop);
        Set<Thread> readers = ConcurrentHashMap.newKeySet();
        PacketTap tap = (packets, offset, length, source, path, id) -> {
            if (source.socketAddress().equals(listener.localAddress())) {
                readers.add(Thread.currentThread());
            }
        };
        Lane lane = Internals.DEVICE.of(stacks.clientDevice).lanes.all().get(1);
        lane.run(() -> lane.engine.io.setTaps(List.of(tap)));

        for (int i = 0; i < 1000; i++) {
            Echo.call(client, i);
        }
        assertThat(readers).contains(loop.submit(Thread::currentThread).get());
    }

    @Test
    void aBlockedLoopHoldsUpNoOtherLoopsChannel() throws InterruptedException {
        Channel blocked = connect(group.next());
        Channel other = connect(group.next());
        for (int i = 0; i < 100; i++) {
            Echo.call(blocked, i);
        }

        Semaphore entered = new Semaphore(0);
        Semaphore gate = new Semaphore(0);
        blocked.eventLoop().execute(() -> {
            entered.release();
            gate.acquireUninterruptibly();
        });
        entered.acquire();

        try {
            Echo.call(other, 1);
            Echo.call(connect(other.eventLoop()), 2);
        } finally {
            gate.release();
        }
        Echo.call(blocked, 3);
    }

    @Test
    void aLoopThatShutsDownClosesItsChannels() throws InterruptedException {
        for (EventLoopGroup own : List.of(
                new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory()),
                new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory()),
                new MultiThreadIoEventLoopGroup(1, LocalIoHandler.newFactory()))) {
            Channel ownListener = stacks.server(own)
                    .childHandler(Echo.server())
                    .bind(ANY_PORT)
                    .sync()
                    .channel();
            Channel client = connect(own);
            Echo.call(client, 1);

            own.shutdownGracefully(0, 5, SECONDS).sync();
            assertThat(client.isOpen() || ownListener.isOpen()).isFalse();
        }
    }

    @Test
    void aPortOfThisHostWithNoProcessRefuses() {
        stacks.serverDevice.close();

        assertThatThrownBy(() -> connect(group))
                .isExactlyInstanceOf(ConnectException.class)
                .hasMessageStartingWith("Connection refused")
                .hasMessageContaining("nothing listens");
    }

    @Test
    void aJvmThatExitsStraightAfterItsCloseLosesNothing() throws Exception {
        CompletableFuture<Recorder> closed = new CompletableFuture<>();
        Channel sink = stacks.server(group)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel child) {
                        Recorder recorder = new Recorder();
                        child.pipeline().addLast(recorder);
                        child.closeFuture().addListener(done -> closed.complete(recorder));
                    }
                })
                .childOption(RdmaChannelOption.PEER_TIMEOUT_MILLIS, 9000)
                .option(ChannelOption.SO_RCVBUF, WriteAndExit.BYTES)
                .bind(ANY_PORT)
                .sync()
                .channel();

        Process writer = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-cp",
                        System.getProperty("java.class.path"),
                        WriteAndExit.class.getName(),
                        Integer.toString(((InetSocketAddress) sink.localAddress()).getPort()))
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();

        assertThat(writer.waitFor()).isZero();
        assertThat(closed.get().failure).isNull();
        assertThat(closed.get().bytes.size()).isEqualTo(WriteAndExit.BYTES);
    }

    private Channel connect(EventLoopGroup loops) throws InterruptedException {
        return stacks.client(loops)
                .handler(Echo.client())
                .connect(listener.localAddress())
                .sync()
                .channel();
    }

    static final class WriteAndExit {
        static final int BYTES = 64 << 20;

        public static void main(String[] port) throws InterruptedException {
            Channel channel = new Bootstrap()
                    .group(new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory()))
                    .channel(RdmaSocketChannel.class)
                    .option(ChannelOption.SO_SNDBUF, BYTES)
                    .handler(new Recorder())
                    .connect(NetUtil.LOCALHOST4, Integer.parseInt(port[0]))
                    .sync()
                    .channel();
            channel.writeAndFlush(Unpooled.wrappedBuffer(new byte[BYTES])).sync();
            channel.close().sync();
            System.exit(0);
        }

        private WriteAndExit() {}
    }
}
