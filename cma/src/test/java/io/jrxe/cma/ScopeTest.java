package io.jrxe.cma;

import static io.jrxe.cma.CmEvent.Type.ADDRESS_ERROR;
import static io.jrxe.cma.CmEvent.Type.ESTABLISHED;
import static io.jrxe.cma.CmHost.PORT;
import static io.jrxe.cma.CmHost.TIMEOUT;
import static io.jrxe.cma.CmHost.ip;
import static io.jrxe.cma.PortSpace.TCP;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetSocketAddress;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A host with one link-local address on two links, and on each link a peer. The peers share an address too. */
class ScopeTest {
    @AutoClose
    private final CmNetwork fabric = new CmNetwork();

    private final CmHost near = fabric.host(limits -> limits, "fe80::1%1", "fe80::1%2");
    private final List<CmHost> peers =
            List.of(fabric.host(limits -> limits, "fe80::2%1"), fabric.host(limits -> limits, "fe80::2%2"));

    @Test
    void theDestinationsScopeChoosesTheDevice() {
        for (CmHost peer : peers) {
            EventRecorder listener = peer.listen();
            request(near.route(near.newId(TCP), peer.address()));
            listener.nextRequest();
        }
        assertThat(near.rxe.devices()).map(Object::toString).containsExactly("device fe80::1%1", "device fe80::1%2");
    }

    @Test
    void eachLinkHasItsOwnPorts() {
        List<EventRecorder> listeners =
                List.of(near.listen(TCP, at("fe80::1%1"), 0), near.listen(TCP, at("fe80::1%2"), 0));

        peers.get(1).connect(at("fe80::1%2"));

        assertThat(listeners.get(1).nextRequest().id.device()).hasToString("device fe80::1%2");
        assertThat(listeners.get(0).events).isEmpty();
    }

    @Test
    void aWildcardListenerServesBoth() {
        near.manager.openHostDevices();
        EventRecorder listener = near.listen(TCP, at("::"), 0);

        for (int link = 1; link <= 2; link++) {
            peers.get(link - 1).connect(at("fe80::1%" + link));
            assertThat(listener.nextRequest().id.device()).hasToString("device fe80::1%" + link);
        }
    }

    @Test
    void aBoundIdLendsItsScopeToTheDestination() {
        EventRecorder listener = peers.get(0).listen();
        EventRecorder active = near.newId(TCP);
        active.id.bind(at("fe80::1%1"));
        request(near.equip(near.route(active, at("fe80::2"))));

        peers.get(0).accept(listener.nextRequest());
        active.next(ESTABLISHED);
    }

    @Test
    void aScopeThatIsMissingOrWrongIsNamed() {
        EventRecorder unbound = near.newId(TCP);
        unbound.id.resolveAddress(at("fe80::2"), TIMEOUT);
        assertThat(unbound.next(ADDRESS_ERROR).failure()).hasMessageContaining("as in fe80::2%eth0");

        EventRecorder bound = near.newId(TCP);
        bound.id.resolveAddress(at("fe80::1%1"), at("fe80::2%2"), TIMEOUT);
        assertThat(bound.next(ADDRESS_ERROR).failure()).hasMessageContaining("on another link");
    }

    private static void request(EventRecorder side) {
        side.id.connect(CmHost.DEFAULTS.withQpNumber(0x11), TIMEOUT);
    }

    private static InetSocketAddress at(String address) {
        return new InetSocketAddress(ip(address), PORT);
    }
}
