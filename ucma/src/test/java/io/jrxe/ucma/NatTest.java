package io.jrxe.ucma;

import static io.jrxe.verbs.RdmaException.Reason.*;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.sim.SimulatedPacket;
import io.jrxe.verbs.Mtu;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Masquerades, service addresses, and paths that are narrower than their ends know. */
class NatTest extends Deployment {
    private static final InetSocketAddress SERVICE = new InetSocketAddress("203.0.113.10", 9000);

    @ParameterizedTest
    @CsvSource({"10.0.0.2, 198.51.100.1, 192.0.2.1, 203.0.113.10", "fd00::2, 2001:db8::2, 2001:db8::1, 2001:db8::10"})
    void clientsWithOnePrivateAddressPassNatAtBothEnds(String inside, String outside, String server, String service)
            throws InterruptedException {
        wire.nat.masquerade(ip(inside), ip(outside));
        wire.nat.publish(new InetSocketAddress(service, 9000), new InetSocketAddress(server, 7471));
        serve(process(server), new InetSocketAddress(7471), "one");

        for (int i = 0; i < 2; i++) {
            assertThat(ask(process(inside), new InetSocketAddress(service, 9000)))
                    .isEqualTo("one");
        }

        assertThat(accepted)
                .extracting(Endpoint::remoteAddress)
                .doesNotHaveDuplicates()
                .allMatch(seen -> seen.getAddress().equals(ip(outside)));
    }

    @Test
    void aBalancerSeesEachConnectionAsNewUpToTheBound() throws InterruptedException {
        twoBackends();
        Endpoints client = process(CLIENT);
        int processors = Runtime.getRuntime().availableProcessors();
        int bound = Math.max(4, 2 * processors);
        int shared = Math.max(1, processors / 2);
        StringBuilder names = new StringBuilder();
        for (int i = 0; i < bound + 3 * shared; i++) {
            names.append(ask(client, SERVICE));
        }

        String ownFlows = "ab".repeat(bound / 2);
        assertThat(names)
                .hasToString(ownFlows + ownFlows.substring(bound - shared).repeat(3));
    }

    @Test
    void aClientWhoseBackendIsKilledFindsTheOther() throws InterruptedException {
        Endpoints first = twoBackends();
        Endpoints client = process(CLIENT);
        Endpoint doomed = client.connect(SERVICE, TIMEOUT);
        assertThat(ask(doomed)).isEqualTo("a");

        hostOf(first).kill();

        assertFailsWithin(250, UNREACHABLE, () -> ask(doomed)).contains("process has gone");
        assertThat(ask(client, SERVICE)).isEqualTo("b");
    }

    @Test
    void aConnectionThatTheNatForgetsEndsPromptly() throws InterruptedException {
        wire.nat.masquerade(ip(CLIENT), ip("198.51.100.1"));
        server("one");
        Endpoints client = process(CLIENT);
        Endpoint server = client.connect(ADDRESS, TIMEOUT);
        assertThat(ask(server)).isEqualTo("one");

        wire.nat.forgetFlows();

        assertFailsWithin(250, UNREACHABLE, () -> ask(server)).contains("NAT has forgotten");
        assertThat(ask(client, ADDRESS)).isEqualTo("one");
        network.run(Duration.ofSeconds(41));
        assertThat(accepted.get(0).isClosed()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({
        "9000, 9000, MTU_4096",
        "1500, 9000, MTU_1024",
        "9000, 1500, MTU_1024",
        "2500, 1000, MTU_512",
        "1088, 1088, MTU_1024",
        "1088, 1087, MTU_512",
        "400, 400, MTU_256"
    })
    void theFirstConnectionFindsANarrowHopWithoutIcmp(int there, int back, Mtu expected) throws InterruptedException {
        server("one");
        network.drop(packet -> ipLength(packet) > (packet.destination().equals(ADDRESS) ? there : back));

        Endpoint server = process(CLIENT).connect(ADDRESS, TIMEOUT);

        assertThat(network.now()).isLessThan(Duration.ofMillis(7));
        assertThat(ask(server)).isEqualTo("one");
        assertThat(List.of(server.id().pathMtu(), accepted.get(0).id().pathMtu()))
                .containsOnly(expected);
    }

    @Test
    void oneLostProbeIsNotTakenForANarrowHop() throws InterruptedException {
        server("one");
        network.dropOnce(packet -> ipLength(packet) > 4096);

        assertThat(process(CLIENT).connect(ADDRESS, TIMEOUT).id().pathMtu()).isEqualTo(Mtu.MTU_4096);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aPathThatNarrowsLaterIsNamed(boolean icmp) throws InterruptedException {
        server("one");
        Endpoints client = process(CLIENT);
        Endpoint server = client.connect(ADDRESS, TIMEOUT);
        assertThat(ask(server)).isEqualTo("one");

        network.drop(packet -> ipLength(packet) > 1500);
        if (icmp) {
            hostOf(client).setRouteMtu(ip(SERVER), 1500);
        }

        assertFailsWithin(icmp ? 1 : 31_000, UNREACHABLE, () -> ask(server)).contains("MTU");
        assertThat(ask(client, ADDRESS)).isEqualTo("one");
    }

    /** Returns the first. */
    private Endpoints twoBackends() {
        InetSocketAddress second = new InetSocketAddress("192.0.2.3", 7471);
        wire.nat.publish(SERVICE, ADDRESS, second);
        serve(process("192.0.2.3"), second, "b");
        return server("a");
    }

    private static int ipLength(SimulatedPacket packet) {
        return packet.bytes().length + 28;
    }
}
