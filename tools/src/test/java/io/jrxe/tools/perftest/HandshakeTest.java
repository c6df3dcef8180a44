package io.jrxe.tools.perftest;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jrxe.tools.cm.Descriptor;
import io.jrxe.tools.common.Addresses;
import io.jrxe.tools.common.Failure;
import io.jrxe.tools.common.QpAddress;
import io.jrxe.tools.pingpong.AddressRecord;
import java.util.Arrays;
import java.util.List;
import net.jqwik.api.Assume;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

@PropertyDefaults(tries = 300)
class HandshakeTest {
    @Example
    void theRecordsHaveTheLayoutOfTheLinuxPrograms() {
        assertThat(new String(AddressRecord.encode(Handshakes.CLIENT), ISO_8859_1))
                .isEqualTo("0000:000011:123456:00000000000000000000ffffc0000202\0");
        assertThat(new String(Handshakes.KEYS.toText(), ISO_8859_1))
                .isEqualTo("0000:0080:000011:123456:000002f6:00007f0d53134000:"
                        + "00:00:00:00:00:00:00:00:00:00:ff:ff:c0:00:02:02:00000000:\0");
    }

    @Example
    void theBinaryRecordHasItsGidAt32AndFrom629At40() {
        byte[] gid = Handshakes.CLIENT.gid();
        assertThat(Arrays.copyOfRange(Handshakes.KEYS.toBinary(56), 32, 48)).isEqualTo(gid);
        assertThat(Arrays.copyOfRange(Handshakes.KEYS.toBinary(64), 40, 56)).isEqualTo(gid);
    }

    @Example
    void eachValidClientSuitsOneHandshake() throws InterruptedException {
        for (byte[] client : Handshakes.validClients()) {
            assertThat(Handshakes.play(client)).isOne();
        }
    }

    @Example
    void theServerAnswersWithAsManyBytesAndTakesTheSmallerMtu() throws InterruptedException {
        byte[] client = Handshakes.client("6.29", Handshakes.KEYS.toText(), 0);
        Script script = new Script(client);
        assertThat(Handshakes.serve(script, false)).contains("Mtu             : 1024[B]");
        assertThat(script.heard.toByteArray()).hasSameSizeAs(client).startsWith("6.06\0".getBytes(ISO_8859_1));
    }

    @Example
    void aVersionThatWeCannotSpeakToIsNamed() {
        for (String version : List.of("5.60", "7.01")) {
            Script script = new Script(Handshakes.client(version, Handshakes.KEYS.toText(), 0));
            assertThatThrownBy(() -> Handshakes.serve(script, false))
                    .isInstanceOf(Failure.class)
                    .hasMessageContaining("runs perftest version " + version);
        }
    }

    @Example
    void aGidThatIsNoHostsIsNamed() {
        for (String address : List.of("0.0.0.0", "::", "239.1.2.3")) {
            PerftestDest keys =
                    new PerftestDest(QpAddress.of(0, Addresses.gid(Addresses.host(address)), 0x11, 0), 1, 0, 0);
            assertThatThrownBy(() -> Handshakes.serve(new Script(Handshakes.client("6.06", keys.toText(), 0)), false))
                    .isInstanceOf(Failure.class)
                    .hasMessageContaining(address + ", is no host's address");
        }
    }

    @Property(seed = "1")
    void recordsComeBackAsTheyWereSent(
            @ForAll @IntRange(max = 0xffff) int lid,
            @ForAll @Size(16) byte[] gid,
            @ForAll @IntRange(max = 0xffffff) int qpNumber,
            @ForAll @IntRange(max = 0xffffff) int psn,
            @ForAll int key,
            @ForAll long address) {
        PerftestDest keys = new PerftestDest(QpAddress.of(lid, gid, qpNumber, psn), 128, key, address);
        assertThat(PerftestDest.fromText(keys.toText())).isEqualTo(keys);
        assertThat(PerftestDest.fromBinary(keys.toBinary(PerftestDest.BINARY_LENGTH)))
                .isEqualTo(keys);
        assertThat(AddressRecord.decode(AddressRecord.encode(keys.qp()))).isEqualTo(keys.qp());
        assertThat(keys.toText()).hasSize(PerftestDest.TEXT_LENGTH);
    }

    @Property(seed = "2")
    void aDamagedClientEndsInSuccessOrOneLine(
            @ForAll @IntRange(max = 4) int which,
            @ForAll @IntRange(max = 250) int place,
            @ForAll @Size(min = 1, max = 4) byte[] damage)
            throws InterruptedException {
        byte[] client = Handshakes.validClients().get(which);
        System.arraycopy(damage, 0, client, place % (client.length - damage.length), damage.length);
        assertThat(Handshakes.play(client)).isLessThan(2);
    }

    @Property(seed = "3", tries = 100)
    void aClientThatStopsEarlyIsNoSuccess(@ForAll @IntRange(max = 4) int which, @ForAll @IntRange(max = 700) int length)
            throws InterruptedException {
        byte[] client = Handshakes.validClients().get(which);
        Assume.that(length % client.length != Descriptor.LENGTH);
        assertThat(Handshakes.play(Arrays.copyOf(client, length % client.length)))
                .isZero();
    }
}
