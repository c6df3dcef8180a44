package io.jrxe.verbs;

import static io.jrxe.testing.Side.ip;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.jrxe.internal.link.SourceCache;
import io.jrxe.testing.Op;
import io.jrxe.testing.Side;
import io.jrxe.testing.Simulation;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import org.junit.jupiter.api.Test;

/** One link-local address on two links is two addresses. */
class LinkLocalTest extends Simulation {
    @Test
    void eachLinkHasItsOwnDeviceAndName() {
        Rxe host = network.newHost("fe80::1%1", "fe80::1%2");
        Device one = host.openDevice(ip("fe80::1%1"));
        Device other = host.openDevice(ip("fe80::1%2"));

        assertThat(one.queryPort().interfaceName()).isEqualTo("sim0");
        assertThat(other.queryPort().interfaceName()).isEqualTo("sim1");
        assertThat(other).hasToString("device fe80::1%2");
    }

    @Test
    void onlyALinkLocalScopeTellsHandlesApart() {
        assertThat(AddressHandle.of(ip("fe80::2%1"))).isNotEqualTo(AddressHandle.of(ip("fe80::2%2")));
        assertThat(AddressHandle.of(ip("2001:db8::2%1"))).isEqualTo(AddressHandle.of(ip("2001:db8::2")));
    }

    @Test
    void aGidWithoutAScopeIsOnTheDevicesLink() {
        a = new Side(device("fe80::1%2"), QpType.RC);
        b = new Side(device("fe80::2%2"), QpType.RC);
        a.advance(QpState.RTS, AddressHandle.of(ip("fe80::2")), b.qp.number(), setup);
        b.advance(QpState.RTS, AddressHandle.of(ip("fe80::1")), a.qp.number(), setup);

        a.perform(a.request(1).write(b.region.remote())).check();
    }

    @Test
    void aDeviceDoesNotReachAnotherLink() {
        a = new Side(device("fe80::1%1"), QpType.RC);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> a.advance(QpState.RTR, AddressHandle.of(ip("fe80::2%2")), PEER_QP, setup))
                .withMessageContaining("fe80::2%2: it is on another link");
    }

    @Test
    void aPeersTwinOnAnotherLinkIsAStranger() {
        a = new Side(device("2001:db8::1"), QpType.RC);
        a.advance(QpState.RTS, AddressHandle.of(ip("fe80::2%1")), PEER_QP, setup);
        byte[] packet = Op.ACK.at(1).encode(a.qp.number(), false);
        network.inject(new InetSocketAddress(ip("fe80::2%2"), 4791), a.device.address(), packet);
        settle();

        assertThat(a.count(Counter.DROP_WRONG_SOURCE)).isOne();
    }

    /** There are more scopes than slots, so some share one. */
    @Test
    void aSenderKeepsItsScope() throws UnknownHostException {
        SourceCache sources = new SourceCache();
        for (int scope = 1; scope <= 2000; scope++) {
            InetSocketAddress sender = new InetSocketAddress(ip("fe80::2%" + scope), 4791);
            byte[] bytes = sender.getAddress().getAddress();
            assertThat(sources.find(sender).scope()).isEqualTo(scope);
            assertThat(sources.find(bytes, bytes.length, 4791, scope).scope()).isEqualTo(scope);
        }
    }
}
