package io.jrxe.bench.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StatisticsTest {
    @Test
    void medianOfOddAndEvenCounts() {
        assertThat(Sample.of(9, 1, 4).median()).isEqualTo(4);
        assertThat(Sample.of(9, 1, 4, 2).median()).isEqualTo(3);
        assertThat(Sample.of(9, 1, 4)).hasToString("4.00 (1.00–9.00)");
    }

    @Test
    void aRatioIsTheMedianOfPairsNotARatioOfMedians() {
        Sample ratios = Sample.of(1, 4, 9).over(Sample.of(2, 1, 3));
        assertThat(ratios.median()).isEqualTo(3);
        assertThat(ratios.list()).isEqualTo("0.500 4.00 3.00");
        assertThatThrownBy(() -> Sample.of(1).over(Sample.of(1, 2))).isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void aCheckJudgesTheMedian() {
        Findings findings = new Findings();
        findings.check("a", Sample.of(0.1, 0.8, 0.9), 0.8);
        findings.check("b", Sample.of(0.1, 0.8, 0.9), 0.79);
        assertThat(findings.toString()).contains("within 0.8 |", "**over** 0.79 |");
    }

    @Test
    void aFailedRunIsShown() {
        Sample sample = Sample.of(5, Double.NaN, 7);
        assertThat(sample).hasToString("6.00 (5.00–7.00), 1 failed");
        assertThat(Sample.of(Double.NaN)).hasToString("failed");
    }

    @ParameterizedTest
    @CsvSource({"0.012345, 0.0123", "0.9996, 1.00", "4, 4.00", "42.55, 42.6", "12345.6, 12346", "0, 0"})
    void figuresHaveThreeDigits(double value, String text) {
        assertThat(Sample.format(value)).isEqualTo(text);
    }

    @Test
    void roundsAlternateTheirOrderAndKeepFailures() throws InterruptedException {
        List<String> order = new ArrayList<>();
        Series good = new Series("good", () -> {
            order.add("good");
            return Map.of(Metric.RATE, 2.0);
        });
        Series bad = new Series("bad", () -> {
            order.add("bad");
            throw new RunFailure("as the test intends");
        });
        Series.runInTurn(0, List.of(good, bad));
        Series.runInTurn(1, List.of(good, bad));

        assertThat(order).containsExactly("good", "bad", "bad", "good");
        assertThat(good.hasFailed()).isFalse();
        assertThat(bad.sample(Metric.RATE).failures()).isEqualTo(2);
    }

    @Test
    void perftestResultsComeInOurUnits() {
        assertThat(Perftest.parse("{\"BW_peak\": 99, \"BW_average\": 40.00, \"MsgRate\": 4.7E-3}"))
                .isEqualTo(Map.of(Metric.BANDWIDTH, 5.0, Metric.RATE, 0.0047));
        assertThat(Perftest.parse("{\"t_typical\": 4.5, \"percentile_99.9\": 20, \"percentile_99\": 7.25}"))
                .isEqualTo(Map.of(Metric.TYPICAL, 4.5, Metric.P99, 7.25, Metric.P999, 20.0));
        assertThatThrownBy(() -> Perftest.parse("{}")).hasMessageContaining("t_typical");
    }

    @Test
    void cpuListsExpand() {
        assertThat(Side.parseCpuList("2,4-6")).containsExactly(2, 4, 5, 6);
    }
}
