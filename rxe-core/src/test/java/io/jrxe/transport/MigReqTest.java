package io.jrxe.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.testing.Simulation;
import io.jrxe.verbs.QpType;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Without path migration the standard wants MigReq set, and NICs set it in requests, responses and datagrams. */
class MigReqTest extends Simulation {
    @ParameterizedTest
    @EnumSource
    void everyPacketHasIt(QpType type) {
        pair(type);
        b.receive(5000);
        a.perform(a.datagram(type == QpType.UD ? 101 : 4001, b)).check();
        if (type == QpType.RC) {
            a.perform(a.request(4001).read(b.region.remote())).check();
        }

        assertThat(wire).isNotEmpty().allMatch(packet -> (packet.bytes()[1] & 0x40) != 0);
    }
}
