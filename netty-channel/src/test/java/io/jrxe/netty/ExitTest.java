package io.jrxe.netty;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.cma.ConnectionManager;
import io.jrxe.internal.Internals;
import io.jrxe.internal.wire.Opcode;
import io.jrxe.sim.LinkFaults;
import io.jrxe.verbs.Rxe;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.util.NetUtil;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A real JVM writes and exits. Its first packets and their resends are lost, so what it does not wait for never arrives. */
@SuppressWarnings("FutureReturnValueIgnored")
@Tag("long")
class ExitTest {
    private static final byte[] CONTENT = Recorder.random(1, 20_000);

    enum Program {
        EXITS_WITHOUT_A_CLOSE,
        CLOSES_IN_A_HOOK_AFTER_OURS,
        ENDS_ITS_LOOP_IN_A_HOOK_AFTER_OURS,
        STARTS_IN_ITS_HOOK
    }

    @ParameterizedTest
    @EnumSource
    void whatWasWrittenArrives(Program program) throws Exception {
        EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
        Recorder server = new Recorder();
        try (LoopbackStacks stacks = new LoopbackStacks(NetUtil.LOCALHOST4)) {
            Channel listener = stacks.server(group)
                    .childOption(ChannelOption.AUTO_READ, false)
                    .childHandler(server)
                    .bind(NetUtil.LOCALHOST4, 0)
                    .sync()
                    .channel();
            Process child = new ProcessBuilder(
                            Path.of(System.getProperty("java.home"), "bin", "java")
                                    .toString(),
                            "--enable-native-access=ALL-UNNAMED",
                            "-XX:TieredStopAtLevel=1",
                            "-cp",
                            System.getProperty("java.class.path"),
                            Writer.class.getName(),
                            String.valueOf(((InetSocketAddress) listener.localAddress()).getPort()),
                            program.name())
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
            try {
                assertThat(child.waitFor()).isZero();
            } finally {
                child.destroyForcibly();
            }
            Channel accepted = server.added.get();
            stacks.servers.close(); // a stream that has not ended by now is reset
            accepted.config().setAutoRead(true);
            accepted.closeFuture().sync();
        } finally {
            group.shutdownGracefully(0, 5, SECONDS).sync();
        }
        assertThat(server.bytes.toByteArray()).isEqualTo(CONTENT);
        assertThat(server.failure == null)
                .as("the stream looks whole")
                .isEqualTo(program != Program.EXITS_WITHOUT_A_CLOSE);
    }

    static final class Writer {
        private final EventLoopGroup group = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
        private final Rxe rxe = Rxe.builder().jmx(false).build();

        private final Channel channel;

        private Writer(int port) {
            channel = new Bootstrap()
                    .group(group)
                    .channelFactory(RdmaSocketChannel.factory(ConnectionManager.create(rxe)))
                    .handler(new Recorder())
                    .connect(NetUtil.LOCALHOST4, port)
                    .syncUninterruptibly()
                    .channel();
            AtomicInteger lost = new AtomicInteger();
            LinkFaults.outbound(rxe).drop(packet -> packet.opcode() < Opcode.UD && lost.incrementAndGet() <= 14);
        }

        public static void main(String[] arguments) {
            int port = Integer.parseInt(arguments[0]);
            Program program = Program.valueOf(arguments[1]);
            Writer writer = program == Program.STARTS_IN_ITS_HOOK ? null : new Writer(port);
            switch (program) {
                case EXITS_WITHOUT_A_CLOSE -> writer.write().syncUninterruptibly();
                case CLOSES_IN_A_HOOK_AFTER_OURS -> writer.afterOurHook(writer::writeAndClose);
                case ENDS_ITS_LOOP_IN_A_HOOK_AFTER_OURS ->
                    writer.afterOurHook(() -> {
                        writer.channel.eventLoop().submit(writer::write).syncUninterruptibly();
                        writer.group.shutdownGracefully(0, 60, SECONDS).syncUninterruptibly();
                    });
                case STARTS_IN_ITS_HOOK -> addHook(() -> new Writer(port).writeAndClose());
            }
            System.exit(0);
        }

        private ChannelFuture write() {
            return channel.writeAndFlush(Unpooled.wrappedBuffer(CONTENT));
        }

        private void writeAndClose() {
            write().syncUninterruptibly();
            channel.close().syncUninterruptibly();
        }

        private void afterOurHook(Runnable task) {
            addHook(() -> {
                Internals.STACK.of(rxe).onExit(); // the JVM starts hooks in no order
                task.run();
            });
        }

        private static void addHook(Runnable task) {
            Thread hook = new Thread(task);
            hook.setUncaughtExceptionHandler((thread, thrown) -> {
                thrown.printStackTrace();
                Runtime.getRuntime().halt(1);
            });
            Runtime.getRuntime().addShutdownHook(hook);
        }
    }
}
