package io.jrxe.bench.rivals;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class MeterTest {
    private static final long START = -7_000;
    private static final long WARM = START + Meter.WARM_UP_NS;

    @Test
    void aStreamCountsOnlyWhatArrivesAfterTheWarmUp() {
        Meter meter = new Meter(Workload.STREAM_64, 1);
        assertThat(meter.arrived(1L << 40, START)).isFalse();
        assertThat(meter.arrived(1L << 40, WARM)).isFalse();
        assertThat(meter.arrived(32_000_000, WARM + 500_000_000)).isFalse();
        assertThat(meter.arrived(96_000_000, WARM + 1_000_000_000)).isTrue();

        assertThat(meter.figures()).containsExactly("bandwidth 0.1280 GB/s", "rate 2.0000 Mmsg/s");
    }

    @Test
    void aPingPongReportsHalfTheRoundTrip() {
        Meter meter = new Meter(Workload.SPINNING_PING_PONG, 1);
        meter.arrived(64, START);
        long now = WARM;
        for (int i = 0; i <= 100; i++, now += i % 10 == 0 ? 2_000 : 1_000) {
            meter.arrived(64, now);
        }

        assertThat(meter.figures()).containsExactly("p50 0.5000 us", "p99 1.0000 us");
    }
}
