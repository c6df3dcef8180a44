package io.jrxe.bench.links;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.bench.links.SlowLink.Arrivals;
import io.jrxe.bench.run.Side;
import org.junit.jupiter.api.Test;

class ArrivalsTest {
    @Test
    void overflowIsOfAllThatCameInOneDirectionAndRandomLossIsNotPartOfIt() {
        String counts = "70 10 20 45 0 5";
        assertThat(Arrivals.parse(counts, Side.CLIENT).percentOverflowed()).isEqualTo(20);
        assertThat(Arrivals.parse(counts, Side.SERVER).percentOverflowed()).isEqualTo(10);
    }

    @Test
    void anIntervalLeavesOutWhatCameBefore() {
        Arrivals before = Arrivals.parse("50 0 50 0 0 0", Side.CLIENT);
        Arrivals after = Arrivals.parse("149 0 51 0 0 0", Side.CLIENT);
        assertThat(after.since(before).percentOverflowed()).isEqualTo(1);
    }
}
