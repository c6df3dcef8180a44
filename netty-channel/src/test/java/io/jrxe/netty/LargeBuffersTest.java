package io.jrxe.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.sim.SimulatedNetwork;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelOption;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Buffers that are lent in place of a copy, and those that are filled straight from packets. */
@SuppressWarnings({"FutureReturnValueIgnored", "try"})
class LargeBuffersTest {
    private static final int LARGE = 128 << 10;

    private final UnpooledByteBufAllocator allocator = new UnpooledByteBufAllocator(true);

    @AutoClose
    private final SimulatedChannels sim = new SimulatedChannels(1);

    private Recorder client;
    private Recorder server;

    @Test
    void aLentWriteAndThoseBehindItSucceedAtItsAck() {
        connect(Duration.ofNanos(100));
        List<ChannelFuture> writes;
        try (SimulatedNetwork.Rule unused = sim.cut()) {
            writes = List.of(client.write("head"), writeAndReuse(Recorder.random(1, LARGE)), client.write("tail"));
            sim.run(Duration.ofMillis(50));
            assertThat(writes.stream().map(ChannelFuture::isDone)).containsExactly(true, false, false);
        }

        writes.forEach(sim::succeed);
        sim.await(() -> server.bytes.size() == LARGE + 8);
        assertThat(Arrays.copyOfRange(server.bytes.toByteArray(), 4, 4 + LARGE)).isEqualTo(Recorder.random(1, LARGE));
    }

    @Test
    void onALongPathAWriteIsCopiedAndDoesNotWait() {
        connect(Duration.ofMillis(1));
        assertThat(writeAndReuse(Recorder.random(1, LARGE)).isSuccess()).isTrue();

        sim.await(() -> server.bytes.size() == LARGE);
        assertThat(server.bytes.toByteArray()).isEqualTo(Recorder.random(1, LARGE));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLentWriteThatTheEndOvertakesSucceedsAndArrives(boolean closes) {
        connect(Duration.ofNanos(100));
        try (SimulatedNetwork.Rule unused = sim.cut()) {
            ChannelFuture write = writeAndReuse(Recorder.random(1, LARGE));
            assertThat(write.isDone()).isFalse();
            sim.succeed(closes ? client.channel.close() : client.channel.shutdownOutput());
            sim.succeed(write);
        }

        sim.await(server::isClosed);
        assertThat(server.failure).isNull();
        assertThat(server.bytes.toByteArray()).isEqualTo(Recorder.random(1, LARGE));
    }

    @Test
    void aWriteByTheListenerOfOneThatAHalfCloseOvertakesIsNotLent() {
        connect(Duration.ofNanos(100));
        try (SimulatedNetwork.Rule unused = sim.cut()) {
            writeAndReuse(Recorder.random(1, LARGE / 2))
                    .addListener(done -> writeAndReuse(Recorder.random(2, LARGE / 2)));
            sim.succeed(client.channel.shutdownOutput());
        }

        sim.await(server::isClosed);
        assertThat(server.bytes.toByteArray())
                .startsWith(Recorder.random(1, LARGE / 2))
                .endsWith(Recorder.random(2, LARGE / 2))
                .hasSize(LARGE);
    }

    @Test
    void aLentWriteFailsIfItsConnectionIsGoneBeforeItsLoopLooks() {
        connect(Duration.ofNanos(100));
        client.channel.config().setAllowHalfClosure(true);
        sim.cut();
        ChannelFuture write = writeAndReuse(Recorder.random(1, LARGE));
        sim.network.run(Duration.ofMinutes(1));

        assertThat(sim.failure(write)).hasMessageContaining("timed out");
    }

    @Test
    void aResetSendsNothingOfWhatALentBufferLaterHolds() {
        connect(Duration.ofNanos(100));
        client.channel.config().setSoLinger(0);
        try (SimulatedNetwork.Rule unused = sim.cut()) {
            ChannelFuture write = writeAndReuse(Recorder.random(1, LARGE));
            client.channel.close();
            assertThat(sim.failure(write)).isInstanceOf(IOException.class);
        }

        server.write("anyone there?");
        sim.await(server::isClosed);
        assertThat(server.bytes.toByteArray()).isEqualTo(Arrays.copyOf(Recorder.random(1, LARGE), server.bytes.size()));
    }

    @Test
    void aLentWriteToASilentPeerFails() {
        connect(Duration.ofNanos(100));
        sim.cut();
        assertThat(sim.failure(writeAndReuse(Recorder.random(1, LARGE)))).isInstanceOf(IOException.class);
        assertThat(client.failure).hasMessageContaining("timed out");
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5, 6, 7, 8})
    void lentAndCopiedBytesKeepTheirOrderOnABadNetwork(long seed) {
        connect(Duration.ofNanos(100));
        sim.network.loss(0.02).reordering(0.02);
        SplittableRandom random = new SplittableRandom(seed);
        ByteArrayOutputStream written = new ByteArrayOutputStream();
        ChannelFuture last = null;
        for (int step = 0; step < 60; step++) {
            byte[] content =
                    Recorder.random(random.nextLong(), random.nextInt(random.nextBoolean() ? 20_000 : 600_000));
            written.writeBytes(content);
            last = writeAndReuse(content);
            server.channel.config().setAutoRead(random.nextInt(4) != 0);
            sim.run(Duration.ofNanos(random.nextInt(300_000)));
        }
        server.channel.config().setAutoRead(true);
        last.addListener(ChannelFutureListener.CLOSE);

        sim.await(server::isClosed);
        assertThat(Arrays.mismatch(server.bytes.toByteArray(), written.toByteArray()))
                .isEqualTo(-1);
        assertThat(allocator.metric().usedDirectMemory()).isZero();
    }

    @Test
    void bulkGoesStraightToTheChannelsBuffersAndACloseFreesThem() {
        connect(Duration.ofNanos(100));
        client.write(new byte[4 * LARGE]);
        sim.await(() -> server.bytes.size() == 4 * LARGE);
        server.channel.config().setAutoRead(false);
        sim.succeed(client.write(new byte[LARGE]));

        assertThat(allocator.metric().usedDirectMemory()).isGreaterThanOrEqualTo(LARGE);
        sim.succeed(server.channel.close());
        assertThat(allocator.metric().usedDirectMemory()).isZero();
    }

    private void connect(Duration latency) {
        sim.network.latency(latency);
        sim.server.childOption(ChannelOption.ALLOCATOR, allocator);
        sim.listen();
        client = sim.connect();
        server = sim.accept();
        client.write(new byte[10_000]); // its ACK comes at once, and so times the round trip
        sim.run(Duration.ofMillis(50));
        server.bytes.reset();
    }

    /** As a user may, it overwrites the memory as soon as the write is done. */
    private ChannelFuture writeAndReuse(byte[] content) {
        return client.write(content).addListener(done -> Arrays.fill(content, (byte) 0xDD));
    }
}
