package io.jrxe.netty;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.cma.CmCounter;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;
import java.net.SocketException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings({"FutureReturnValueIgnored", "try"})
class EndingTest {
    @AutoClose
    private final SimulatedChannels sim = new SimulatedChannels(1);

    private final Channel listener = sim.listen();
    private final Recorder client = sim.connect();
    private final Recorder server = sim.accept();

    @Test
    void whatWasWrittenArrivesAfterTheCloseAndTheLoopsEnd() {
        byte[] content = Recorder.random(1, 200_000);
        server.channel.config().setAutoRead(false);
        try (var unused = sim.cut()) {
            sim.succeed(client.write(content));
            sim.succeed(client.channel.close());
            sim.network.run(Duration.ofSeconds(5));
        }
        sim.network.run(Duration.ofMinutes(5));
        assertThat(sim.openIds()).as("the listener's").isOne();

        server.channel.config().setAutoRead(true);
        sim.await(server::isClosed);
        assertThat(server.bytes.toByteArray()).isEqualTo(content);
        assertThat(server.failure).isNull();
    }

    @Test
    void aCloseTowardsADeadPeerEnds() {
        sim.cut();
        client.write("lost");
        client.channel.close();

        sim.run(Duration.ofSeconds(41));
        assertThat(sim.clients.counter(CmCounter.OPEN_IDS)).isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aDeadPeerIsNoticed(boolean busy) {
        sim.cut();
        if (busy) {
            client.write("anyone there?");
        }

        sim.await(client::isClosed);
        assertThat(sim.network.now().toSeconds()).isEqualTo(busy ? 30 : 40);
        assertThat(client.failure).isInstanceOf(SocketException.class).hasMessageStartingWith("Connection timed out");
        sim.await(server::isClosed);
        listener.close();
        sim.await(() -> sim.openIds() == 0);
    }

    @Test
    void thePeerTimeoutIsAnOption() {
        sim.client.option(RdmaChannelOption.PEER_TIMEOUT_MILLIS, 900);
        Recorder impatient = sim.connect();
        sim.cut();

        sim.await(impatient::isClosed);
        assertThat(sim.network.now()).isBetween(Duration.ofMillis(1100), Duration.ofMillis(1400));
    }

    /** Netty sets a child's options after its first request has left. */
    @Test
    void aChildsPeerTimeoutHoldsBeforeItsFirstAck() {
        try (SimulatedChannels deaf = new SimulatedChannels(1)) {
            deaf.server.childOption(RdmaChannelOption.PEER_TIMEOUT_MILLIS, 900);
            deaf.listen();
            deaf.network.drop(packet -> packet.opcode() < 0x20); // all but the connection manager's
            deaf.connect();

            deaf.await(deaf.accept()::isClosed);
            assertThat(deaf.network.now()).isLessThan(Duration.ofSeconds(2));
        }
    }

    @Test
    void aManualLoopThatShutsDownClosesItsChannels() {
        sim.clientLoop.shutdownGracefully(0, 0, TimeUnit.SECONDS);

        sim.await(() -> client.isClosed() && server.isClosed());
        assertThat(server.failure).isNull();
    }

    @Test
    void aPauseOfTwentySecondsIsSurvivedAgainAndAgain() {
        for (int pause = 1; pause <= 3; pause++) {
            try (var unused = sim.cut()) {
                client.write("a");
                server.write("b");
                sim.run(Duration.ofSeconds(20));
            }
            int expected = pause;
            sim.await(() -> server.bytes.size() == expected && client.bytes.size() == expected);
            sim.run(Duration.ofSeconds(1));
        }
        assertThat(client.channel.isActive() && server.channel.isActive()).isTrue();
    }

    @Test
    void lingerHoldsTheCloseUntilThePeerHasEverything() {
        client.channel.config().setSoLinger(10);
        ChannelFuture close;
        try (var unused = sim.cut()) {
            client.write("last words");
            close = client.channel.close();
            sim.run(Duration.ofSeconds(3));
            assertThat(close.isDone()).isFalse();
        }

        sim.succeed(close);
        assertThat(server.text()).isEqualTo("last words");
        assertThat(sim.network.now()).isLessThan(Duration.ofSeconds(5));
    }

    @Test
    void lingerEndsAtItsTime() {
        client.channel.config().setSoLinger(2);
        sim.cut();

        sim.succeed(client.channel.close());
        assertThat(sim.network.now().toSeconds()).isEqualTo(2);
    }

    @Test
    void aResetComesAfterTheBytesBeforeIt() {
        client.channel.config().setSoLinger(0);
        client.write("last words");
        client.channel.close();

        sim.await(server::isClosed);
        assertThat(server.text()).isEqualTo("last words");
        assertThat(server.failure).hasMessage("Connection reset by peer");
    }

    @Test
    void aWriteToAClosedPeerFailsAndLosesNothingThatCame() {
        client.write("last words");
        client.channel.close();
        sim.network.run(Duration.ofSeconds(1));

        ChannelFuture write = server.write("too late");
        sim.await(server::isClosed);
        assertThat(write.cause()).isInstanceOf(SocketException.class).hasMessageStartingWith("Broken pipe");
        assertThat(server.text()).isEqualTo("last words");
    }

    @Test
    void anEndlessProducerEndsWithItsPeer() {
        Runnable produce = () -> {
            while (server.channel.isWritable()) {
                server.write(new byte[100_000]);
            }
        };
        server.channel.pipeline().addFirst(new ChannelInboundHandlerAdapter() {
            @Override
            public void channelWritabilityChanged(ChannelHandlerContext context) {
                produce.run();
            }
        });
        client.write("last words");
        client.channel.close();
        sim.network.run(Duration.ofSeconds(1));

        produce.run();
        sim.await(server::isClosed);
        assertThat(server.text()).isEqualTo("last words");
    }

    @Test
    void aLingeringCloseCompletesTheWritesBeforeItAndFailsLaterOnes() {
        client.channel.config().setSoLinger(10);
        client.channel.write(Unpooled.copiedBuffer("a", UTF_8)).addListener(ChannelFutureListener.CLOSE);
        ChannelFuture flushedBefore = client.write("b");

        assertThat(sim.failure(client.write("c"))).isInstanceOf(ClosedChannelException.class);
        sim.succeed(flushedBefore);
        sim.await(server::isClosed);
        assertThat(server.text()).isEqualTo("ab");
    }

    @Test
    void aWriterThatWaitsForRoomHearsOfTheClose() {
        server.channel.config().setAutoRead(false);
        client.channel.config().setAllowHalfClosure(true);
        ChannelFuture write = client.write(new byte[1 << 20]);
        sim.run(Duration.ofSeconds(1));

        server.channel.close();
        assertThat(sim.failure(write)).hasMessageStartingWith("Broken pipe");
    }

    @Test
    void aHalfClosedChannelStillCarriesTheOtherDirection() {
        server.channel.config().setAllowHalfClosure(true);
        client.write("question");
        client.channel.shutdownOutput();
        sim.await(server.channel::isInputShutdown);
        assertThat(server.text()).isEqualTo("question");
        assertThat(server.events)
                .containsExactly(ChannelInputShutdownEvent.INSTANCE, ChannelInputShutdownReadComplete.INSTANCE);

        server.write("answer");
        server.channel.shutdownOutput();
        sim.await(client::isClosed);
        assertThat(client.text()).isEqualTo("answer");
        assertThat(client.failure).isNull();
    }

    @Test
    void afterAShutdownOfTheInputThePeerIsNotHeldBack() {
        server.channel.shutdownInput();

        sim.succeed(client.write(new byte[8 << 20]));
        assertThat(server.bytes.size()).isZero();
    }
}
