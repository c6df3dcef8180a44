package io.jrxe.tools.linux;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectionManager;
import io.jrxe.netty.RdmaServerSocketChannel;
import io.jrxe.netty.RdmaSocketChannel;
import io.jrxe.sim.LinkFaults;
import io.jrxe.sim.SimulatedPacket;
import io.jrxe.tools.Program;
import io.jrxe.verbs.QueuePairInfo;
import io.jrxe.verbs.Rxe;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.socket.SocketChannel;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** How streams end between the channel and rdma-core's rsocket. The channel reads only once Linux's program has ended. */
@AgainstLinux
class RsocketEndingLinuxTest {
    private static final int PORT = 7472;
    private static final String PAUSE = "pause /tmp/go-on";
    private static final int WRITE_WITH_IMMEDIATE = 0x0B;
    private static final int DISCONNECT = 0xE000_0000;
    private static final int SHUTDOWN = 0xE000_0002;
    private static Path probe;

    private final EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
    private final Rxe rxe = Rxe.create();
    private final ConnectionManager manager = ConnectionManager.create(rxe);
    private final Reader reader = new Reader();
    private LinuxPeer linux;
    private Program program;
    private SocketChannel channel;

    @BeforeAll
    static void compileProbe(LinuxPeer linux) throws IOException {
        probe = linux.compile(RsocketEndingLinuxTest.class, "rsocket-probe", "-lrdmacm");
    }

    @BeforeEach
    void meet(LinuxPeer peer) {
        linux = peer;
    }

    @AfterEach
    void close() throws InterruptedException {
        rxe.close();
        group.shutdownGracefully(0, 5, SECONDS).sync();
    }

    /** Our WRITEs are held until Linux's SHUTDOWN has come, so the two cross. Linux then sends no DISCONNECT. */
    @ParameterizedTest
    @EnumSource
    void crossedHalfClosesAreACleanEndForBoth(Role role) throws Exception {
        start(role, "send " + PAUSE + " shutdown read 20000");
        AtomicBoolean linuxHasShutDown = new AtomicBoolean();
        LinkFaults.inbound(rxe).drop(packet -> {
            linuxHasShutDown.compareAndSet(false, carries(packet, SHUTDOWN));
            return false;
        });
        LinkFaults.outbound(rxe).drop(packet -> packet.opcode() == WRITE_WITH_IMMEDIATE && !linuxHasShutDown.get());
        write(300);
        channel.shutdownOutput().sync();
        linux.run("touch /tmp/go-on");
        assertThat(program.succeeds()).contains("read 300, then end");
        assertThat(readToTheEnd()).isEqualTo("100, then the end");
    }

    @ParameterizedTest
    @EnumSource
    void linuxAnswersAHalfClose(Role role) throws Exception {
        start(role, PAUSE + " read 20000 send shutdown");
        write(300);
        channel.shutdownOutput().sync();
        resumeLinux();
        assertThat(program.succeeds()).contains("read 300, then end");
        assertThat(readToTheEnd()).isEqualTo("100, then the end");
    }

    /** Only a send of its own can fail at Linux. One that has yet to make its first offer learns by that. */
    @ParameterizedTest
    @EnumSource
    void ourResetIsNoEndToLinux(Role role) throws Exception {
        start(role, PAUSE + " read 1000 probe");
        write(300);
        channel.config().setSoLinger(0);
        channel.close().sync();
        awaitDisconnection();
        resumeLinux();
        assertThat(program.succeeds()).containsPattern("read 300, then (silence|error)\\s+a write met error");
    }

    @ParameterizedTest
    @EnumSource
    void norIsTheCloseOfOurStack(Role role) throws Exception {
        start(role, PAUSE + " read 1000 probe");
        write(300);
        rxe.close();
        linux.run("touch /tmp/go-on");
        assertThat(program.succeeds()).containsPattern("read 300, then (silence|error)\\s+a write met error");
    }

    @ParameterizedTest
    @EnumSource
    void theDeathOfLinuxsProgramIsAResetAfterItsBytes(Role role) throws Exception {
        start(role, "send " + PAUSE + " die");
        write(1);
        resumeLinux();
        program.succeeds();
        assertThat(readToTheEnd()).isEqualTo("100, then Connection reset by peer");
    }

    @ParameterizedTest
    @EnumSource
    void aWriteThatTheCloseOvertakesArrivesWhole(Role role) throws Exception {
        start(role, PAUSE + " read 20000");
        var unused = channel.writeAndFlush(Unpooled.wrappedBuffer(new byte[1_000_000]));
        channel.close().sync();
        resumeLinux();
        assertThat(program.succeeds()).contains("read 1000000, then end");
    }

    /** Linux's close waits for that ACK, and rxe would resend for ever to a stack that has gone. */
    @ParameterizedTest
    @EnumSource
    void ourStackOutlastsTheLossOfItsLastAck(Role role) throws Exception {
        start(role, "send " + PAUSE);
        write(1);
        AtomicInteger disconnects = new AtomicInteger();
        LinkFaults.inbound(rxe).drop(packet -> {
            disconnects.addAndGet(carries(packet, DISCONNECT) ? 1 : 0);
            return false;
        });
        LinkFaults.outbound(rxe).drop(packet -> packet.syndrome() >= 0 && disconnects.get() == 1);
        channel.config().setAutoRead(true);
        resumeLinux();

        assertThat(reader.outcome.get()).isEqualTo("100, then the end");
        rxe.close();

        program.succeeds();
    }

    /** Returns when Linux has paused. */
    private void start(Role role, String steps) throws Exception {
        if (role == Role.SERVER) {
            new ServerBootstrap()
                    .group(group)
                    .channelFactory(RdmaServerSocketChannel.factory(manager))
                    .childOption(ChannelOption.AUTO_READ, false)
                    .childHandler(reader)
                    .bind(linux.local(), PORT)
                    .sync();
            program = linux.start(probe + " connect " + linux.local().getHostAddress() + " " + PORT + " " + steps);
        } else {
            program = linux.start(probe + " accept " + linux.address().getHostAddress() + " " + PORT + " " + steps);
            linux.awaitCmListener(PORT);
            new Bootstrap()
                    .group(group)
                    .channelFactory(RdmaSocketChannel.factory(manager))
                    .option(ChannelOption.AUTO_READ, false)
                    .handler(reader)
                    .connect(linux.address(), PORT)
                    .sync();
        }
        channel = reader.active.get();
        program.awaitOutput("paused");
    }

    private static boolean carries(SimulatedPacket packet, int immediate) {
        return packet.opcode() == WRITE_WITH_IMMEDIATE
                && ByteBuffer.wrap(packet.bytes()).getInt(28) == immediate;
    }

    private void write(int length) throws InterruptedException {
        channel.writeAndFlush(Unpooled.wrappedBuffer(new byte[length])).sync();
    }

    /** Once Linux's device has all that we have posted. */
    private void resumeLinux() {
        channel.eventLoop().submit(() -> {}).syncUninterruptibly();
        while (rxe.devices().get(0).queuePairs().stream()
                        .mapToInt(QueuePairInfo::queuedSends)
                        .sum()
                > 0) {
            LockSupport.parkNanos(1_000_000);
        }
        linux.run("touch /tmp/go-on");
    }

    private void awaitDisconnection() {
        while (manager.ids().stream().anyMatch(id -> id.state() != CmId.State.LISTEN)) {
            LockSupport.parkNanos(1_000_000);
        }
    }

    private String readToTheEnd() throws Exception {
        awaitDisconnection();
        channel.config().setAutoRead(true);
        return reader.outcome.get();
    }

    private static final class Reader extends SimpleChannelInboundHandler<ByteBuf> {
        final CompletableFuture<SocketChannel> active = new CompletableFuture<>();
        final CompletableFuture<String> outcome = new CompletableFuture<>();
        private int count;

        @Override
        public void channelActive(ChannelHandlerContext context) {
            active.complete((SocketChannel) context.channel());
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
            count += bytes.readableBytes();
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            outcome.complete(count + ", then " + cause.getMessage());
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            outcome.complete(count + ", then the end");
        }
    }
}
