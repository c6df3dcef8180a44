package io.jrxe.tools;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PerftestTest {
    private static final String COLD = " --warm-up 0";

    @RegisterExtension
    final Commands jrxe = new Commands();

    @ParameterizedTest
    @CsvSource({
        "ib_send_bw -n 20, 65536, 20",
        "ib_send_bw -n 20 -s 1K -q 3 -b -Q 7, 1024, 60",
        "ib_send_bw -n 20 -c UD -e, 4096, 20",
        "ib_send_bw -n 20 -s 100 -q 2 --use-srq --reversed -I 128, 100, 40",
        "ib_write_bw -n 640 -s 64 -l 64 -t 512, 64, 640",
        "ib_write_bw -n 333 -s 2 -t 5 -F -x 1 -i 1, 2, 333",
        "ib_write_bw -n 20 -s 4K -c UC -b -m 512, 4096, 20",
        "ib_read_bw -n 20 -s 1M -o 2, 1048576, 20",
        "ib_read_bw -n 20 -q 2 --reversed -e, 65536, 40",
        "ib_atomic_bw -n 20 -A CMP_AND_SWAP, 8, 20",
        "ib_send_lat -n 20 -s 64, 64, 20",
        "ib_send_lat -n 20 -c UD -e, 2, 20",
        "ib_write_lat -n 300 -s 5000, 5000, 300",
        "ib_read_lat -n 20, 2, 20",
        "ib_atomic_lat -n 20, 8, 20",
        "ib_write_bw --iter=0x14 --siz 010 --hop_limit=3 --source_ip 127.0.0.1 --odp --sl 3, 8, 20",
        "ib_send_bw -n 600 -s 64 -r 16 --recv_post_list 7 -q 2 --mr_per_qp, 64, 1200",
        "ib_send_bw -n 600 -s 64 -r 16 --recv_post_list 8 -q 2 --use-srq, 64, 1200",
        "ib_read_bw -n 20 -q 3 --mr_per_qp -b, 65536, 60",
        "ib_write_bw -n 600 -s 64 --write_with_imm -e, 64, 600",
        "ib_write_lat -n 20 --write_with_imm, 2, 20"
    })
    void aRunReportsItsSizeAndCount(String line, int size, int iterations) {
        List<double[]> rows = rows(jrxe.pair(line + COLD, line + COLD).succeed());
        assertThat(rows).hasSize(1);
        assertThat(rows.get(0)).startsWith(size, iterations);
    }

    @ParameterizedTest
    @ValueSource(strings = {"ib_send_bw -b", "ib_write_bw -l 5", "ib_write_lat", "ib_send_lat", "ib_read_lat"})
    void theWarmUpIsNotCounted(String program) {
        String line = program + " -s 64 -n 10 --warm-up 0.1";
        String output = jrxe.pair(line, line + " --stats").succeed();
        assertThat(rows(output).get(0)).startsWith(64, 10);
        assertThat(counter(output, "sent_pkts")).isGreaterThan(10);
    }

    @Test
    void withoutAWarmUpEveryMessageIsCountedOnce() {
        String line = "ib_send_bw -n 123 -q 2 -s 8 --stats";
        Commands.Ends ends = jrxe.pair(line + COLD, line);
        assertThat(counter(ends.succeed(), "rdma_sends")).isEqualTo(246);
        assertThat(counter(ends.server().output(), "rdma_recvs")).isEqualTo(246);
    }

    @ParameterizedTest
    @CsvSource({"ib_write_bw -b, 23", "ib_send_bw -c UD, 12", "ib_send_lat -c UD -m 1024, 10", "ib_write_lat, 23"})
    void allSizesDouble(String program, int sizes) {
        String line = program + " -a -n 5" + COLD;
        List<double[]> rows = rows(jrxe.pair(line, line).succeed());
        assertThat(rows).hasSize(sizes);
        assertThat(rows.get(sizes - 1)).startsWith(1 << sizes, 5);
    }

    @Test
    void theColumnsOfATimedRunAgree() {
        String line = "ib_write_bw -D 1 -s 1M --report_gbits" + COLD;
        Commands.Ends ends = jrxe.pair(line, line);
        double[] row = rows(ends.succeed()).get(0);
        assertThat(row[3]).isCloseTo(row[4] * 1e6 * (1 << 20) * 8 / 1e9, withinPercentage(10));
        assertThat(rows(ends.server().output()).get(0)).isEqualTo(row);
    }

    @Test
    void anEndlessRunReportsUntilItIsStopped() {
        String line = "ib_write_bw --run_infinitely -D 1 -s 4K" + COLD;
        Commands.Ends ends = jrxe.pair(line, line);
        ends.client().awaitOutput("(\n 4096 .*){2}\n");
        ends.client().close();
        assertThat(ends.client().awaitStatus()).isEqualTo(130);
        assertThat(rows(ends.client().output())).allMatch(row -> row[1] > 0 && row[3] > 0);
        ends.server().awaitStatus();
    }

    @Test
    void anEndlessSenderOfDatagramsEndsWithItsPeer() {
        String line = "ib_send_bw -c UD --run_infinitely -D 1" + COLD;
        Commands.Ends ends = jrxe.pair(line, line);
        ends.client().awaitOutput("\n 4096 ");
        ends.server().close();
        assertThat(ends.client().fails()).contains("left before the end");
    }

    @Test
    void bothDirectionsAddUp() {
        String line = "ib_write_bw -b -n 50 --report-both --cpu_util" + COLD;
        String output = jrxe.pair(line, line).succeed();
        List<double[]> rows = rows(output);
        assertThat(output).containsSubsequence("CPU_Util[%]", "Local results", "Remote results");
        assertThat(rows.get(0)[3]).isCloseTo(rows.get(1)[3] + rows.get(2)[3], withinPercentage(1));
        assertThat(rows.get(0)[5]).isBetween(0.0, 100.0);
    }

    @Test
    void everyLatencyIsListedInOrderOfTimeAndThenOfSize() {
        String line = "ib_read_lat -n 30 -U -H" + COLD;
        List<List<Double>> lists = Stream.of(jrxe.pair(line, line).succeed().split("#, usec\n", -1))
                .skip(1)
                .map(part -> part.lines()
                        .takeWhile(sample -> sample.matches("\\d+, .*"))
                        .map(sample -> Double.valueOf(sample.substring(sample.indexOf(' '))))
                        .toList())
                .toList();
        assertThat(lists.get(1)).hasSize(28).isSorted().containsExactlyInAnyOrderElementsOf(lists.get(0));
    }

    @Test
    void aBandwidthUnderItsLimitFails() {
        String line = "ib_write_bw -n 5" + COLD;
        assertThat(jrxe.pair(line, line + " --limit_bw 1000000000").client().fails())
                .contains("below its limit");
    }

    @Test
    void aTimedPingPongEndsOnBothSides() {
        String line = "ib_write_lat -D 1" + COLD;
        double[] row = rows(jrxe.pair(line, line).succeed()).get(0);
        assertThat(row[2] * 2 * row[3])
                .as("half a round trip in us, times two, times trips a second")
                .isCloseTo(1e6, withinPercentage(1));
    }

    @Test
    void theJsonHasPerftestsKeys(@TempDir Path folder) throws IOException {
        Path file = folder.resolve("out.json");
        String line = "ib_send_lat -n 10" + COLD;
        String output = jrxe.pair(line, line + " --output=latency --out_json --out_json_file=" + file)
                .succeed();
        assertThat(output).matches("\\d+\\.\\d{6}\n");
        String members = "\\{(\\s+\"[\\w.]+\": (\"[\\w.]+\"|[\\d.]+),)+\\s+\"[\\w.]+\": (\"\\w+\"|[\\d.]+)\\s+}";
        assertThat(Files.readString(file))
                .matches("\\{\\s+\"test_info\": " + members + ",\\s+\"results\": " + members + "\\s+}\n")
                .contains("\"test\": \"Send_Latency_Test\"", "\"n_iterations\": 10", "\"percentile_99.9\": ")
                .contains("\"t_avg\": " + output.strip());
    }

    @Test
    void aPeerThatLeavesEndsTheTest() {
        String line = "ib_send_lat -n 100000000 -e" + COLD;
        Commands.Ends ends = jrxe.pair(line, line);
        ends.client().awaitOutput("#bytes");
        ends.client().close();
        assertThat(ends.client().awaitStatus()).isEqualTo(130);
        assertThat(ends.server().fails()).containsPattern("ib_send_lat: .*127.0.0.1.*\n$");
    }

    /** The numbers of each line of results. */
    static List<double[]> rows(String output) {
        return output.lines()
                .filter(line -> line.matches("(\\s+[\\d.]+){4,}\\s*"))
                .map(line -> Pattern.compile("\\s+")
                        .splitAsStream(line.strip())
                        .mapToDouble(Double::parseDouble)
                        .toArray())
                .toList();
    }

    static long counter(String output, String name) {
        return Pattern.compile(" " + name + " +(\\d+)")
                .matcher(output)
                .results()
                .mapToLong(found -> Long.parseLong(found.group(1)))
                .sum();
    }
}
