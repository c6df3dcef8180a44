package io.jrxe.tools;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What only a real kernel can show of labels, scopes and routes. Each test has a network namespace of its own. */
@Tag("long")
class HostNetworkTest {
    private static final String TWO_LINKS = """
            ip link add one mtu 9000 type veth peer name two mtu 2500
            ip link set one addrgenmode none up
            ip link set two addrgenmode none up
            """;

    @RegisterExtension
    final Commands commands = new Commands();

    @BeforeEach
    void requireNamespaces() {
        commands.requireNamespace(TWO_LINKS);
    }

    /** The second interface has no address without a label, so the JDK does not list it. */
    @Test
    void aLabelledAddressHasTheStateOfItsInterface() {
        String output = commands.inNamespace(TWO_LINKS + """
                        ip address add 198.51.100.1/24 dev one
                        ip address add 198.51.100.2/24 dev one label onevip
                        ip address add 198.51.100.3/24 dev one label one:1
                        ip address add 203.0.113.1/32 dev two label twovip
                        jrxe ibv_devinfo
                        ip link set one down
                        jrxe ibv_devinfo --device 198.51.100.2
                        """).succeeds();

        assertThat(output)
                .containsPattern(port("198.51.100.2", "one", "ACTIVE", 9000))
                .containsPattern(port("198.51.100.3", "one", "ACTIVE", 9000))
                .containsPattern(port("203.0.113.1", "two", "ACTIVE", 2500))
                .containsPattern(port("198.51.100.2", "one", "DOWN", 9000));
    }

    @Test
    void oneLinkLocalAddressOnTwoInterfacesIsTwoDevices() {
        String output = commands.inNamespace(TWO_LINKS + """
                        ip address add fe80::1/64 dev one nodad
                        ip address add fe80::1/64 dev two nodad
                        jrxe ibv_devinfo
                        ! jrxe ibv_devinfo --device fe80::1 || false
                        """).succeeds();

        assertThat(output)
                .containsPattern(port("fe80::1%one", "one", "ACTIVE", 9000))
                .containsPattern(port("fe80::1%two", "two", "ACTIVE", 2500))
                .contains("needs its interface")
                .doesNotContain("JMX", "taken");
    }

    @ParameterizedTest
    @CsvSource({"192.0.2.1, ''", "192.0.2.1, -R", "2001:db8::1, -R"})
    void perftestTakesTheRoutesMtu(String address, String mode) {
        assertThat(overNarrowRoute(address, 1500, "ib_write_bw -n 10 --warm-up 0 " + mode)
                        .succeeds())
                .contains("Mtu             : 1024[B]");
    }

    @Test
    void pingPongSaysWhatToPass() {
        assertThat(overNarrowRoute("192.0.2.1", 1000, "ibv_rc_pingpong").fails())
                .contains("give both ends -m 512", "1068 bytes exceeds the route's MTU of 1000");
    }

    /** Both ends are on one address of the loopback interface, whose own MTU is 65536. */
    private Program overNarrowRoute(String address, int mtu, String line) {
        return commands.inNamespace("""
                address=%s mtu=%d line='%s'
                ip address add $address dev lo nodad
                until ip route del local $address dev lo table local; do :; done # IPv6 adds it a moment later
                ip route add local $address dev lo table local mtu lock $mtu
                serve $line --device $address
                jrxe $line $address
                """.formatted(address, mtu, line));
    }

    private static String port(String address, String netdev, String state, int mtu) {
        String lines = "(\t.*\n)*";
        return "hca_id:\t" + address + "\n" + lines + "\tinterface:\t+" + netdev + "\n" + lines + "\t+state:\t+PORT_"
                + state + ".*\n" + lines + "\t+link_mtu:\t+" + mtu + "\n";
    }
}
