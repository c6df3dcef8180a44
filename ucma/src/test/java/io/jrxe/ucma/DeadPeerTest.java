package io.jrxe.ucma;

import static io.jrxe.verbs.RdmaException.Reason.*;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.sim.SimulatedNetwork;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A dead peer is told from a slow one. */
class DeadPeerTest extends Deployment {
    private final Endpoints client = process(CLIENT);

    @Test
    void aConnectToAStoppedServerIsRefusedInTwoRoundTrips() {
        process(SERVER);

        assertFailsWithin(4, REJECTED, () -> ask(client, ADDRESS)).contains("nothing listens");
        assertThat(wire.sockets()).isZero();
    }

    @Test
    void itIsRefusedThoughTheStandardPortIsSilent() {
        process(SERVER);
        network.drop(packet -> packet.destination().getPort() == 4791);

        assertFailsWithin(2010, REJECTED, () -> ask(client, ADDRESS))
                .contains("nothing listens", "4791 does not answer");
    }

    /** With the longer one, the peer has asked for patience by then. */
    @ParameterizedTest
    @ValueSource(longs = {100, 600})
    void aStandardPeerThatOutlastsAShortTimeoutIsNotCalledStopped(long ms) {
        standardProcess(SERVER).listen(ADDRESS);
        assertFailsWithin(ms, UNREACHABLE, () -> client.connect(ADDRESS, Duration.ofMillis(ms)))
                .doesNotContain("refused");
    }

    @Test
    void aNeighboursRejectDoesNotMakeAPausedServerAStoppedOne() {
        serve(process(SERVER), new InetSocketAddress(SERVER, 7472), "neighbour");
        server("paused");
        network.drop(packet -> packet.destination().equals(ADDRESS));
        assertFailsWithin(31_000, UNREACHABLE, () -> ask(client, ADDRESS)).contains("its port 4791 rejected");
    }

    @Test
    void aCallToAKilledServerFails() throws InterruptedException {
        Endpoints process = server("one");
        Endpoint server = client.connect(ADDRESS, TIMEOUT);
        Endpoint idle = client.connect(ADDRESS, TIMEOUT);
        ask(idle);

        hostOf(process).kill();

        assertFailsWithin(250, UNREACHABLE, () -> ask(server)).contains("process has gone");
        network.run(Duration.ofMillis(20));
        assertThat(idle.isClosed()).as("the other flow was pinged").isTrue();
    }

    @Test
    void aCallThatOnlyWaitsFailsToo() throws InterruptedException {
        Endpoints process = server("one");
        Endpoint server = client.connect(ADDRESS, TIMEOUT);
        ask(server);
        network.run(Duration.ofMillis(100));

        hostOf(process).kill();

        assertFailsWithin(550, UNREACHABLE, () -> server.receive(TIMEOUT)).contains("process has gone");
    }

    @ParameterizedTest
    @ValueSource(strings = {SERVER, "0.0.0.0"})
    void aCallToARestartedServerFailsAndANewConnectionWorksAtOnce(String host) throws InterruptedException {
        Endpoints process = server("old");
        List<Endpoint> stale = new ArrayList<>();
        for (int i = 0; i < 12; i++) {
            stale.add(client.connect(ADDRESS, TIMEOUT));
        }
        network.run(Duration.ofMillis(10));

        hostOf(process).kill();
        serve(process(SERVER), new InetSocketAddress(host, 7471), "new");

        Duration start = network.now();
        assertThat(ask(client, ADDRESS)).isEqualTo("new");
        assertThat(network.now().minus(start)).isLessThan(Duration.ofMillis(15));
        assertFailsWithin(250, UNREACHABLE, () -> ask(stale.get(11))).contains("restarted");
    }

    @Test
    void aServerNoticesAKilledClient() throws InterruptedException {
        server("one");
        ask(client, ADDRESS);

        hostOf(client).kill();

        assertFailsWithin(550, UNREACHABLE, () -> accepted.get(0).receive(TIMEOUT))
                .contains("process has gone");
    }

    @Test
    void aSilentPeerGetsThirtySecondsAndTheErrorNamesTheOption() throws InterruptedException {
        server("one");
        Endpoint server = client.connect(ADDRESS, TIMEOUT);
        SimulatedNetwork.Rule pause = network.drop(packet -> true);
        CompletableFuture<?> sent = server.sendAsync(ByteBuffer.allocate(1));
        network.run(Duration.ofSeconds(29));
        pause.close();
        sent.join();
        assertThat(server.receive(TIMEOUT).text()).isEqualTo("one");

        network.drop(packet -> true);
        Duration start = network.now();

        assertFailsWithin(31_000, UNREACHABLE, () -> ask(server)).contains("peerTimeout");
        assertThat(network.now().minus(start)).isGreaterThan(Duration.ofSeconds(29));
    }

    @Test
    void anotherProcessOnTheAddressKeepsItsConnections() throws InterruptedException {
        InetSocketAddress otherPort = new InetSocketAddress(SERVER, 7472);
        Endpoints process = server("one");
        serve(process(SERVER), otherPort, "two");
        Endpoint doomed = client.connect(ADDRESS, TIMEOUT);
        Endpoint spared = client.connect(otherPort, TIMEOUT);

        hostOf(process).kill();

        assertFailsWithin(250, UNREACHABLE, () -> ask(doomed));
        assertThat(ask(spared)).isEqualTo("two");
    }
}
