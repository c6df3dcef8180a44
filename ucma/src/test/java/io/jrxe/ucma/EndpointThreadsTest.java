package io.jrxe.ucma;

import static io.jrxe.ucma.TwoHosts.ALL;
import static io.jrxe.ucma.TwoHosts.TIMEOUT;
import static io.jrxe.ucma.TwoHosts.assertFails;
import static io.jrxe.ucma.TwoHosts.text;
import static io.jrxe.verbs.RdmaException.Reason.DISCONNECTED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jrxe.internal.endpoint.CallbackPool;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RemoteRegion;
import io.jrxe.verbs.Rxe;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;

/** Real threads and real sockets, on loopback. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD) // An interrupt does not end a join.
class EndpointThreadsTest {
    private final Rxe serverRxe = onAnyUdpPort();
    private final Rxe clientRxe = onAnyUdpPort();
    private final Endpoints servers = Endpoints.create(serverRxe);
    private final Endpoints clients = Endpoints.create(clientRxe);
    private final EndpointListener listener = servers.listen(
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
            EndpointOptions.builder().receiveBuffers(2, 64).build());
    private final int udpPort = listener.protectionDomain().device().address().getPort();
    private final EndpointOptions options = EndpointOptions.builder()
            .sendDepth(4)
            .receiveBuffers(2, 64)
            .configureId(id -> id.setPeerUdpPort(udpPort))
            .build();
    private ExecutorService threads = Executors.newCachedThreadPool();

    private record Pair(Endpoint client, Endpoint server) {}

    @AfterEach
    void close() {
        threads.shutdownNow();
        clientRxe.close();
        serverRxe.close();
    }

    @Test
    void handlersThatWaitForTheirClientsKeepNoOtherOut() throws Exception {
        listener.serve(request -> {
            try (Endpoint client = request.accept()) {
                client.sendAsync(client.receive(TIMEOUT).data()).join();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        });
        List<Endpoint> connected = new ArrayList<>();
        for (int i = 0; i < CallbackPool.THREADS + 2; i++) {
            connected.add(clients.connect(listener.localAddress(), options, TIMEOUT.dividedBy(4)));
        }

        for (Endpoint endpoint : connected) {
            endpoint.send(text("echo"), TIMEOUT);
            assertThat(endpoint.receive(TIMEOUT).text()).isEqualTo("echo");
        }
    }

    @Test
    void callbacksThatFillThePoolCanWaitForAFutureThatIsQueuedBehindThem() throws Exception {
        Pair pair = connect();
        CountDownLatch running = new CountDownLatch(CallbackPool.THREADS);
        CompletableFuture<CompletableFuture<Void>> queued = new CompletableFuture<>();
        List<CompletableFuture<Void>> callbacks = new ArrayList<>();
        for (int i = 0; i < CallbackPool.THREADS; i++) {
            callbacks.add(pair.server().receiveAsync().thenRun(() -> {
                running.countDown();
                queued.join().join();
            }));
            pair.client().send(text("go"), TIMEOUT);
        }
        assertThat(running.await(TIMEOUT.toSeconds(), TimeUnit.SECONDS)).isTrue();

        queued.complete(pair.server().whenWritable());
        for (CompletableFuture<Void> callback : callbacks) {
            assertThat(callback).succeedsWithin(TIMEOUT.dividedBy(4));
        }
    }

    @Test
    void threadsThatShareAnEndpointEachGetTheirOwnResults() throws Exception {
        Pair pair = connect();
        RemoteRegion counter = pair.server().protectionDomain().allocate(8, ALL).remote();
        Queue<Long> seen = new ConcurrentLinkedQueue<>();

        runAll(Collections.nCopies(8, () -> {
            for (int i = 0; i < 250; i++) {
                seen.add(pair.client().fetchAndAdd(counter, 1, TIMEOUT));
                seen.add(pair.client().fetchAndAddAsync(counter, 1).join());
            }
            return null;
        }));

        assertThat(seen.stream().sorted())
                .isEqualTo(LongStream.range(0, 4000).boxed().toList());
    }

    @Test
    void aCloseFromAnotherThreadEndsEveryCallInFlight() throws Exception {
        RemoteRegion counter = listener.protectionDomain().allocate(8, ALL).remote();
        for (int round = 0; round < 40; round++) {
            Pair pair = connect();
            Endpoint closing = round % 2 == 0 ? pair.client() : pair.server();
            CountDownLatch busy = new CountDownLatch(round + 1);
            Callable<?> adder = () -> assertFails(DISCONNECTED, () -> {
                while (true) {
                    pair.client().fetchAndAdd(counter, 1, TIMEOUT);
                    busy.countDown();
                }
            });
            runAll(List.of(
                    adder,
                    adder,
                    () -> assertFails(DISCONNECTED, () -> pair.client().receive(TIMEOUT)),
                    () -> assertFails(DISCONNECTED, pair.server().receiveAsync()),
                    () -> {
                        busy.await();
                        closing.close();
                        return null;
                    }));
        }
    }

    @Test
    void anInterruptEndsAWaitAndOrTimeoutLosesNoMessage() throws Exception {
        Pair pair = connect();
        CompletableFuture<Thread> waiter = new CompletableFuture<>();
        Future<?> wait = threads.submit(() -> {
            waiter.complete(Thread.currentThread());
            return pair.server().receive(TIMEOUT);
        });
        while (waiter.get().getState() != Thread.State.TIMED_WAITING) {
            Thread.onSpinWait();
        }
        waiter.get().interrupt();
        assertThatThrownBy(wait::get).hasCauseInstanceOf(InterruptedException.class);
        assertThatThrownBy(pair.server().receiveAsync().orTimeout(1, TimeUnit.MILLISECONDS)::join)
                .hasCauseInstanceOf(TimeoutException.class);

        pair.client().send(text("kept"), TIMEOUT);
        assertThat(pair.server().receive(TIMEOUT).text()).isEqualTo("kept");
    }

    @Test
    void aCallbackThatBlocksHoldsUpNoOtherCall() throws Exception {
        Pair pair = connect();
        CompletableFuture<Void> answered = pair.server().receiveAsync().thenAccept(question -> {
            pair.server().sendAsync(text("and you?")).join();
            assertThat(pair.server().receiveAsync().join().text()).isEqualTo("fine");
        });

        pair.client().send(text("how are you?"), TIMEOUT);
        assertThat(pair.client().receive(TIMEOUT).text()).isEqualTo("and you?");
        pair.client().send(text("fine"), TIMEOUT);
        answered.get();
    }

    @Test
    void aCallbacksInterruptDoesNotReachTheNext() throws Exception {
        Pair pair = connect();
        List<CompletableFuture<Boolean>> interrupted = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            interrupted.add(pair.server().receiveAsync().thenApply(message -> {
                boolean was = Thread.currentThread().isInterrupted();
                Thread.currentThread().interrupt();
                return was;
            }));
        }
        for (int i = 0; i < interrupted.size(); i++) {
            var unused = pair.client().sendAsync(text("go"));
        }

        assertThat(interrupted).noneMatch(CompletableFuture::join);
    }

    @Test
    void waitingConnectionsCostNoThreads() throws Exception {
        int before = ManagementFactory.getThreadMXBean().getThreadCount();
        List<CompletableFuture<Message>> waits = new ArrayList<>();
        for (int i = 0; i < 500; i++) {
            waits.add(connect().server().receiveAsync());
        }
        int pools = 2 * (32 + Runtime.getRuntime().availableProcessors());
        assertThat(ManagementFactory.getThreadMXBean().getThreadCount()).isLessThan(before + pools);

        servers.close();
        waits.forEach(wait -> assertFails(RdmaException.Reason.DISCONNECTED, wait));
    }

    @Test
    @EnabledForJreRange(min = JRE.JAVA_21)
    void aThousandVirtualThreadsBlockedOnEndpointsMakeProgress() throws Exception {
        threads = (ExecutorService)
                Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        int count = 1000;
        CountDownLatch accepted = new CountDownLatch(count);
        Callable<?> server = () -> {
            Endpoint endpoint = listener.accept(TIMEOUT);
            accepted.countDown();
            for (int i = 0; i < 10; i++) {
                endpoint.send(endpoint.receive(TIMEOUT).data(), TIMEOUT);
            }
            return null;
        };
        Callable<?> client = () -> {
            Endpoint endpoint = clients.connect(listener.localAddress(), options, TIMEOUT);
            accepted.await();
            for (int i = 0; i < 10; i++) {
                String question = endpoint.localAddress() + " " + i;
                endpoint.send(text(question), TIMEOUT);
                assertThat(endpoint.receive(TIMEOUT).text()).isEqualTo(question);
            }
            return null;
        };
        List<Callable<?>> all = new ArrayList<>(Collections.nCopies(count, server));
        all.addAll(Collections.nCopies(count, client));
        runAll(all);
    }

    private Pair connect() throws InterruptedException {
        CompletableFuture<Endpoint> connecting = clients.connectAsync(listener.localAddress(), options, TIMEOUT);
        Endpoint server = listener.accept(TIMEOUT);
        return new Pair(connecting.join(), server);
    }

    private void runAll(List<Callable<?>> tasks) throws Exception {
        List<Future<?>> running = new ArrayList<>();
        tasks.forEach(task -> running.add(threads.submit(task)));
        for (Future<?> task : running) {
            task.get();
        }
    }

    static Rxe onAnyUdpPort() {
        return Rxe.builder()
                .deviceOptions(DeviceOptions.builder().udpPort(0).build())
                .build();
    }
}
