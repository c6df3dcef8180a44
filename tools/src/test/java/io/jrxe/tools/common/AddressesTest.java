package io.jrxe.tools.common;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Addresses and sizes as people type them. */
class AddressesTest {
    @ParameterizedTest
    @CsvSource({
        "localhost, 127.0.0.1",
        "::1, ::1",
        "[::1], ::1",
        "::0, ::",
        "[2001:DB8:0:0:1:0:0:1], 2001:db8::1:0:0:1",
        "2001:db8:0:1:0:0:0:0, 2001:db8:0:1::",
        "2001:db8:0:1:1:1:1:1, 2001:db8:0:1:1:1:1:1",
        "::ffff:192.0.2.1, 192.0.2.1"
    })
    void anAddressIsPrintedInItsShortForm(String typed, String printed) {
        InetAddress address = Addresses.host(typed);
        assertThat(Addresses.text(address)).isEqualTo(printed);
        assertThat(Addresses.of(Addresses.gid(address))).isEqualTo(address);
    }

    @Test
    void anInterfaceGivesItsIpv4AddressFirst() throws SocketException {
        String name = NetworkInterface.getByInetAddress(InetAddress.getLoopbackAddress())
                .getName();
        assertThat(Addresses.text(Addresses.local(name, null))).isEqualTo("127.0.0.1");
        assertThat(Addresses.namesDevice(name)).isTrue();
        assertThat(Addresses.namesDevice("rxe0")).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"0, 0", "4097, 4097", "0x1000, 4096", "64K, 65536", "64k, 65536", "1M, 1048576", "1GiB, 1073741824"})
    void sizesHaveBinaryUnits(String typed, int bytes) {
        assertThat(new Size().convert(typed)).isEqualTo(bytes);
    }
}
