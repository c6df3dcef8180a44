package io.jrxe.cma;

import static io.jrxe.cma.CmEvent.Type.*;
import static io.jrxe.cma.CmHost.DEFAULTS;
import static io.jrxe.cma.CmHost.PORT;
import static io.jrxe.cma.CmHost.ip;
import static io.jrxe.cma.PortSpace.TCP;
import static io.jrxe.cma.PortSpace.UDP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.jrxe.verbs.Device;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import io.jrxe.verbs.Rxe;
import java.net.InetSocketAddress;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Ports, binding and listeners. */
class ListenTest {
    @AutoClose
    private final CmNetwork fabric = new CmNetwork();

    private final CmHost server = fabric.server;
    private final CmHost client = fabric.client;

    @ParameterizedTest
    @CsvSource({
        "192.0.2.1, 192.0.2.1, false, true",
        "192.0.2.1, 192.0.2.11, false, false",
        "192.0.2.1, 0.0.0.0, false, true",
        "0.0.0.0, 192.0.2.1, false, true",
        "0.0.0.0, 2001:db8::1, false, false",
        "0.0.0.0, ::, false, true",
        "0.0.0.0, ::, true, false",
        "::, 192.0.2.1, false, true",
        "::, 192.0.2.1, true, false",
        "::, 2001:db8::1, true, true"
    })
    void twoIdsShareAPortOnlyIfTheirAddressesAreApart(String first, String second, boolean only, boolean conflict) {
        CmId owner = server.newId(TCP).id;
        CmId other = server.newId(TCP).id;
        owner.setAddressFamilyOnly(only);
        other.setAddressFamilyOnly(only);
        owner.bind(at(first));
        server.newId(UDP).id.bind(at(second));

        if (conflict) {
            assertThat(failure(() -> other.bind(at(second))).reason()).isEqualTo(Reason.IN_USE);
            owner.close();
        }
        other.bind(at(second));
        assertThat(other.localAddress()).isEqualTo(at(second));
    }

    @Test
    void reuseAddressSharesAPortButNotWithAListener() {
        CmId first = reusing();
        CmId second = reusing();
        assertThat(failure(() -> first.listen(0))).hasMessageContaining("192.0.2.1:7471");
        assertThatIllegalStateException().isThrownBy(() -> second.setReuseAddress(false));

        second.close();
        first.listen(0);
        assertThat(failure(this::reusing).reason()).isEqualTo(Reason.IN_USE);
    }

    @Test
    void anAddressOfAnotherHostIsRefusedAndLeavesNoId() {
        RdmaException failure = failure(() -> server.listen(TCP, at("192.0.2.2"), 0));
        assertThat(failure.reason()).isEqualTo(Reason.ADDRESS_NOT_AVAILABLE);
        assertThat(failure).hasMessageContaining("192.0.2.2");
        assertThat(server.counter(CmCounter.OPEN_IDS)).isZero();
    }

    @Test
    void ephemeralPortsAreDistinctUntilTheyRunOutAndThenSharedAmongDestinations() {
        int ports = 61000 - 32768;
        assertThat(Stream.generate(() -> resolving(PORT).localAddress().getPort())
                        .limit(ports)
                        .filter(port -> port >= 32768 && port <= 60999)
                        .distinct()
                        .count())
                .isEqualTo(ports);
        assertThat(failure(() -> resolving(PORT))).hasMessageContaining("ephemeral");
        assertThat(resolving(PORT + 1).localAddress().getPort()).isPositive();
    }

    @Test
    void anUnusedIdListensOnTheWildcardAndAFreePort() {
        EventRecorder listener = server.newId(TCP);
        listener.id.listen(0);
        assertThat(listener.id.hasDevice()).isFalse();

        client.connect(
                new InetSocketAddress("192.0.2.1", listener.id.localAddress().getPort()));
        assertThat(listener.nextRequest().id.device()).isSameAs(server.device);
    }

    @Test
    void aWildcardFollowsTheDevices() {
        EventRecorder listener = server.listen(TCP, at("0.0.0.0"), 0);
        Device later = server.rxe.openDevice(ip("192.0.2.11"));
        client.connect(at("192.0.2.11"));
        EventRecorder request = listener.nextRequest();
        assertThat(request.id.localAddress()).isEqualTo(at("192.0.2.11"));

        later.close();
        assertThat(request.next(DEVICE_REMOVAL).failure()).hasMessageContaining("192.0.2.11");
        fabric.establish(listener);
        assertThat(listener.types()).containsOnly(CONNECT_REQUEST);
    }

    @Test
    void aBoundListenerHearsOfItsDevicesRemovalAndFreesItsPort() {
        EventRecorder listener = server.listen();
        server.device.close();
        listener.next(DEVICE_REMOVAL);
        assertThat(server.listen().id.device()).isNotSameAs(server.device);
    }

    @ParameterizedTest
    @CsvSource({"0.0.0.0, false, true, false", "::, false, true, true", "::, true, false, true"})
    void aWildcardServesItsFamilies(String wildcard, boolean only, boolean ipv4, boolean ipv6) {
        server.manager.openHostDevices();
        CmId listener = server.manager.createId(TCP, event -> false);
        listener.setAddressFamilyOnly(only);
        listener.bind(at(wildcard));
        listener.listen(0);

        assertThat(rejectReason("192.0.2.11")).isEqualTo(ipv4 ? 28 : 8);
        assertThat(rejectReason("2001:db8::1")).isEqualTo(ipv6 ? 28 : 8);
    }

    @Test
    void aWildcardOpensDevicesOnDemandUnlessTheApplicationChoseItsOwn() {
        Rxe bare = fabric.network.newHost("192.0.2.5", "192.0.2.6", "2001:db8::5");
        ConnectionManager manager = ConnectionManager.create(bare);
        manager.createId(UDP, event -> true).bind(at("192.0.2.5"));
        manager.listen(TCP, at("0.0.0.0"), 0, event -> false);
        server.listen(TCP, at("0.0.0.0"), 0);
        assertThat(bare.devices()).hasSize(1);

        assertThat(rejectReason("192.0.2.5")).isEqualTo(28);
        assertThat(rejectReason("192.0.2.6")).isEqualTo(28);
        assertThat(rejectReason("192.0.2.11")).isEqualTo(8);
        assertThat(bare.devices()).hasSize(2);
        assertThat(server.rxe.devices()).hasSize(1);
    }

    @Test
    void aRequestInheritsTheListenersHandlerContextAndOptions() {
        StringBuilder heard = new StringBuilder();
        CmId listener = server.manager.listen(TCP, server.address(), 0, event -> {
            if (event.type() == CONNECT_REQUEST) {
                event.id().createQueuePair(server.queuePair(TCP.qpType()));
                event.id().accept(DEFAULTS);
            }
            heard.append(event.id().context())
                    .append(event.id().queuePair().query().timeout());
            return true;
        });
        listener.setContext("x");
        listener.setAckTimeout(9);
        client.connect(server.address());
        fabric.settle();

        assertThat(heard).hasToString("x9x9");
    }

    private int rejectReason(String address) {
        EventRecorder active = client.route(client.newId(TCP), at(address));
        active.id.connect(DEFAULTS.withQpNumber(77), CmHost.TIMEOUT);
        return active.next(REJECTED).status();
    }

    private CmId resolving(int port) {
        CmId id = client.manager.createId(TCP, event -> true);
        id.resolveAddress(new InetSocketAddress(server.address().getAddress(), port), CmHost.TIMEOUT);
        return id;
    }

    private CmId reusing() {
        CmId id = server.newId(TCP).id;
        id.setReuseAddress(true);
        id.bind(server.address());
        return id;
    }

    private static InetSocketAddress at(String address) {
        return new InetSocketAddress(address, PORT);
    }

    private static RdmaException failure(Runnable action) {
        return catchThrowableOfType(RdmaException.class, action::run);
    }
}
