package io.jrxe.cma;

import static io.jrxe.cma.CmEvent.Type.*;
import static io.jrxe.cma.CmHost.DEFAULTS;
import static io.jrxe.cma.CmHost.PORT;
import static io.jrxe.cma.CmHost.TIMEOUT;
import static io.jrxe.cma.CmHost.ip;
import static io.jrxe.cma.PortSpace.TCP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.Rxe;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The address queue. Simulated hosts that share an address stand for JVMs on one machine. */
class ResolveTest {
    private static final InetSocketAddress LOOPBACK = new InetSocketAddress(ip("127.0.0.1"), PORT);
    private static final String[] LINUX_LOOPBACK = {"127.0.0.1", "127.0.0.2", "127.0.0.3"};

    @AutoClose
    private final CmNetwork fabric = new CmNetwork();

    private final CmHost server = fabric.server;
    private final CmHost client = fabric.client;

    @Test
    void theRouteChoosesTheDeviceAndTheLinkTheMtu() {
        setLink(true, 1500);
        EventRecorder side = client.route(client.newId(TCP), server.address());

        assertThat(side.id.device()).isSameAs(client.device);
        assertThat(side.id.localAddress().getAddress()).isEqualTo(ip("192.0.2.2"));
        assertThat(side.id.pathMtu()).isEqualTo(Mtu.MTU_1024);
    }

    @Test
    void requestsAreResolvedInOrder() {
        CmHost host = fabric.host(limits -> limits.callbackThreads(1), "192.0.2.3");
        List<Integer> order = new ArrayList<>();
        IntStream.range(0, 20)
                .forEach(i ->
                        host.manager.createId(TCP, event -> order.add(i)).resolveAddress(server.address(), TIMEOUT));
        fabric.settle();

        assertThat(order).hasSize(20).isSorted();
    }

    @Test
    void noRouteFailsAtOnceAndTheIdCanTryAgain() {
        EventRecorder side = jvm("192.0.2.3");
        side.id.resolveAddress(new InetSocketAddress(ip("2001:db8::1"), PORT), TIMEOUT);

        assertThat(side.next(ADDRESS_ERROR).failure()).hasMessageContainingAll("2001:db8:", "no route");
        assertThat(fabric.network.now()).isLessThan(Duration.ofMillis(1));
        assertThat(resolve(side, server.address())).isEqualTo(device("192.0.2.3", 4791));
    }

    @Test
    void aLinkThatIsDownIsWaitedForUntilTheDeadlineAndHoldsNobodyUp() {
        setLink(false, 9000);
        EventRecorder hasty = client.newId(TCP);
        EventRecorder patient = client.newId(TCP);
        InetSocketAddress source = new InetSocketAddress(ip("192.0.2.2"), 0);
        patient.id.resolveAddress(source, server.address(), TIMEOUT);
        hasty.id.resolveAddress(source, server.address(), Duration.ofMillis(120));

        assertThat(hasty.next(ADDRESS_ERROR).failure()).hasMessageContaining("link of 192.0.2.2 is down");
        assertThat(fabric.network.now().toMillis()).isEqualTo(120);
        setLink(true, 9000);
        patient.next(ADDRESS_RESOLVED);

        setLink(false, 9000);
        patient.id.resolveRoute();
        patient.next(ROUTE_ERROR);
        setLink(true, 9000);
        patient.id.resolveRoute();
        patient.next(ROUTE_RESOLVED);
    }

    @Test
    void aCloseCancelsAResolutionThatWaits() {
        setLink(false, 9000);
        EventRecorder side = client.newId(TCP);
        side.id.resolveAddress(client.address(), server.address(), TIMEOUT);
        fabric.network.run(Duration.ofMillis(70));
        side.id.close();

        assertThat(fabric.network.now().toMillis()).isEqualTo(70);
        fabric.settle();
        assertThat(side.events).isEmpty();
    }

    @Test
    void loopbackClientsWithoutFlowsTakeFreeAddressesAndThenFreeUdpPorts() {
        assertThat(resolve(standardJvm(LINUX_LOOPBACK), LOOPBACK)).isEqualTo(device("127.0.0.2", 4791));
        assertThat(resolve(standardJvm(LINUX_LOOPBACK), LOOPBACK)).isEqualTo(device("127.0.0.3", 4791));
        assertThat(resolve(standardJvm(LINUX_LOOPBACK), LOOPBACK).getPort()).isNotEqualTo(4791);
    }

    @Test
    void twoJvmsConnectOnOneAddressWithTheServerOnAnotherUdpPort() {
        Rxe rxe = fabric.network.newHost("127.0.0.1");
        rxe.openDevice(
                LOOPBACK.getAddress(), DeviceOptions.builder().udpPort(5000).build());
        EventRecorder listener = new EventRecorder(fabric.network);
        ConnectionManager.create(rxe).listen(TCP, LOOPBACK, 0, listener);
        fabric.network.newHost("127.0.0.1").openDevice(LOOPBACK.getAddress());

        EventRecorder side = jvm("127.0.0.1");
        side.id.setPeerUdpPort(5000);
        client.route(side, LOOPBACK).id.connect(DEFAULTS.withQpNumber(77), TIMEOUT);
        CmId request = listener.nextRequest().id;
        request.accept(DEFAULTS.withQpNumber(78));

        side.next(CONNECT_RESPONSE);
        assertThat(request.peerUdpPort()).isNotIn(4791, 5000);
    }

    @Test
    void withoutFlowsATakenUdpPortIsAnErrorWhenThePeerMayBeLinux() {
        EventRecorder side = standardJvm("192.0.2.2");
        side.id.resolveAddress(server.address(), TIMEOUT);
        assertThat(side.next(ADDRESS_ERROR).failure()).hasMessageContainingAll("4791", "192.0.2.2");
    }

    @Test
    void misuseIsNamed() {
        CmId id = client.newId(TCP).id;
        assertThatIllegalStateException().isThrownBy(id::resolveRoute).withMessageContaining("it is in IDLE");
        assertThatIllegalStateException().isThrownBy(id::device).withMessageContaining("no device");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> id.resolveAddress(InetSocketAddress.createUnresolved("nowhere", 1), TIMEOUT))
                .withMessageContaining("nowhere");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> id.resolveAddress(client.address(), new InetSocketAddress(ip("::1"), 1), TIMEOUT))
                .withMessageContaining("IP version");
    }

    /** An id in a new JVM that has no device yet. */
    private EventRecorder jvm(String... addresses) {
        return idIn(fabric.network.newHost(addresses));
    }

    private EventRecorder standardJvm(String... addresses) {
        DeviceOptions options = DeviceOptions.builder().standardOnly(true).build();
        return idIn(fabric.network.newHost(Rxe.builder().deviceOptions(options), addresses));
    }

    private EventRecorder idIn(Rxe rxe) {
        EventRecorder side = new EventRecorder(fabric.network);
        return side.owning(ConnectionManager.create(rxe).createId(TCP, side));
    }

    private void setLink(boolean up, int mtu) {
        fabric.network.setLink(client.address().getAddress(), up, mtu);
        fabric.network.run(Duration.ofNanos(10_000));
    }

    private static InetSocketAddress resolve(EventRecorder side, InetSocketAddress destination) {
        side.id.resolveAddress(destination, TIMEOUT);
        return side.next(ADDRESS_RESOLVED).id().device().address();
    }

    private static InetSocketAddress device(String address, int udpPort) {
        return new InetSocketAddress(ip(address), udpPort);
    }
}
