package io.jrxe.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.ManualIoEventLoop;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.NetUtil;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/**
 * Plays random scripts at both ends of a connection: on the channel, over a simulated link that may lose packets, and on
 * Netty's two TCP transports, over loopback. TCP only sets a lower bound, so its timing cannot fail the test.
 */
@EnabledOnOs(OS.LINUX)
@SuppressWarnings("FutureReturnValueIgnored")
class AgainstTcpTest {
    private static final long FIRST_SEED = Long.getLong("jrxe.seed", 1);
    private static final int SEEDS = Integer.getInteger("jrxe.seeds", 600);

    /** Writes are slices of this. It is several windows long, and fits TCP's largest buffer. */
    private static final byte[] STREAM = Recorder.random(1, 3 << 20);

    @Test
    void whateverTcpDeliversTheChannelDelivers() {
        long compared = 0;
        try (Tcp nio = new Tcp(NioIoHandler.newFactory(), NioServerSocketChannel.class, NioSocketChannel.class);
                Tcp epoll = new Tcp(
                        EpollIoHandler.newFactory(), EpollServerSocketChannel.class, EpollSocketChannel.class)) {
            for (long seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
                Script script = Script.of(seed);
                List<End> ours = playOnTheChannel(script);
                List<End> onNio = nio.play(script);
                List<End> onEpoll = epoll.play(script);
                for (int side = 0; side < 2; side++) {
                    End reader = ours.get(side);
                    End writer = ours.get(1 - side);
                    String what = "what end " + side + " got with -Djrxe.seed=" + seed + ", " + script;
                    checkAlone(reader, writer, what);
                    // The transports differ towards a paused reader. Epoll, like us, tells it of the end; NIO does not.
                    int byNio = writer.endedWhilePaused ? 0 : onNio.get(side).got();
                    // And at the end epoll, unlike us, reads for it.
                    int byEpoll =
                            reader.closedWhilePaused ? 0 : onEpoll.get(side).got();
                    assertThat(reader.got()).as(what).isGreaterThanOrEqualTo(Math.max(byNio, byEpoll));
                    compared += Math.max(byNio, byEpoll);
                }
            }
        }
        assertThat(compared).as("the bytes that TCP delivered").isGreaterThan(SEEDS * 10_000L);
    }

    private static void checkAlone(End reader, End writer, String what) {
        byte[] got = reader.recorder.bytes.toByteArray();
        assertThat(Arrays.mismatch(got, STREAM)).as(what).isIn(got.length, -1);
        assertThat(reader.recorder.failure).as(what).isNull();
        if (!reader.closedByScript) {
            assertThat(reader.got()).as(what).isGreaterThanOrEqualTo(writer.succeeded);
        }
    }

    private static List<End> playOnTheChannel(Script script) {
        try (SimulatedChannels sim = new SimulatedChannels(script.seed)) {
            Channel listener = sim.listen();
            List<End> ends = List.of(new End(sim.connect()), new End(sim.accept()));
            sim.network.loss(script.lossy ? 0.03 : 0);
            script.play(ends, () -> sim.run(Duration.ofSeconds(1)));
            listener.close();
            sim.await(() -> sim.openIds() == 0);
            return ends;
        }
    }

    private enum Action {
        WRITE,
        WRITE_AND_FLUSH,
        MANY_WRITES,
        FLUSH,
        PAUSE,
        RESUME,
        HALF_CLOSE,
        CLOSE,
        CLOSE_AFTER_WRITE
    }

    /** @param settles whether the network and the loops run before the next step */
    private record Step(int side, Action action, int length, boolean settles) {}

    private record Script(long seed, boolean lossy, List<Boolean> halfClosure, List<Step> steps) {
        static Script of(long seed) {
            SplittableRandom random = new SplittableRandom(seed);
            List<Step> steps = new ArrayList<>();
            for (int left = random.nextInt(3, 16); left > 0; left--) {
                // The later actions end things, and are drawn less often.
                Action[] actions = Action.values();
                Action action = actions[random.nextInt(random.nextInt(3) == 0 ? 6 : actions.length)];
                int length = random.nextInt(1, 2 << random.nextInt(20));
                steps.add(new Step(random.nextInt(2), action, length, random.nextBoolean()));
            }
            return new Script(seed, random.nextBoolean(), List.of(random.nextBoolean(), random.nextBoolean()), steps);
        }

        void play(List<End> ends, Runnable settle) {
            for (int side = 0; side < 2; side++) {
                ends.get(side).recorder.channel.config().setAllowHalfClosure(halfClosure.get(side));
            }
            for (Step step : steps) {
                ends.get(step.side).take(step);
                if (step.settles) {
                    settle.run();
                    ends.forEach(end -> end.wasPaused = end.isPaused());
                }
            }
            ends.forEach(end -> end.recorder.channel.config().setAutoRead(true));
            settle.run();
            ends.forEach(end -> end.recorder.channel.close());
            settle.run();
        }
    }

    private static final class End {
        final Recorder recorder;
        int written;
        int succeeded;

        /** When the loops last ran. */
        boolean wasPaused;

        boolean closedByScript;
        boolean closedWhilePaused;
        boolean endedWhilePaused;

        End(Recorder recorder) {
            this.recorder = recorder;
            recorder.channel.closeFuture().addListener(closed -> endedWhilePaused = isPaused() && !closedByScript);
        }

        int got() {
            return recorder.bytes.size();
        }

        void take(Step step) {
            switch (step.action) {
                case WRITE -> write(step.length);
                case WRITE_AND_FLUSH -> write(step.length).channel().flush();
                case MANY_WRITES -> {
                    for (int i = 0; i < step.length % 1000; i++) {
                        write(3);
                    }
                    recorder.channel.flush();
                }
                case FLUSH -> recorder.channel.flush();
                case PAUSE -> recorder.channel.config().setAutoRead(false);
                case RESUME -> recorder.channel.config().setAutoRead(true);
                case HALF_CLOSE -> recorder.channel.shutdownOutput();
                case CLOSE -> close();
                case CLOSE_AFTER_WRITE ->
                    write(step.length).addListener(done -> close()).channel().flush();
            }
        }

        private ChannelFuture write(int wanted) {
            int length = Math.min(wanted, STREAM.length - written);
            written += length;
            int end = written;
            return recorder.channel
                    .write(Unpooled.wrappedBuffer(STREAM, end - length, length))
                    .addListener(done -> succeeded = done.isSuccess() && length > 0 ? end : succeeded);
        }

        private void close() {
            if (!recorder.isClosed()) {
                closedByScript = true;
                closedWhilePaused = wasPaused || isPaused();
                recorder.channel.close();
            }
        }

        private boolean isPaused() {
            return !recorder.channel.config().isAutoRead();
        }
    }

    /** Both ends on one loop, which the test's thread runs. */
    private static final class Tcp implements AutoCloseable {
        private final ManualIoEventLoop loop;
        private final Class<? extends ServerChannel> serverType;
        private final Class<? extends Channel> clientType;

        Tcp(IoHandlerFactory io, Class<? extends ServerChannel> serverType, Class<? extends Channel> clientType) {
            this.serverType = serverType;
            this.clientType = clientType;
            loop = new ManualIoEventLoop(Thread.currentThread(), io);
        }

        List<End> play(Script script) {
            Recorder client = new Recorder();
            Recorder server = new Recorder();
            ChannelFuture bind = new ServerBootstrap()
                    .group(loop)
                    .channel(serverType)
                    .childOption(ChannelOption.TCP_NODELAY, true)
                    .childHandler(server)
                    .bind(NetUtil.LOCALHOST4, 0);
            settle();
            ChannelFuture connect = new Bootstrap()
                    .disableResolver()
                    .group(loop)
                    .channel(clientType)
                    .handler(client)
                    .connect(bind.channel().localAddress());
            while (server.channel == null || !connect.isDone()) {
                assertThat(connect.cause()).isNull();
                loop.run(TimeUnit.MILLISECONDS.toNanos(10));
            }
            bind.channel().close();
            settle();
            List<End> ends = List.of(new End(client), new End(server));
            script.play(ends, this::settle);
            return ends;
        }

        private void settle() {
            for (int rounds = 0; loop.runNow() > 0 && rounds < 10_000; rounds++) {}
        }

        @Override
        public void close() {
            loop.shutdownGracefully(0, 0, TimeUnit.SECONDS);
            while (!loop.isTerminated()) {
                loop.runNow();
            }
        }
    }
}
