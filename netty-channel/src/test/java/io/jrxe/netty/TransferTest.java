package io.jrxe.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.verbs.Counter;
import io.jrxe.verbs.Device;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelOption;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@SuppressWarnings("FutureReturnValueIgnored")
class TransferTest {
    private static final int MIB = 1 << 20;

    @AutoClose
    private final SimulatedChannels sim = new SimulatedChannels(1);

    static LongStream seeds() {
        return LongStream.range(0, Long.getLong("jrxe.seeds", 40));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void randomTrafficOnABadNetworkArrivesWholeAndInOrder(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        try (SimulatedChannels bad = new SimulatedChannels(seed)) {
            bad.network.loss(0.03).duplication(0.02).reordering(0.05);
            bad.client.option(ChannelOption.ALLOW_HALF_CLOSURE, true);
            bad.server.childOption(ChannelOption.ALLOW_HALF_CLOSURE, true);
            bad.listen();
            List<Recorder> ends = List.of(bad.connect(), bad.accept());
            List<ByteArrayOutputStream> written = List.of(new ByteArrayOutputStream(), new ByteArrayOutputStream());
            for (int step = 0; step < 150; step++) {
                int side = random.nextInt(2);
                Recorder end = ends.get(side);
                switch (random.nextInt(8)) {
                    case 0 -> end.channel.config().setAutoRead(random.nextBoolean());
                    case 1 -> end.channel.config().setReceiveBufferSize(1 + random.nextInt(1 << random.nextInt(20)));
                    case 2 -> end.channel.config().setSendBufferSize(1 + random.nextInt(1 << random.nextInt(20)));
                    case 3 -> bad.run(Duration.ofNanos(random.nextInt(2_000_000)));
                    default -> {
                        byte[] content = Recorder.random(random.nextLong(), random.nextInt(1 << random.nextInt(19)));
                        written.get(side).writeBytes(content);
                        end.write(content);
                    }
                }
            }
            for (Recorder end : ends) {
                end.channel.config().setAutoRead(true);
                end.write("").addListener(done -> end.channel.shutdownOutput());
            }

            bad.await(() -> ends.stream().allMatch(end -> end.channel.isShutdown()));
            for (int side = 0; side < 2; side++) {
                assertThat(ends.get(side).failure).isNull();
                assertThat(Arrays.mismatch(
                                ends.get(side).bytes.toByteArray(),
                                written.get(1 - side).toByteArray()))
                        .isEqualTo(-1);
                ends.get(side).channel.close();
            }
            bad.await(() -> bad.openIds() == 1);
        }
    }

    @Test
    void aSlowReaderHoldsItsWriterBackInSilence() {
        sim.server.childOption(ChannelOption.AUTO_READ, false);
        sim.listen();
        Recorder client = sim.connect();
        Recorder server = sim.accept();
        byte[] content = Recorder.random(1, 8 * MIB);
        ChannelFuture write = client.write(content);
        sim.run(Duration.ofSeconds(100)); // until the flow's pings have ended
        List<Integer> sizes = new ArrayList<>();
        sim.network.observe(packet -> sizes.add(packet.payload().length));

        sim.run(Duration.ofMinutes(2));
        assertThat(sizes).as("keepalives and their ACKs").containsOnly(0).hasSize(2 * 2 * 12);
        assertThat(write.isDone()).isFalse();
        assertThat(client.channel.isWritable()).isFalse();

        server.channel.config().setAutoRead(true);
        sim.await(() -> server.bytes.size() == content.length);
        assertThat(server.bytes.toByteArray()).isEqualTo(content);
        sim.succeed(write);
        assertThat(client.channel.isWritable()).isTrue();
    }

    @Test
    void theBuffersGrowToFillALongPath() {
        sim.network.latency(Duration.ofMillis(20)).rate(400_000_000);
        sim.listen();
        Recorder client = sim.connect();
        Recorder server = sim.accept();
        client.write(new byte[96 * MIB]);
        sim.await(() -> server.bytes.size() >= 48 * MIB);

        Duration start = sim.network.now();
        sim.await(() -> server.bytes.size() == 96 * MIB);
        assertThat(48.0 * MIB * 8 / sim.network.now().minus(start).toNanos())
                .as("Gbit/s")
                .isGreaterThan(0.34);
    }

    @Test
    void creditAndSequenceNumbersWrap() {
        sim.listen();
        Recorder client = sim.connect();
        Recorder server = sim.accept();

        for (int count = 1; count <= 70_000; count++) {
            int expected = count;
            client.write(new byte[] {(byte) count});
            sim.await(() -> server.bytes.size() == expected);
        }
        assertThat(server.failure).isNull();
    }

    @Test
    void oneFlushOfManyChannelsIsOneBatchForEachFlow() {
        sim.listen();
        List<Recorder> clients = Stream.generate(sim::connect).limit(20).toList();
        List<Recorder> servers = Stream.generate(sim::accept).limit(20).toList();
        sim.run(Duration.ofSeconds(1));
        Device device = sim.clients.rxe().devices().get(0);
        long calls = device.counter(Counter.SEND_CALLS);
        long packets = device.counter(Counter.SENT_PKTS);

        clients.forEach(client -> client.write("one"));
        clients.forEach(client -> client.write("two"));
        sim.await(() -> servers.stream().allMatch(server -> server.text().equals("onetwo")));

        int flows = Math.min(20, Math.max(4, 2 * Runtime.getRuntime().availableProcessors()));
        assertThat(device.counter(Counter.SEND_CALLS) - calls).isEqualTo(flows);
        assertThat(device.counter(Counter.SENT_PKTS) - packets).isEqualTo(20);
    }

    @Test
    void aFlushLeavesEvenIfItsLoopNeverComesBack() {
        sim.listen();
        Recorder client = sim.connect();
        Recorder server = sim.accept();

        client.write("hello");
        sim.network.run(Duration.ofMillis(2));
        sim.serverLoop.runNow();
        assertThat(server.text()).isEqualTo("hello");
    }

    @Test
    void aWriterThatFeedsItselfLetsItsLoopRunOtherTasks() {
        sim.listen();
        Recorder client = sim.connect();
        Recorder server = sim.accept();
        AtomicInteger written = new AtomicInteger();
        client.write("x").addListener(new ChannelFutureListener() {
            @Override
            public void operationComplete(ChannelFuture done) {
                if (written.incrementAndGet() < 10_000) {
                    client.channel.write(Unpooled.copyBoolean(true)).addListener(this);
                    client.channel.flush();
                }
            }
        });

        assertThat(written).hasValueLessThan(1000);
        sim.await(() -> server.bytes.size() == 10_000);
    }

    @Test
    void aChannelMovesToAnotherLoopWithItsUnreadBytes() {
        sim.listen();
        Recorder client = sim.connect();
        Recorder server = sim.accept();
        sim.succeed(server.channel.deregister());
        client.write("while away");
        sim.run(Duration.ofSeconds(1));
        assertThat(server.text()).isEmpty();

        sim.succeed(sim.client.config().group().register(server.channel));
        sim.await(() -> server.text().equals("while away"));
    }
}
