package io.jrxe.bench.compare;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jrxe.bench.run.Metric;
import io.jrxe.bench.run.Sample;
import io.jrxe.bench.run.Series;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ReportTest {
    private final Result result = new Result(
            "Bulk",
            Metric.BANDWIDTH,
            new EnumMap<>(Map.of(
                    Contender.FLOOR, Sample.of(8, 6, 10),
                    Contender.JRXE, Sample.of(4, 3, 5),
                    Contender.UCX, Sample.of(Double.NaN, Double.NaN, Double.NaN))));

    @Test
    void baselineLinesBecomeMetrics() {
        assertThat(Programs.parse(List.of("noise", "udp_p50 4.5 us", "udp_p99 7 us", "bw 6.2 GB/s", "r 10 Mmsg/s")))
                .isEqualTo(Map.of(Metric.TYPICAL, 4.5, Metric.P99, 7.0, Metric.BANDWIDTH, 6.2, Metric.RATE, 10.0));
        assertThatThrownBy(() -> Programs.parse(List.of("noise"))).hasMessageContaining("noise");
    }

    @Test
    void aTargetRowShowsItsRatios() throws InterruptedException {
        Targets.Row row = new Targets.Row(
                "lat",
                new Series("ib_send_lat", () -> Map.of(Metric.TYPICAL, 5.0, Metric.P99, 18.0)),
                new Series("unpinned", () -> Map.of(Metric.TYPICAL, 6.0, Metric.P99, 15.0)),
                new Series("floor", () -> Map.of(Metric.TYPICAL, 4.0, Metric.P99, 6.0)),
                new Series("model", () -> Map.of(Metric.TYPICAL, 5.0, Metric.P99, 9.0)),
                List.of(Metric.TYPICAL, Metric.P99));
        Series.runInTurn(0, Targets.groups(List.of(row)).get(0));

        assertThat(Targets.table(List.of(row)).toString())
                .contains("| pinned | 5.00 | 4.00 | 5.00 | 1.25 | 1.00 |")
                .contains("| unpinned | 6.00 | 4.00 | 5.00 | 1.50 | 1.20 |")
                .contains("| pinned | 18.0 | 6.00 | 9.00 | 3.00 | 2.00 |");
    }

    @Test
    void everyTargetRunsNextToItsFloor() {
        List<Targets.Row> rows = new Targets(new Programs(1, null, "", false, true)).rows();
        List<List<Series>> groups = Targets.groups(rows);

        assertThat(groups.stream().flatMap(List::stream)).doesNotHaveDuplicates();
        assertThat(rows)
                .allSatisfy(row -> assertThat(groups)
                        .anySatisfy(group -> assertThat(group).containsSequence(row.floor(), row.pinned())));
    }

    @Test
    void rivalsAreSetAgainstTheFloorAndJrxe() {
        assertThat(Result.table(List.of(result)))
                .contains("| Bulk | UDP floor | 8.00 (6.00–10.0) | 1.00 | 2.00 |")
                .contains("| jrxe | 4.00 (3.00–5.00) | 0.500 | 1.00 |")
                .contains("| UCX, TCP | failed | failed | failed |");
    }
}
