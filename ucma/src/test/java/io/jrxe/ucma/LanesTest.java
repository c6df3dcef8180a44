package io.jrxe.ucma;

import static io.jrxe.verbs.RdmaException.Reason.WORK_FAILED;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.cma.CmCounter;
import io.jrxe.cma.CmEvent;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.cma.PortSpace;
import io.jrxe.internal.Internals;
import io.jrxe.internal.device.Lanes;
import io.jrxe.internal.lane.Lane;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.Capture;
import io.jrxe.verbs.CompletionQueue;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.MemoryWindow;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.QueuePairInfo;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RemoteRegion;
import io.jrxe.verbs.Rxe;
import io.jrxe.verbs.SendRequest;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Where connections are placed, and the promises that span lanes. */
class LanesTest extends TwoHosts {
    private record Ends(Endpoint client, Endpoint server) {}

    @Test
    void aConnectionHasALaneToItselfAtBothEnds() throws InterruptedException {
        List<Ends> pairs = List.of(pair(), pair(), pair());

        assertThat(pairs.stream().flatMap(ends -> Stream.of(laneOf(ends.client), laneOf(ends.server))))
                .doesNotHaveDuplicates()
                .doesNotContain(lanesOf(client).first, lanesOf(server).first);
        for (Ends ends : pairs) {
            echo(ends);
        }
    }

    @Test
    void theNextConnectionTakesTheLaneOfOneThatHasEnded() throws InterruptedException {
        for (int i = 0; i < 20; i++) {
            echo(pair());
            client.close();
            settle();
        }
        assertThat(lanesOf(client).all()).hasSize(2);
        assertThat(lanesOf(server).all()).hasSize(2);
    }

    @Test
    void connectionsThatShareAFlowShareALaneAtBothEnds() throws InterruptedException {
        Map<Lane, Lane> serverLanes = new HashMap<>();
        int count = 2 * Lanes.MAX_FOR_FLOWS;
        for (int i = 0; i < count; i++) {
            echo(pair());
            assertThat(serverLanes.computeIfAbsent(laneOf(client), fresh -> laneOf(server)))
                    .isSameAs(laneOf(server));
        }
        assertThat(serverLanes.size()).isBetween(4, count / 2);
    }

    @Test
    void aClientOfManyServersHasABoundedNumberOfLanes() throws InterruptedException {
        for (int port = 8000; port < 8000 + Lanes.MAX_FOR_FLOWS + 10; port++) {
            EndpointListener own = servers.listen(new InetSocketAddress(ADDRESS.getAddress(), port));
            CompletableFuture<Endpoint> connecting =
                    clients.connectAsync(own.localAddress(), EndpointOptions.defaults(), TIMEOUT);
            server = own.accept(TIMEOUT);
            client = connecting.join();
            echo(new Ends(client, server));
        }
        assertThat(lanesOf(client).all()).hasSize(1 + Lanes.MAX_FOR_FLOWS);
    }

    @Test
    void aStandardPeerIsOnTheFirstLane() throws InterruptedException {
        Rxe.Builder standard = Rxe.builder()
                .deviceOptions(DeviceOptions.builder().standardOnly(true).build());
        EndpointListener own = Endpoints.create(network.newHost(standard, "192.0.2.3"))
                .listen(new InetSocketAddress("192.0.2.3", 7471));
        CompletableFuture<Endpoint> connecting =
                clients.connectAsync(own.localAddress(), EndpointOptions.defaults(), TIMEOUT);
        server = own.accept(TIMEOUT);
        client = connecting.join();

        assertThat(laneOf(client)).isSameAs(lanesOf(client).first);
        echo(new Ends(client, server));
    }

    @Test
    void anEndpointThatWasPreparedBeforeItsServerListenedConnects() throws InterruptedException {
        client = clients.prepare(ADDRESS, EndpointOptions.defaults(), TIMEOUT);
        network.run(Duration.ofSeconds(1));
        listener = servers.listen(ADDRESS);
        CompletableFuture<Endpoint> connecting = client.connectAsync(TIMEOUT);
        server = listener.accept(TIMEOUT);

        echo(new Ends(connecting.join(), server));
    }

    /** The flow outlives the listener that gave it a lane, and the next listener's queue pairs are on the first. */
    @Test
    void bareVerbsCanUseTheFlowOfAnotherLane() throws InterruptedException {
        Set<Lane> seen = new HashSet<>();
        while (seen.add(laneOf(pair().client))) {}
        Device device = server.id().device();
        listener.close();
        ProtectionDomain domain = device.createProtectionDomain();
        RemoteRegion greeting =
                domain.register(text("hello"), Access.REMOTE_READ).remote();
        CompletionQueue queue = device.createCompletionQueue(16);
        servers.connectionManager().listen(PortSpace.TCP, ADDRESS, 1, event -> {
            if (event.type() == CmEvent.Type.CONNECT_REQUEST) {
                event.id().createQueuePair(domain.queuePair(QpType.RC).completionQueue(queue));
                event.id().accept(ConnectParameters.defaults());
            }
            return true;
        });

        client = clients.connect(ADDRESS, TIMEOUT);
        assertThat(seen).contains(laneOf(client));
        ByteBuffer bytes = ByteBuffer.allocate(5);
        client.read(greeting, bytes, TIMEOUT);
        assertThat(bytes).isEqualTo(text("hello"));
    }

    @Test
    @SuppressWarnings("try")
    void countersListingsAndCapturesCoverEveryLane(@TempDir Path folder) throws IOException, InterruptedException {
        Ends early = pair();
        Device device = server.id().device();
        Path file = folder.resolve("lanes.pcap");
        try (Capture unused = device.rxe().capture(file)) {
            Ends late = pair();
            early.client.send(text("on the early lane"), TIMEOUT);
            late.client.send(text("on the late lane"), TIMEOUT);

            assertThat(device.counter(Counter.RDMA_RECVS)
                            - servers.connectionManager().counter(CmCounter.RECEIVED))
                    .isEqualTo(2);
            assertThat(device.queuePairs().stream().map(QueuePairInfo::number))
                    .containsExactlyInAnyOrder(
                            1,
                            early.server.queuePair().number(),
                            late.server.queuePair().number());
            settle();
        }
        assertThat(Files.readString(file, StandardCharsets.ISO_8859_1))
                .containsOnlyOnce("on the early lane")
                .containsOnlyOnce("on the late lane");
    }

    @Test
    void aQueuePairNumberIsUniqueInTheDevice() throws InterruptedException {
        connect();
        Device device = server.id().device();
        QueuePair.Builder twin = device.createProtectionDomain()
                .queuePair(QpType.RC)
                .completionQueue(device.createCompletionQueue(1))
                .number(server.queuePair().number());

        assertFails(RdmaException.Reason.IN_USE, twin::create);
        server.close();
        twin.create();
    }

    @Test
    void aRegionServesAllLanesUntilItIsClosed() throws InterruptedException {
        List<Ends> pairs = List.of(pair(), pair());
        MemoryRegion region = listener.protectionDomain().allocate(Long.BYTES, ALL);
        for (int i = 0; i < 4; i++) {
            assertThat(pairs.get(i % 2).client.fetchAndAdd(region.remote(), 1, TIMEOUT))
                    .isEqualTo(i);
        }

        region.close();
        pairs.forEach(ends -> assertFails(WORK_FAILED, ends.client.fetchAndAddAsync(region.remote(), 1)));
    }

    @Test
    void whatOneLaneRegistersOrInvalidatesHoldsOnAnother() throws InterruptedException {
        Ends one = pair();
        Ends other = pair();
        MemoryRegion fast = listener.protectionDomain().createFastRegion();
        MemoryWindow window = listener.protectionDomain().createWindow(MemoryWindow.Type.TYPE_1);
        one.server.post(
                new SendRequest()
                        .fastRegister(fast, 0x1000, List.of(text("shared")), Access.REMOTE_READ, Access.WINDOW_BIND),
                TIMEOUT);
        other.server.post(new SendRequest().bind(window, fast, 1, 4, Access.REMOTE_READ), TIMEOUT);
        ByteBuffer bytes = ByteBuffer.allocate(4);
        one.client.read(window.remote(), bytes, TIMEOUT);
        assertThat(bytes).isEqualTo(text("hare"));

        window.close();
        other.client.read(fast.remote(), bytes, TIMEOUT);
        one.server.post(new SendRequest().invalidate(fast.key()), TIMEOUT);
        assertFails(WORK_FAILED, other.client.readAsync(fast.remote(), bytes));
    }

    @Test
    void aWaitForAByteFollowsTheStoresFromLaneToLane() throws InterruptedException {
        List<Ends> pairs = List.of(pair(), pair());
        MemoryRegion flag = listener.protectionDomain().allocate(1, ALL);
        for (byte value = 1; value < 7; value++) {
            Duration start = network.now();
            var unused = pairs.get(value / 2 % 2).client.writeAsync(ByteBuffer.wrap(new byte[] {value}), flag.remote());

            assertThat(flag.awaitByte(0, value, TIMEOUT)).isTrue();
            assertThat(network.now().minus(start)).isLessThan(Duration.ofMillis(100));
        }
    }

    @Test
    void sharedReceiveBuffersAreNotMultipliedByTheLanes() throws InterruptedException {
        EndpointOptions.Builder options = EndpointOptions.builder().sharedReceiveBuffers(2, 64);
        connect(options);
        Ends one = new Ends(client, server);
        connect(options);
        assertThat(laneOf(server)).isNotSameAs(laneOf(one.server));
        one.client.send(text("first"), TIMEOUT);
        one.client.send(text("second"), TIMEOUT);

        CompletableFuture<Void> third = client.sendAsync(text("third"));
        settle();
        assertThat(third).isNotDone();
        assertThat(one.server.receive(TIMEOUT).text()).isEqualTo("first");
        assertThat(server.receive(TIMEOUT).text()).isEqualTo("third");
    }

    @Test
    void aThreadThatGoesRoundSeveralLanesStillSendsItsAcksWithItsRequests() throws InterruptedException {
        Internals.SIMULATOR.of(network).callers.enable();
        network.latency(Duration.ofNanos(30_000));
        listener = servers.listen(
                ADDRESS, EndpointOptions.builder().executor(Runnable::run).build());
        List<Ends> pairs = List.of(pair(), pair(), pair(), pair());
        pairs.forEach(ends -> answer(ends.server));
        Device device = client.id().device();
        long before = device.counter(Counter.SEND_CALLS);
        for (int i = 0; i < 400; i++) {
            pairs.get(i % 4).client.send(text("there"), TIMEOUT);
            pairs.get(i % 4).client.receive(TIMEOUT);
        }

        assertThat(device.counter(Counter.SEND_CALLS) - before).isBetween(400L, 500L);
    }

    private static void answer(Endpoint server) {
        var unused = server.receiveAsync().thenAccept(message -> {
            var unusedReply = server.sendAsync(message.data());
            answer(server);
        });
    }

    private Ends pair() throws InterruptedException {
        connect();
        return new Ends(client, server);
    }

    private static void echo(Ends ends) throws InterruptedException {
        ends.client.send(text("there"), TIMEOUT);
        ends.server.send(ends.server.receive(TIMEOUT).data(), TIMEOUT);
        assertThat(ends.client.receive(TIMEOUT).text()).isEqualTo("there");
    }

    private static Lane laneOf(Endpoint endpoint) {
        return Internals.QUEUE_PAIR.of(endpoint.queuePair()).lane;
    }

    private static Lanes lanesOf(Endpoint endpoint) {
        return Internals.DEVICE.of(endpoint.id().device()).lanes;
    }
}
