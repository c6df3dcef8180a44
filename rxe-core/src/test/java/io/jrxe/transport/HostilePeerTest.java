package io.jrxe.transport;

import io.jrxe.testing.Side;
import io.jrxe.verbs.Counter;
import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.statistics.Statistics;

class HostilePeerTest {
    @Property(tries = 1000, seed = "4791")
    void noPacketEscapesItsGrant(@ForAll long seed, @ForAll @IntRange(min = 100, max = 1500) int length) {
        Map<Counter, Long> counters = PacketFuzzTarget.suffer(Side.noise(seed + length, length));
        Map.of(Counter.SENT_PKTS, 90.0, Counter.KEPT_OUT_OF_ORDER, 30.0, Counter.SELECTIVE_RESENDS, 1.0)
                .forEach((counter, least) -> Statistics.label(counter.label())
                        .collect(counters.get(counter) > 0)
                        .coverage(got -> got.check(true).percentage(share -> share > least)));
    }
}
