package io.jrxe.verbs;

import static io.jrxe.testing.Side.spinUntil;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jrxe.testing.Fabric;
import io.jrxe.testing.QpSetup;
import io.jrxe.testing.Side;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Real threads on real sockets. The ACK timer is off where a resend could hide a packet that nobody sent. */
@ParameterizedClass
@EnumSource(names = {"NATIVE", "NIO"})
class ThreadsTest {
    @ParameterizedTest
    @ValueSource(strings = {"region", "domain", "device"})
    void aCloseWaitsForTheFlushThatIsForcingItsMemory(String what) throws Exception {
        try (Fabric.Devices devices = Fabric.NIO.open()) {
            Fabric.Connection link = devices.connect();
            CompletableFuture<Void> forcing = new CompletableFuture<>();
            CompletableFuture<Void> forced = new CompletableFuture<>();
            FailingMemory memory = new FailingMemory(8, (byte) 0);
            MemoryRegion region = memory.register(link.b().domain);
            memory.failAfter(1, () -> {
                forcing.complete(null);
                forced.join();
            });
            link.a().post(new SendRequest().flush(region.remote(), FlushType.PERSISTENT));
            forcing.get();
            link.b().region.close(); // another region does not wait

            Thread closer = new Thread(
                    switch (what) {
                        case "region" -> region::close;
                        case "domain" -> link.b().domain::close;
                        default -> devices.other()::close;
                    });
            closer.start();
            Side.spinUntil(() ->
                    !closer.isAlive() || Arrays.toString(closer.getStackTrace()).contains("StorageSync.await"));
            boolean waited = closer.isAlive();
            forced.complete(null);
            closer.join();
            assertThat(waited).isTrue();
        }
    }

    private static final VarHandle LONGS = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

    private final Fabric.Devices devices;
    private final Side a;
    private final Side b;

    ThreadsTest(Fabric fabric) {
        devices = fabric.open();
        Fabric.Connection link = devices.connect();
        a = link.a();
        b = link.b();
    }

    @AfterEach
    void close() {
        devices.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"queue", "channel", "byte", "event"})
    void aWaitEndsOnAnInterruptAndWhenItsDeviceCloses(String what) {
        CompletionChannel channel = b.device.createCompletionChannel();
        Duration forEver = Duration.ofSeconds(Long.MAX_VALUE);
        Callable<?> wait = switch (what) {
            case "queue" -> () -> b.cq.await(new Completion(), forEver);
            case "channel" -> () -> channel.await(forEver);
            case "byte" -> () -> b.region.awaitByte(0, (byte) 1, forEver);
            default -> () -> b.device.awaitEvent(forEver);
        };
        Task interrupted = Task.start(wait).blocked();
        interrupted.thread.interrupt();
        assertThatThrownBy(interrupted::join).hasCauseInstanceOf(InterruptedException.class);
        a.perform(a.request(1).read(b.region.remote())).check();

        List<Task> waiters = List.of(Task.start(wait).blocked(), Task.start(wait));
        b.device.close();
        waiters.forEach(waiter -> assertThatThrownBy(waiter::join).hasCauseInstanceOf(IllegalStateException.class));
    }

    @Test
    void aPendingInterruptDoesNotHarmTheSocket() {
        Thread.currentThread().interrupt();
        a.post(a.request(1).read(b.region.remote()));
        Completion done = new Completion();
        spinUntil(() -> a.cq.poll(done));
        assertThat(Thread.interrupted()).isTrue();
        assertThat(done.isSuccess()).isTrue();
    }

    @Test
    void theLoopSendsWhatAPollerHeldWhenItWentAway() {
        QpSetup patient = new QpSetup();
        patient.timeout = 0;
        Fabric.Connection link = devices.connect(QpType.RC, patient);
        Side poller = link.a();
        Side other = link.b();
        Completion done = new Completion();
        for (int round = 1; round <= 5; round++) {
            long value = round;
            IntStream.range(0, 2000).forEach(unused -> poller.cq.poll(done));
            poller.post(
                    poller.request(1).write(other.region.remote().slice(8, 1)).signalled(false));
            poller.post(poller.request(0).atomicWrite(other.region.iova(), other.region.key(), value));
            spinUntil(() -> (long) LONGS.getVolatile(other.region.buffer(), 0) == value);
            poller.next().check();

            poller.receive(0);
            IntStream.range(0, 2000).forEach(unused -> poller.cq.poll(done));
            other.post(other.request(0));
            spinUntil(() -> poller.cq.poll(done));
            other.next().check();
        }
    }

    @Test
    void aChannelWakesASelectorWithNobodyPolling() throws IOException, InterruptedException {
        CompletionChannel channel = b.device.createCompletionChannel();
        Side server = new Side(b.domain, b.device.createCompletionQueue(4, channel), QpType.UD, builder -> builder);
        Side client = new Side(a.device, QpType.UD);
        Side.connect(client, server, new QpSetup());
        try (Selector selector = Selector.open()) {
            channel.selectable().register(selector, SelectionKey.OP_READ);
            for (int round = 0; round < 3; round++) {
                server.receive(40);
                server.cq.arm();
                assertThat(selector.selectNow(key -> {})).isZero();
                client.post(client.datagram(0, server));
                assertThat(selector.select(key -> {}, Side.PATIENCE.toMillis())).isOne();
                assertThat(channel.await(ZERO)).isSameAs(server.cq);
                server.next().check();
            }
        }
    }

    @Test
    void aHandlerMayCloseItsOwnDevice() throws InterruptedException {
        CountDownLatch closed = new CountDownLatch(1);
        CompletionQueue cq = b.device.createCompletionQueue(4, Runnable::run, queue -> {
            queue.device().close();
            closed.countDown();
        });
        Side server = new Side(b.domain, cq, QpType.RC, builder -> builder);
        Side client = a.sibling();
        Side.connect(client, server, new QpSetup());
        server.receive(0);
        cq.arm();
        client.post(client.request(0));
        assertThat(closed.await(Side.PATIENCE.toSeconds(), TimeUnit.SECONDS)).isTrue();
        assertThat(server.qp.isClosed()).isTrue();
    }

    @Test
    void whoeverSeesTheLastByteOfAWriteSeesAllOfIt() throws Exception {
        int length = 9001;
        Task reader = Task.start(() -> {
            for (int round = 1; round <= 200; round++) {
                assertThat(b.region.awaitByte(length - 1, (byte) round, Side.PATIENCE))
                        .isTrue();
                assertThat(b.bytes(0, length)).isEqualTo(filled(length, round));
                b.perform(b.request(0)
                                .local(b.region, 0, 1)
                                .write(a.region.remote().slice(length, 1)))
                        .check();
            }
            return null;
        });
        for (int round = 1; round <= 200; round++) {
            a.region.buffer().put(filled(length, round));
            a.perform(a.request(length).write(b.region.remote())).check();
            assertThat(a.region.awaitByte(length, (byte) round, Side.PATIENCE)).isTrue();
        }
        reader.join();
    }

    @Test
    void remoteAtomicsAreAtomicAgainstAVarHandle() throws Exception {
        AtomicBoolean stop = new AtomicBoolean();
        ByteBuffer word = b.region.buffer();
        Task local = Task.start(() -> {
            long count = 0;
            for (; !stop.get(); count++) {
                LONGS.getAndAdd(word, 0, 1L);
            }
            return count;
        });
        try {
            for (int i = 1; i <= 5000; i++) {
                a.post(a.request(8)
                        .fetchAndAdd(b.region.iova(), b.region.key(), 1)
                        .signalled(i % 100 == 0));
                if (i % 100 == 0) {
                    a.next().check();
                }
            }
        } finally {
            stop.set(true);
        }
        long expected = (long) local.join() + 5000;
        assertThat((long) LONGS.getVolatile(word, 0)).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void onceARegionHasClosedNoStreamTouchesIt(boolean writing) throws Exception {
        int length = 1 << 20;
        a.allocate(length);
        b.allocate(length);
        ByteBuffer memory = b.region.buffer();
        RemoteRegion target = b.region.remote();
        CountDownLatch flowing = new CountDownLatch(2);
        Task stream = Task.start(() -> {
            Completion last;
            do {
                last = a.perform(
                        writing
                                ? a.request(length).write(target)
                                : a.request(length).read(target));
                flowing.countDown();
            } while (last.isSuccess());
            return last.status();
        });
        flowing.await();

        b.region.close();
        memory.put(0, filled(length, 7));
        // If responses were lost just then, the READ that asks for them again gets no answer.
        assertThat(stream.join()).isIn(CompletionStatus.REMOTE_ACCESS_ERROR, CompletionStatus.RETRY_EXCEEDED);
        assertThat(memory).isEqualTo(ByteBuffer.wrap(filled(length, 7)));
        assertThat(a.region.buffer()).isEqualTo(ByteBuffer.allocate(length));
    }

    @Test
    void manyThreadsShareAQueuePairAndGetEachCompletionOnce() throws Exception {
        Queue<Long> ids = new ConcurrentLinkedQueue<>();
        AtomicLong next = new AtomicLong();
        Callable<?> work = () -> {
            for (int i = 0; i < 250; i++) {
                SendRequest request =
                        new SendRequest().id(next.getAndIncrement()).local(a.region, 0, 8);
                ids.add(a.perform(request.fetchAndAdd(b.region.iova(), b.region.key(), 1))
                        .check()
                        .id());
            }
            return null;
        };
        for (Task task : Stream.generate(() -> Task.start(work)).limit(4).toList()) {
            task.join();
        }
        assertThat(ids.stream().sorted())
                .isEqualTo(LongStream.range(0, 1000).boxed().toList());
        assertThat((long) LONGS.getVolatile(b.region.buffer(), 0)).isEqualTo(1000);
    }

    private static byte[] filled(int length, int value) {
        byte[] bytes = new byte[length];
        Arrays.fill(bytes, (byte) value);
        return bytes;
    }

    private record Task(Thread thread, FutureTask<?> result) {
        static Task start(Callable<?> body) {
            FutureTask<?> result = new FutureTask<>(body);
            Thread thread = new Thread(result);
            thread.setDaemon(true);
            thread.start();
            return new Task(thread, result);
        }

        Task blocked() {
            spinUntil(() -> thread.getState() == Thread.State.TIMED_WAITING);
            return this;
        }

        Object join() throws Exception {
            return result.get(Side.PATIENCE.toSeconds(), TimeUnit.SECONDS);
        }
    }
}
