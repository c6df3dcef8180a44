package io.jrxe.tools.linux;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.cma.ConnectionManager;
import io.jrxe.netty.RdmaServerSocketChannel;
import io.jrxe.tools.Commands;
import io.jrxe.verbs.Rxe;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import java.net.InetSocketAddress;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The Netty channel against rdma-core's rsocket. Each test counts rxe's packets, since the preload library may use TCP. */
@AgainstLinux
class RsocketLinuxTest {
    private static final int MAX_PAYLOAD = 4096;

    @RegisterExtension
    final Commands jrxe = new Commands();

    @ParameterizedTest
    @EnumSource
    @AtEachMtu
    void rstreamVerifiesItsData(Role role, LinuxPeer linux) {
        linux.withoutGaps(() -> rstream(role, linux, "-T b -S 100000 -C 10 -I 3", 3_000_000));
    }

    /** More messages than Linux has credits, buffers that wrap in mid-message, and each of Linux's ways to wait. */
    @ParameterizedTest
    @EnumSource
    void rstreamInTheCornersOfTheProtocol(Role role, LinuxPeer linux) {
        rstream(role, linux, "-T b -S 10 -C 2000 -I 1", 20_000);
        rstream(role, linux, "-T b -B 4096 -S 3000 -C 3 -I 20", 180_000);
        rstream(role, linux, "-T a -S 64 -C 1 -I 1000 -k 1", 64_000);
    }

    @ParameterizedTest
    @EnumSource
    @Tag("recovery")
    void rstreamAtTwoPercentLoss(Role role, LinuxPeer linux) {
        linux.losePackets(2);
        rstream(role, linux, "-T b -S 200000 -C 5 -I 1", 1_000_000);
        assertThat(linux.lostPackets()).isPositive();
    }

    @Test
    void curlFetchesFromANettyServer(LinuxPeer linux) throws Exception {
        byte[] page = new byte[3_000_000];
        new Random(1).nextBytes(page);
        EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
        try (Rxe rxe = Rxe.create()) {
            serve(ConnectionManager.create(rxe), group, new InetSocketAddress(linux.local(), 8080), page);
            long before = linux.counters().get("rcvd_pkts");

            String output = linux.run("set -o pipefail; LD_PRELOAD=$(echo /usr/lib/*/rsocket/librspreload.so) curl -sS"
                    + " --noproxy '*' http://" + linux.local().getHostAddress() + ":8080/ | sha256sum");

            assertThat(output)
                    .startsWith(HexFormat.of()
                            .formatHex(MessageDigest.getInstance("SHA-256").digest(page)));
            assertThat(linux.counters().get("rcvd_pkts") - before).isGreaterThan(page.length / MAX_PAYLOAD);
        } finally {
            group.shutdownGracefully(0, 5, SECONDS).sync();
        }
    }

    /** Both ends must print the same line, but for the times. */
    private void rstream(Role role, LinuxPeer linux, String options, long bytesEachWay) {
        Map<String, Long> before = linux.counters();
        Commands.Ends ends = role.start(jrxe, linux, "rstream -T v " + options, "rstream -T v " + options + " -s %s");

        assertThat(tableOf(ends.succeed())).isEqualTo(tableOf(ends.server().output()));
        Map<String, Long> after = linux.counters();
        for (String counter : List.of("sent_pkts", "rcvd_pkts")) {
            assertThat(after.get(counter) - before.get(counter)).isGreaterThan(bytesEachWay / MAX_PAYLOAD);
        }
    }

    private static List<String> tableOf(String output) {
        List<String> table = output.lines()
                .filter(line -> line.matches("(name|custom) .*"))
                .map(line -> line.startsWith("name") ? line : line.substring(0, 42) + line.length())
                .toList();
        assertThat(table).as(output).hasSize(2);
        return table;
    }

    private static void serve(ConnectionManager manager, EventLoopGroup group, InetSocketAddress address, byte[] page)
            throws InterruptedException {
        new ServerBootstrap()
                .group(group)
                .channelFactory(RdmaServerSocketChannel.factory(manager))
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel client) {
                        client.pipeline()
                                .addLast(new HttpServerCodec(), new SimpleChannelInboundHandler<LastHttpContent>() {
                                    @Override
                                    protected void channelRead0(ChannelHandlerContext context, LastHttpContent end) {
                                        var response = new DefaultFullHttpResponse(
                                                HttpVersion.HTTP_1_1,
                                                HttpResponseStatus.OK,
                                                Unpooled.wrappedBuffer(page));
                                        // With no length, curl must see the end of the stream too.
                                        context.writeAndFlush(response).addListener(ChannelFutureListener.CLOSE);
                                    }
                                });
                    }
                })
                .bind(address)
                .sync();
    }
}
