package io.jrxe.ucma;

import static io.jrxe.verbs.RdmaException.Reason.*;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.sim.SimulatedPacket;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Ports and wildcards, among processes that share a host, and beside standard peers. */
class SharedHostTest extends Deployment {
    private static final InetSocketAddress OTHER_PORT = new InetSocketAddress(SERVER, 7472);

    @Test
    void serversAndClientsShareAnAddress() throws InterruptedException {
        Endpoints early = process(SERVER);
        serve(process(CLIENT), new InetSocketAddress(CLIENT, 7471), "far");
        assertThat(ask(early, new InetSocketAddress(CLIENT, 7471))).isEqualTo("far");

        server("one");
        serve(process(SERVER), OTHER_PORT, "two");

        for (Endpoints client : List.of(early, process(CLIENT), process(CLIENT))) {
            assertThat(List.of(ask(client, ADDRESS), ask(client, OTHER_PORT))).containsExactly("one", "two");
        }
        assertThat(ask(standardProcess("192.0.2.3"), ADDRESS))
                .as("the client left 4791 to the first server")
                .isEqualTo("one");
    }

    @ParameterizedTest
    @CsvSource({
        "192.0.2.1, 192.0.2.1",
        "192.0.2.1, 0.0.0.0",
        "0.0.0.0, 192.0.2.1",
        "0.0.0.0, 0.0.0.0",
        "0.0.0.0, ::",
        "2001:db8::1, ::"
    })
    void aPortInUseIsRefusedAndNothingStaysBound(String first, String second) {
        serve(process(SERVER, "2001:db8::1"), new InetSocketAddress(first, 7471), "first");
        Endpoints late = process(SERVER, "2001:db8::1");
        int sockets = wire.sockets();

        assertFailsWithin(0, IN_USE, () -> late.listen(new InetSocketAddress(second, 7471)))
                .contains("7471");
        assertThat(wire.sockets()).isEqualTo(sockets);
    }

    @ParameterizedTest
    @ValueSource(strings = {SERVER, "0.0.0.0"})
    void aNewProcessListensWhileTheOldOneDrains(String host) throws InterruptedException {
        InetSocketAddress bound = new InetSocketAddress(host, 7471);
        EndpointListener listener = serve(process(SERVER), bound, "old");
        Endpoints client = process(CLIENT);
        List<Endpoint> draining = new ArrayList<>();
        for (int i = 0; i < 12; i++) {
            draining.add(client.connect(ADDRESS, TIMEOUT));
        }

        listener.close();
        serve(process(SERVER), bound, "new");

        assertThat(ask(client, ADDRESS)).isEqualTo("new");
        for (Endpoint connection : draining) {
            assertThat(ask(connection)).isEqualTo("old");
        }
    }

    @Test
    void aListenerTakesTheStandardPortWhenItComesFree() throws InterruptedException {
        Endpoints first = server("one");
        serve(process(SERVER), OTHER_PORT, "two");
        Endpoints linux = standardProcess(CLIENT);
        assertFailsWithin(10, REJECTED, () -> ask(linux, OTHER_PORT));

        first.close();
        network.run(Duration.ofSeconds(1));

        assertThat(ask(linux, OTHER_PORT)).isEqualTo("two");
    }

    @Test
    void aClientHoldsTheStandardPortOnlyWhileAStandardPeerNeedsIt() throws InterruptedException {
        serve(standardProcess(SERVER), ADDRESS, "linux");
        Endpoints client = process(CLIENT);
        InetSocketAddress standardPort = new InetSocketAddress(CLIENT, 4791);

        try (Endpoint server = client.connect(ADDRESS, TIMEOUT)) {
            assertThat(network.now()).as("one round trip more than its own").isLessThan(Duration.ofMillis(5));
            assertThat(ask(server)).isEqualTo("linux");
            assertThat(hostOf(client).isFree(standardPort)).isFalse();
        }
        network.run(Duration.ofSeconds(2));

        assertThat(hostOf(client).isFree(standardPort)).isTrue();
    }

    @Test
    void theMessageSaysWhenLinuxCouldNotHaveAnswered() {
        serve(process(CLIENT), new InetSocketAddress(CLIENT, 7471), "neighbour");

        assertFailsWithin(
                        1000,
                        UNREACHABLE,
                        () -> process(CLIENT).connect(new InetSocketAddress("192.0.2.99", 7471), Duration.ofSeconds(1)))
                .contains("Linux or a NIC could not have answered", "4791");
    }

    @Test
    void aFirewallThatAdmitsOnlyTheStandardPortCostsTheFirstConnectAQuarterOfASecond() throws InterruptedException {
        server("one");
        network.drop(packet -> packet.destination().getPort() != 4791);
        Endpoints client = process(CLIENT);

        assertThat(List.of(ask(client, ADDRESS), ask(client, ADDRESS))).containsOnly("one");
        assertThat(network.now().toMillis()).isBetween(250L, 280L);
        assertThat(accepted).hasSize(2);
    }

    @ParameterizedTest
    @ValueSource(longs = {100, 300, 400, 600, 900, 1500})
    void aConnectThatMeetsAnOutageStillGetsAFlow(long outageMs) throws InterruptedException {
        server("one");
        network.drop(packet -> network.now().toMillis() < outageMs);
        Endpoint server = process(CLIENT).connect(ADDRESS, TIMEOUT);
        assertThat(server.queuePair().query().destination().address()).isEqualTo(ADDRESS);
    }

    @Test
    void standardOnlyUsesNoOtherPortAndNoOtherOpcode() throws InterruptedException {
        List<SimulatedPacket> seen = new ArrayList<>();
        network.loss(0.2).observe(seen::add);
        serve(standardProcess(SERVER), new InetSocketAddress(7471), "one");
        Endpoint server = standardProcess(CLIENT).connect(ADDRESS, TIMEOUT);
        for (int i = 0; i < 50; i++) {
            assertThat(ask(server)).isEqualTo("one");
        }

        assertThat(seen).allMatch(packet -> packet.destination().getPort() == 4791 && packet.opcode() < 0xC0);
        assertThat(hostOf(process(SERVER)).isFree(ADDRESS)).isTrue();
    }

    @Test
    void aWildcardServesBothIpVersionsAndLaterAddressesAndOpensOnlyWhatIsUsed() throws InterruptedException {
        Endpoints process = process(SERVER, "192.0.2.11", "2001:db8::1", "2001:db8::11");
        serve(process, new InetSocketAddress(7471), "any");
        hostOf(process).addAddress(ip("192.0.2.12"));
        Endpoints client = process(CLIENT, "2001:db8::2");

        for (String address : List.of("192.0.2.12", "2001:db8::11")) {
            assertThat(ask(client, new InetSocketAddress(address, 7471))).isEqualTo("any");
            assertThat(accepted.remove(0).localAddress().getAddress()).isEqualTo(ip(address));
        }
        assertThat(ask(standardProcess("192.0.2.3"), ADDRESS)).isEqualTo("any");
        assertThat(process.connectionManager().rxe().devices()).hasSize(3);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5, 6, 7, 8})
    void eachConnectIsAcceptedOnceWhateverIsLostAndLeavesNoSocket(long seed) throws InterruptedException {
        server("one");
        int sockets = wire.sockets();
        Endpoints client = process(CLIENT);
        network.loss(0.03 * seed).duplication(0.1).reordering(0.1, Duration.ofMillis(40 * seed));

        for (int i = 1; i <= 30; i++) {
            try (Endpoint server = client.connect(ADDRESS, TIMEOUT)) {
                assertThat(ask(server)).isEqualTo("one");
            }
            assertThat(accepted).hasSize(i);
        }
        network.run(Duration.ofMinutes(3));

        assertThat(wire.sockets()).isEqualTo(sockets);
    }
}
