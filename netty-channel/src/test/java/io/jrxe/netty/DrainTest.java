package io.jrxe.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.internal.Internals;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.DefaultFileRegion;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What has succeeded arrives, though the client's JVM exits or its stack closes. {@link ExitTest} has real JVMs. */
@SuppressWarnings({"FutureReturnValueIgnored", "try"})
class DrainTest {
    private static final Duration SECOND = Duration.ofSeconds(1);
    private static final byte[] CONTENT = Recorder.random(1, 200_000);

    @AutoClose
    private final SimulatedChannels sim = new SimulatedChannels(1);

    private Recorder client;
    private Recorder server;

    DrainTest() {
        sim.listen();
        client = sim.connect();
        server = sim.accept();
    }

    enum Ending {
        NONE,
        HALF_CLOSE,
        CLOSE
    }

    /** The one message takes twice the peer timeout. */
    @ParameterizedTest
    @EnumSource
    void theExitWaitsWhileThePeerMakesProgress(Ending ending) {
        sim.client.option(RdmaChannelOption.PEER_TIMEOUT_MILLIS, 4000);
        client = sim.connect();
        server = sim.accept();
        sim.network.rate(200_000).queue(10_000);
        sim.succeed(client.write(CONTENT));
        end(ending);
        runExitHook();
        sim.cut();
        assertThat(sim.network.now()).isGreaterThan(Duration.ofSeconds(8));

        sim.await(server::isClosed);
        assertThat(server.bytes.toByteArray()).isEqualTo(CONTENT);
        assertThat(server.failure == null).as("the stream looks whole").isEqualTo(ending != Ending.NONE);
    }

    @Test
    void silentPeersCostTheExitOneTimeout() {
        List<Recorder> clients = List.of(client, sim.connect(), sim.connect());
        sim.cut();
        clients.forEach(each -> sim.succeed(each.write("lost")));
        runExitHook();
        assertThat(sim.network.now().toSeconds()).isEqualTo(30);
    }

    @Test
    void aPeerThatAnswersAndTakesNothingCannotHoldTheExit() {
        server.channel.config().setAutoRead(false);
        client.write(new byte[1 << 20]);
        sim.succeed(client.channel.shutdownOutput());
        runExitHook();
        assertThat(sim.network.now().toSeconds()).isBetween(30L, 50L);

        server.write("still open");
        sim.await(() -> client.text().equals("still open"));
    }

    @Test
    void anIdleChannelNeitherHoldsTheExitNorIsClosedByIt() {
        sim.succeed(client.write("done"));
        sim.run(SECOND);
        Duration before = sim.network.now();
        runExitHook();
        assertThat(sim.network.now()).isEqualTo(before);

        server.write("still open");
        sim.await(() -> client.text().equals("still open"));
    }

    @ParameterizedTest
    @EnumSource
    void afterOurHookOnlyAnAckIsSuccess(Ending ending, @TempDir Path folder) throws IOException {
        Path file = Files.writeString(folder.resolve("file"), "b");
        runExitHook();
        List<ChannelFuture> futures;
        try (var unused = sim.cut()) {
            futures = List.of(
                    client.write("a"),
                    client.channel.writeAndFlush(new DefaultFileRegion(file.toFile(), 0, 1)),
                    client.channel.writeAndFlush(Unpooled.EMPTY_BUFFER),
                    client.write("c"),
                    ending == Ending.NONE ? client.write("") : end(ending));
            sim.run(Duration.ofSeconds(10));
            assertThat(futures).noneMatch(ChannelFuture::isDone);
        }
        futures.forEach(sim::succeed);
        sim.cut();
        sim.await(server::isClosed);
        assertThat(server.text()).isEqualTo("abc");
        assertThat(server.failure == null).as("the stream looks whole").isEqualTo(ending != Ending.NONE);
    }

    @Test
    void aWriteFromBeforeOurHookThatFindsRoomAfterItNeedsItsAckToo() {
        byte[] content = Recorder.random(1, 300_000);
        server.channel.config().setAutoRead(false);
        ChannelFuture write = client.write(content);
        sim.run(SECOND);
        runExitHook();
        try (var unused = sim.network.drop(packet -> packet.payload().length > 256)) {
            server.channel.config().setAutoRead(true);
            sim.run(SECOND);
            assertThat(write.isDone()).isFalse();
        }
        sim.succeed(write);
        sim.cut();
        sim.run(SECOND);
        assertThat(server.bytes.toByteArray()).isEqualTo(content);
    }

    @ParameterizedTest
    @EnumSource
    void afterOurHookSilenceIsAFailure(Ending ending) {
        runExitHook();
        sim.cut();
        ChannelFuture write = client.write("lost");
        ChannelFuture last = ending == Ending.NONE ? write : end(ending);
        assertThat(sim.failure(write)).isInstanceOf(IOException.class);
        Throwable told = sim.failure(last);
        if (ending == Ending.NONE) {
            assertThat(client.failure).hasMessageStartingWith("Connection timed out");
        } else {
            assertThat(told).hasMessageContaining("did not acknowledge");
        }
        assertThat(sim.network.now().toSeconds()).isEqualTo(30);
    }

    @ParameterizedTest
    @ValueSource(ints = {-1, 0})
    void afterOurHookAChannelWhosePeerHasLeftClosesAtOnce(int peersLinger) {
        client.channel.config().setAllowHalfClosure(true);
        sim.succeed(client.write("read"));
        sim.run(SECOND);
        server.channel.config().setSoLinger(peersLinger);
        server.channel.close();
        sim.run(SECOND);
        runExitHook();
        sim.succeed(client.channel.close());
        assertThat(sim.network.now().toSeconds()).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"stack", "manager", "device"})
    void closingWhatIsUnderAChannelDeliversFirst(String what) throws Exception {
        sim.network.rate(1_000_000).loss(0.1);
        sim.succeed(client.write(CONTENT));
        sim.succeed(client.channel.close());
        AutoCloseable closing = switch (what) {
            case "stack" -> sim.clients.rxe();
            case "manager" -> sim.clients;
            default -> sim.clients.rxe().devices().get(0);
        };
        closing.close();

        sim.await(server::isClosed);
        assertThat(server.bytes.toByteArray()).isEqualTo(CONTENT);
        assertThat(server.failure).isNull();
    }

    @Test
    void aChannelThatIsOpenWhenItsStackClosesIsResetAfterItsBytes() {
        sim.network.rate(1_000_000);
        sim.succeed(client.write(CONTENT));
        sim.clients.close();
        sim.await(server::isClosed);
        assertThat(server.bytes.toByteArray()).isEqualTo(CONTENT);
        assertThat(server.failure).hasMessage("Connection reset by peer");
    }

    @Test
    void anInterruptedThreadThatClosesTheStackDeliversToo() {
        sim.network.rate(1_000_000);
        sim.succeed(client.write(CONTENT));

        Thread.currentThread().interrupt();
        sim.clients.close();

        assertThat(Thread.interrupted()).isTrue();
        sim.await(server::isClosed);
        assertThat(server.bytes.toByteArray()).isEqualTo(CONTENT);
    }

    /** The shared stack closes with its last connection, which may be before the channel does. */
    @Test
    void aChannelThatEndedBeforeItsStackClosedClosesWithoutAnError() {
        client.channel.config().setAllowHalfClosure(true);
        sim.cut();
        sim.succeed(client.write("lost"));
        sim.await(() -> client.failure != null);

        sim.clients.close();

        sim.succeed(client.channel.close());
    }

    @Test
    void afterOurHookAHalfCloseSucceedsBeforeTheCloseBehindIt() {
        runExitHook();
        List<String> order = new ArrayList<>();
        ChannelFuture close;
        try (var unused = sim.cut()) {
            client.write("last");
            client.channel.shutdownOutput().addListener(done -> order.add("half-close " + done.isSuccess()));
            close = client.channel.close().addListener(done -> order.add("close " + done.isSuccess()));
        }

        sim.succeed(close);

        assertThat(order).containsExactly("half-close true", "close true");
    }

    private ChannelFuture end(Ending ending) {
        return switch (ending) {
            case NONE -> client.channel.newSucceededFuture();
            case HALF_CLOSE -> client.channel.shutdownOutput();
            case CLOSE -> client.channel.close();
        };
    }

    private void runExitHook() {
        Internals.STACK.of(sim.clients.rxe()).onExit();
    }
}
