package io.jrxe.transport;

import static io.jrxe.testing.Op.WRITE_ONLY;
import static io.jrxe.verbs.QpState.RTS;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.testing.Op;
import io.jrxe.testing.Side;
import io.jrxe.testing.Simulation;
import io.jrxe.verbs.AddressHandle;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QpType;
import java.net.InetSocketAddress;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A packet that fails validation changes nothing, gets no answer, and is counted by its reason. */
class DropsTest extends Simulation {
    @Test
    void aRuleIsGivenTheSamePacketAsAnObserver() {
        pair(QpType.RC);
        network.dropOnce(wire::contains);
        a.perform(a.request(1).write(b.region.remote())).check();
        assertThat(a.count(Counter.ACK_TIMEOUTS)).isOne();
    }

    @ParameterizedTest
    @CsvSource({
        "0, 0x15, DROP_MALFORMED", // a reserved opcode
        "0, 0xAA, DROP_MALFORMED", // XRC
        "0, 0x13, DROP_MALFORMED", // too short for an atomic
        "1, 0x31, DROP_MALFORMED", // version 1
        "3, 0xFE, DROP_BAD_PKEY",
        "5, 0x01, DROP_UNKNOWN_QP",
        "0, 0x2A, DROP_WRONG_SERVICE",
        "0, 0x64, DROP_WRONG_SERVICE",
        "0, 0x11, DROP_STALE"
    })
    void aWrongHeader(int offset, int value, Counter reason) {
        script(QpType.RC);
        byte[] packet = write();
        packet[offset] = (byte) value;
        network.inject(PEER, a.device.address(), packet);
        expectOnly(reason);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 15, 32, 4200, 9000})
    void aWrongLength(int length) {
        script(QpType.RC);
        network.inject(PEER, a.device.address(), Arrays.copyOf(write(), length));
        expectOnly(Counter.DROP_MALFORMED);
    }

    @ParameterizedTest
    @CsvSource({"4791, 10.0.0.8, 4791", "5000, 10.0.0.9, 5001"})
    void aStranger(int peerPort, String address, int port) {
        a = new Side(device("10.0.0.1"), QpType.RC);
        a.advance(RTS, AddressHandle.of(new InetSocketAddress(PEER.getAddress(), peerPort)), PEER_QP, setup);
        network.inject(new InetSocketAddress(address, port), a.device.address(), write());
        expectOnly(Counter.DROP_WRONG_SOURCE);
    }

    @ParameterizedTest
    @CsvSource({"RESET, WRITE_ONLY", "INIT, WRITE_ONLY", "RTR, ACK"})
    void aQueuePairThatIsNotReady(QpState state, Op op) {
        a = toPeer(new Side(device("10.0.0.1"), QpType.RC), state);
        play(op.at(100).to(a.region.remote().slice(0, 1)).bytes(1));
        expectOnly(Counter.DROP_WRONG_STATE);
    }

    @Test
    void aTimeoutTellsOfBadIcrcsFromThatPeer() {
        pair(QpType.RC);
        network.observe(packet -> network.corruption(packet.source().equals(b.device.address()) ? 1 : 0));
        assertThat(a.perform(a.request(1).write(b.region.remote())).cause())
                .contains("from 10.0.0.2 (drop_bad_icrc)", "NAT");
    }

    @Test
    void theIcrcCheckCanBeTurnedOff() {
        options.icrcCheck(DeviceOptions.IcrcCheck.OFF);
        pair(QpType.UC);
        network.corruption(1);
        for (int i = 0; i < 10; i++) {
            a.perform(a.request(256).write(b.region.remote()));
        }
        settle();
        assertThat(b.count(Counter.DROP_BAD_ICRC)).isZero();
        assertThat(b.count(Counter.RCVD_PKTS)).isEqualTo(10);
    }

    @Test
    void aFloodOfJunkIsLoggedSparinglyAndStopsNoWork() {
        pair(QpType.RC);
        for (int i = 0; i < 5000; i++) {
            network.inject(
                    new InetSocketAddress("10.1." + i / 250 + "." + i % 250, 9), a.device.address(), new byte[3]);
        }
        a.perform(a.request(1000).read(b.region.remote())).check();
        assertThat(a.count(Counter.DROP_MALFORMED)).isEqualTo(5000);

        network.run(ofSeconds(60));
        network.inject(PEER, a.device.address(), new byte[3]);
        settle();
        assertThat(log.lines).hasSize(2).last().asString().contains("10.0.0.9", "drop_malformed", "4999");
    }

    private byte[] write() {
        return WRITE_ONLY.at(100).to(a.region.remote().slice(0, 1)).bytes(1).encode(a.qp.number(), false);
    }

    private void expectOnly(Counter reason) {
        expectSilence();
        a.expectEvents();
        assertThat(a.bytes()).containsOnly(0);
        assertThat(Counter.values())
                .filteredOn(it -> it != Counter.RCVD_BYTES && a.count(it) > 0)
                .containsExactly(Counter.RCVD_PKTS, reason);
    }
}
