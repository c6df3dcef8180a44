package io.jrxe.bench.compare;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.bench.run.Metric;
import io.jrxe.bench.run.Series;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class CallRowsTest {
    @Test
    void aDuelShowsEachRatio() throws InterruptedException {
        Series ours = new Series("ours", () -> Map.of(Metric.CALLS, 300.0, Metric.CPU, 5.0));
        Series theirs = new Series("theirs", () -> Map.of(Metric.CALLS, 200.0, Metric.CPU, 10.0));
        Duel calls = new Duel("a", ours, "TCP", theirs, List.of(Metric.CALLS));
        Duel cpu = new Duel("b", ours, "TCP", theirs, List.of(Metric.CPU));
        Series.runInTurn(0, calls.group());

        assertThat(Duel.table(List.of(calls, cpu)).toString())
                .contains("| `a`, calls/s | 300 | TCP | 200 | 1.50 |")
                .contains("| 5.00 | TCP | 10.0 | 0.500 |");
    }

    @Test
    void theHelpNamesEveryRow() {
        List<String> names = Stream.concat(CallRows.endpoint().stream(), CallRows.general().stream())
                .map(CallRow::name)
                .toList();

        assertThat(names).doesNotHaveDuplicates();
        assertThat(new CommandLine(new Compare()).getUsageMessage().split("\\s+"))
                .containsAll(names);
    }
}
