package io.jrxe.transport;

import io.jrxe.testing.Side;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.statistics.Statistics;

class HostilePeerTest {
    @Property(tries = 1000, seed = "4791")
    void noPacketEscapesItsGrant(@ForAll long seed, @ForAll @IntRange(min = 100, max = 1500) int length) {
        int answers = PacketFuzzTarget.suffer(Side.noise(seed + length, length));
        Statistics.label("answered")
                .collect(answers > 0)
                .coverage(got -> got.check(true).percentage(share -> share > 90));
    }
}
