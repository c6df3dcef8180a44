package io.jrxe.ucma;

import static io.jrxe.verbs.RdmaException.Reason.DISCONNECTED;
import static io.jrxe.verbs.RdmaException.Reason.REJECTED;
import static io.jrxe.verbs.RdmaException.Reason.SHUT_DOWN;
import static io.jrxe.verbs.RdmaException.Reason.TIMED_OUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jrxe.cma.CmCounter;
import io.jrxe.verbs.RemoteRegion;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The graceful end of an endpoint, and of all. */
@SuppressWarnings("FutureReturnValueIgnored")
class ShutdownTest extends TwoHosts {
    private static final Duration SECOND = Duration.ofSeconds(1);

    @ParameterizedTest
    @ValueSource(doubles = {0, 0.2})
    void queuedWorkEndsAndNewWorkIsRefusedAndThePeerCanTell(double loss) throws InterruptedException {
        connect(EndpointOptions.builder().sendDepth(4));
        network.loss(loss);
        List<CompletableFuture<Void>> sends = IntStream.range(0, 40)
                .mapToObj(i -> client.sendAsync(text("message " + i)))
                .toList();
        CompletableFuture<?> room = client.whenWritable();
        CompletableFuture<Boolean> shutdown = client.shutdownAsync(TIMEOUT);

        assertThat(client.isWritable()).isFalse();
        assertFails(SHUT_DOWN, client.sendAsync(text("too late"))).contains("is shutting down");
        assertFails(SHUT_DOWN, room);
        assertThat(shutdown.join()).isTrue();
        sends.forEach(CompletableFuture::join);
        assertReason(SHUT_DOWN, server.whenClosed().join()).contains("by the peer");
        assertReason(SHUT_DOWN, client.whenClosed().join());
        for (int i = 0; i < sends.size(); i++) {
            assertThat(server.receive(TIMEOUT).text()).isEqualTo("message " + i);
        }
        assertFails(SHUT_DOWN, () -> server.receive(TIMEOUT));
    }

    @Test
    void atTheTimeoutTheRestFailsAndThePeerSeesNoShutdown() throws InterruptedException {
        connect(EndpointOptions.builder().receiveBuffers(1, 64));
        client.sendAsync(text("taken"));
        CompletableFuture<?> stuck = client.sendAsync(text("stuck"));
        Duration before = network.now();

        assertThat(client.shutdown(SECOND)).isFalse();
        assertThat(network.now().minus(before)).isBetween(SECOND, SECOND.plusMillis(10));
        assertFails(TIMED_OUT, stuck).contains("1000 ms after its shutdown began");
        assertReason(DISCONNECTED, server.whenClosed().join());
        assertThat(clients.connectionManager().counter(CmCounter.LOST_CANCEL)).isOne();
    }

    @Test
    void aSilentPeerHoldsUpAnIdleEndpointForOneSecond() throws InterruptedException {
        connect();
        network.loss(1);
        Duration before = network.now();
        assertThat(client.shutdown(TIMEOUT)).isTrue();
        assertThat(network.now().minus(before)).isBetween(SECOND, SECOND.plusMillis(10));
    }

    @Test
    void itTellsOfAFailureBeforeOrDuringIt() throws InterruptedException {
        connect();
        client.readAsync(new RemoteRegion(0, 0x4242, 8), ByteBuffer.allocate(8));
        assertThat(client.shutdown(TIMEOUT)).isFalse();
        assertThat(client.shutdown(TIMEOUT)).isFalse();
    }

    @Test
    void itMayComeAtAnyStageAndTwice() throws InterruptedException {
        listener = servers.listen(ADDRESS);
        assertThat(clients.prepare(ADDRESS, EndpointOptions.defaults(), TIMEOUT).shutdown(TIMEOUT))
                .isTrue();

        CompletableFuture<Endpoint> connecting = clients.connectAsync(ADDRESS, EndpointOptions.defaults(), TIMEOUT);
        server = listener.accept(TIMEOUT);
        server.sendAsync(text("hello and goodbye"));
        CompletableFuture<Boolean> first = server.shutdownAsync(TIMEOUT);
        assertThat(server.shutdown(TIMEOUT)).isTrue();
        assertThat(first.join()).isTrue();
        assertThat(connecting.join().receive(TIMEOUT).text()).isEqualTo("hello and goodbye");
        assertReason(SHUT_DOWN, connecting.join().whenClosed().join());
    }

    @Test
    void aSecondShutdownWaitsForALostDreqToo() throws InterruptedException {
        connect();
        settle();
        network.dropOnce(packet -> packet.destinationQp() == 1);
        client.shutdownAsync(ChronoUnit.FOREVER.getDuration());
        assertThat(clients.shutdown(TIMEOUT)).isTrue();
        clients.connectionManager().rxe().close();
        assertReason(SHUT_DOWN, server.whenClosed().join());
    }

    @Test
    void anInterruptClosesAtOnce() throws InterruptedException {
        connect();
        network.loss(1);
        CompletableFuture<?> send = client.sendAsync(text("lost"));
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> client.shutdown(TIMEOUT)).isInstanceOf(InterruptedException.class);
        assertFails(DISCONNECTED, send);
    }

    @Test
    void allEndpointsFinishTogetherAndNoNewOneComes() throws InterruptedException {
        List<Endpoint> peers = new ArrayList<>();
        List<Endpoint> own = new ArrayList<>();
        for (int i = 0; i < 5; i++) {
            connect();
            peers.add(client);
            own.add(server);
        }
        own.forEach(endpoint -> endpoint.sendAsync(ByteBuffer.allocate(300_000)));

        assertThat(servers.shutdown(TIMEOUT)).isTrue();
        for (Endpoint peer : peers) {
            assertThat(peer.receive(TIMEOUT).length()).isEqualTo(300_000);
            assertReason(SHUT_DOWN, peer.whenClosed().join());
        }
        assertFails(REJECTED, () -> clients.connect(ADDRESS, TIMEOUT));
        assertThatThrownBy(() -> servers.listen(ADDRESS)).isInstanceOf(IllegalStateException.class);
    }
}
