package io.jrxe.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultFileRegion;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import java.io.IOException;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** However a stream ends, its reader gets what arrived, and is told whether that was all. */
@SuppressWarnings({"FutureReturnValueIgnored", "try"})
class LastBytesTest {
    private static final Duration SECOND = Duration.ofSeconds(1);

    @AutoClose
    private final SimulatedChannels sim = new SimulatedChannels(1);

    private final Channel listener = sim.listen();
    private final Recorder client = sim.connect();
    private final Recorder server = sim.accept();

    @TempDir
    private Path folder;

    enum Ending {
        CLOSE,
        RESET,
        SILENCE,
        OWN_STACK_CLOSES
    }

    @ParameterizedTest
    @CsvSource({
        "CLOSE,true,", "CLOSE,false,",
        "RESET,true,Connection reset", "RESET,false,Connection reset",
        "SILENCE,true,Connection timed out", "OWN_STACK_CLOSES,true,Connection reset"
    })
    void aPausedReaderWhoseWriteFailsStillGetsItsBytes(Ending ending, boolean autoClose, String error) {
        server.channel.config().setAutoRead(false).setAutoClose(autoClose);
        client.write("last words");
        sim.run(SECOND);
        switch (ending) {
            case CLOSE -> client.channel.close();
            case RESET -> reset(client);
            case SILENCE -> sim.cut();
            case OWN_STACK_CLOSES -> sim.servers.close();
        }
        sim.run(Duration.ofMinutes(1));

        assertThat(sim.failure(server.write("heartbeat"))).isInstanceOf(IOException.class);
        assertThat(server.channel.isWritable()).isFalse();
        sim.run(SECOND);
        if (!autoClose) {
            server.channel.config().setAutoRead(true);
        }
        sim.await(server::isClosed);
        assertThat(server.text()).isEqualTo("last words");
        if (error == null) {
            assertThat(server.failure).isNull();
        } else {
            assertThat(server.failure).hasMessageStartingWith(error);
        }
    }

    @Test
    void aReaderThatWaitsToBeWritableClosesWhenItsPeerDies() {
        server.channel.pipeline().addLast(new ChannelInboundHandlerAdapter() {
            @Override
            public void channelWritabilityChanged(ChannelHandlerContext context) {
                context.channel().config().setAutoRead(context.channel().isWritable());
            }
        });
        client.channel.config().setAutoRead(false);
        server.write(new byte[4 << 20]);
        sim.run(SECOND);
        client.write("unread");
        sim.run(SECOND);
        assertThat(server.text()).isEmpty();

        sim.cut();

        sim.await(server::isClosed);
        assertThat(server.text()).isEqualTo("unread");
        assertThat(server.failure).hasMessageStartingWith("Connection timed out");
    }

    @Test
    void anEmptyWriteBehindAFailedOneFailsToo() {
        reset(client);
        sim.network.run(SECOND);

        ChannelFuture first = server.write("too late");
        ChannelFuture marker = server.channel.writeAndFlush(Unpooled.EMPTY_BUFFER);

        assertThat(sim.failure(first)).isInstanceOf(IOException.class);
        assertThat(sim.failure(marker)).isInstanceOf(IOException.class);
    }

    @Test
    void aWriteThatFailsFirstDoesNotHideAReset() {
        reset(client);
        sim.network.run(SECOND);
        server.write("too late");
        sim.await(server::isClosed);
        assertThat(server.failure).hasMessage("Connection reset by peer");
    }

    @Test
    void aReaderGetsItsBytesBeforeAFailedWritesListenerCloses() {
        client.write(new byte[200_000]);
        client.channel.close();
        sim.network.run(SECOND);
        server.write("too late").addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
        sim.await(server::isClosed);
        assertThat(server.bytes.size()).isEqualTo(200_000);
    }

    @Test
    void aShutdownOfTheInputKeepsWhatHadArrived() {
        server.channel.config().setAutoRead(false);
        client.write("before");
        sim.run(SECOND);
        server.channel.shutdownInput();
        sim.succeed(client.write(new byte[1 << 20]));
        server.channel.config().setAutoRead(true);
        sim.run(SECOND);
        assertThat(server.text()).isEqualTo("before");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void flushedWritesThatTheEndOvertakesStillArrive(boolean halfClose) throws IOException {
        byte[] content = Recorder.random(1, 3 << 20);
        Path file = Files.write(folder.resolve("file"), content);
        server.channel.config().setAutoRead(false);
        client.channel.write(Unpooled.wrappedBuffer(content, 0, 1 << 20));
        client.channel.write(new DefaultFileRegion(file.toFile(), 1 << 20, 1 << 20));
        ChannelFuture last = client.channel.writeAndFlush(Unpooled.wrappedBuffer(content, 2 << 20, 1 << 20));
        sim.succeed(halfClose ? client.channel.shutdownOutput() : client.channel.close());
        assertThat(last.cause())
                .as("the peer had no room, so nothing is promised")
                .isNotNull();

        sim.run(Duration.ofSeconds(20));
        server.channel.config().setAutoRead(true);
        sim.await(server::isClosed);
        assertThat(server.bytes.toByteArray()).isEqualTo(content);
        assertThat(server.failure).isNull();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anEndThatCutsOffFlushedWritesIsAReset(boolean halfClose) {
        byte[] content = Recorder.random(1, 8 << 20);
        client.write(content);
        sim.succeed(halfClose ? client.channel.shutdownOutput() : client.channel.close());
        sim.await(server::isClosed);
        assertThat(server.bytes.size()).isBetween(4 << 20, 5 << 20);
        assertThat(server.bytes.toByteArray()).isEqualTo(Arrays.copyOf(content, server.bytes.size()));
        assertThat(server.failure).hasMessage("Connection reset by peer");
    }

    @Test
    void closedChannelsHoldBoundedMemoryForBoundedTime() {
        byte[] content = new byte[4 << 20];
        sim.server.childOption(ChannelOption.AUTO_READ, false);
        listener.close();
        sim.listen();
        List<Recorder> readers = new ArrayList<>();
        for (int i = 0; i < 20; i++) {
            Recorder writer = sim.connect();
            readers.add(sim.accept());
            writer.write(content);
            writer.channel.close();
        }
        sim.run(SECOND);
        assertThat(sim.openIds()).as("those past 64 MiB were reset at once").isLessThan(2 * 20);

        sim.run(Duration.ofSeconds(41));
        assertThat(sim.openIds()).isEqualTo(3);
        for (Recorder reader : readers) {
            reader.channel.config().setAutoRead(true);
            sim.await(reader::isClosed);
            assertThat(reader.failure).hasMessage("Connection reset by peer");
        }
        client.write(content);
        client.channel.close();
        sim.await(server::isClosed);
        assertThat(server.bytes.size()).as("the room is free again").isEqualTo(content.length);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFileThatIsTooShortResetsThePeerAfterWhatWasWritten(boolean autoClose) throws IOException {
        Path file = Files.writeString(folder.resolve("file"), "half");
        client.channel.config().setAutoRead(false).setAutoClose(autoClose);
        server.write("unread");
        sim.run(SECOND);
        try (var unused = sim.cut()) {
            sim.succeed(client.write("header, "));
            assertThat(sim.failure(client.channel.writeAndFlush(new DefaultFileRegion(file.toFile(), 0, 8))))
                    .isInstanceOf(IOException.class);
            sim.run(SECOND);
        }
        sim.await(server::isClosed);
        assertThat(server.text()).isEqualTo("header, half");
        assertThat(server.failure).hasMessage("Connection reset by peer");

        client.channel.config().setAutoRead(true);
        sim.await(client::isClosed);
        assertThat(client.text()).isEqualTo("unread");
        assertThat(client.failure).hasMessageStartingWith("Connection reset: a write failed");
    }

    @Test
    void aResetAfterAHalfCloseLeavesTheStreamWhole() {
        server.channel.config().setAutoRead(false);
        client.write("all of it");
        client.channel.shutdownOutput();
        sim.run(SECOND);
        reset(client);
        sim.run(SECOND);
        server.channel.config().setAutoRead(true);
        sim.await(server::isClosed);
        assertThat(server.text()).isEqualTo("all of it");
        assertThat(server.failure).isNull();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anAnswerThatIsLostAfterThePeersHalfCloseIsReported(boolean halfClose) {
        server.channel.config().setAllowHalfClosure(true);
        client.channel.shutdownOutput();
        sim.await(() -> server.events.contains(ChannelInputShutdownEvent.INSTANCE));
        sim.cut();
        sim.succeed(server.write("answer"));
        if (halfClose) {
            server.channel.shutdownOutput();
        }
        sim.await(() -> server.failure != null);
        assertThat(server.failure).isInstanceOf(SocketException.class).hasMessageStartingWith("Connection timed out");
    }

    /** Linux fails its queue pair once it has both, so its last ACK may be missing. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void crossedHalfClosesAndABareDisconnectAreACleanEnd(boolean acknowledged) {
        RawRsocket peer = new RawRsocket(sim);
        peer.connect();
        Recorder reader = sim.accept();
        reader.channel.config().setAutoRead(false);
        sim.network.drop(packet -> !acknowledged && packet.syndrome() >= 0);
        peer.data(0, new byte[100], 100);
        peer.control(RawRsocket.SHUTDOWN);
        reader.write("ours");
        reader.channel.shutdownOutput();
        sim.run(SECOND);
        peer.id.disconnect();
        sim.run(SECOND);

        reader.channel.config().setAutoRead(true);
        sim.await(reader::isClosed);
        assertThat(reader.bytes.size()).isEqualTo(100);
        assertThat(reader.failure).isNull();
    }

    @ParameterizedTest
    @CsvSource({"true,false,REJ", "true,true,DREQ", "false,false,DREQ"})
    void linuxGetsADisconnectRequestOnlyAfterAWholeStream(boolean linux, boolean halfClosed, String expected) {
        RawRsocket peer = new RawRsocket(sim);
        peer.request.put(1, (byte) (linux ? 2 : 0));
        peer.connect();
        Recorder writer = sim.accept();
        if (halfClosed) {
            writer.channel.shutdownOutput();
        }
        sim.run(SECOND);
        List<String> sent = new ArrayList<>();
        sim.network.observe(packet -> {
            if (packet.destinationQp() == 1) {
                sent.add(packet.payload()[17] == 0x12 ? "REJ" : packet.payload()[17] == 0x15 ? "DREQ" : "other");
            }
        });
        reset(writer);
        sim.run(Duration.ofMinutes(1));
        assertThat(sent).containsOnly(expected);
    }

    private static void reset(Recorder end) {
        end.channel.config().setSoLinger(0);
        end.channel.close();
    }
}
