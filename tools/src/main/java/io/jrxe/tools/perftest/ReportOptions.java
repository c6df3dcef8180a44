package io.jrxe.tools.perftest;

import io.jrxe.tools.common.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** perftest's options that shape its report. */
final class ReportOptions {
    enum Output {
        BANDWIDTH,
        MESSAGE_RATE,
        LATENCY
    }

    @Option(names = "--report_gbits", description = "Report Gb/s (10^9 bits) instead of MB/s (2^20 bytes).")
    boolean gigabits;

    @Option(
            names = {"-N", "--noPeak"},
            description = "Report no peak bandwidth.")
    boolean noPeak;

    @Option(names = "--report-both", description = "With -b, report each direction too.")
    boolean both;

    @Option(names = "--cpu_util", description = "Report how busy the host's processors were.")
    boolean cpu;

    @Option(
            names = {"-H", "--report-histogram", "--report-histogrm"},
            description = "Print every latency, sorted.")
    boolean sorted;

    @Option(
            names = {"-U", "--report-unsorted"},
            description = "Print every latency, in the order of the messages.")
    boolean unsorted;

    @Option(
            names = {"-C", "--report-cycles"},
            description = "Report latency in processor cycles instead of microseconds.")
    boolean cycles;

    @Option(
            names = {"-w", "--limit_bw"},
            paramLabel = "FIGURE",
            description = "Fail if an average bandwidth is lower, in the report's unit.")
    double leastBandwidth;

    @Option(
            names = {"-y", "--limit_msgrate"},
            paramLabel = "FIGURE",
            description = "Fail if a message rate is lower, in millions a second.")
    double leastMessageRate;

    @Option(names = "--output", paramLabel = "FIGURE", description = "Print only bandwidth, message_rate or latency.")
    @Nullable
    Output output;

    @Option(names = "--out_json", description = "Write the report as JSON too.")
    boolean json;

    @Option(names = "--out_json_file", paramLabel = "FILE", description = "Where (default perftest_out.json).")
    Path jsonFile = Path.of("perftest_out.json");

    boolean listsSamples() {
        return sorted || unsorted;
    }

    /** How many of the report's units of latency make a microsecond. */
    double unitsPerMicrosecond() {
        if (!cycles) {
            return 1;
        }
        try (Stream<String> lines = Files.lines(Path.of("/proc/cpuinfo"))) {
            return lines.filter(line -> line.startsWith("cpu MHz"))
                    .mapToDouble(line -> Double.parseDouble(line.substring(line.indexOf(':') + 1)))
                    .findFirst()
                    .orElseThrow(() -> new IOException("it has no line 'cpu MHz'"));
        } catch (IOException e) {
            throw new Failure("-C needs the processor's clock rate from /proc/cpuinfo", e);
        }
    }
}
