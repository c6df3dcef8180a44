package io.jrxe.bench.compare;

import static java.util.Objects.requireNonNullElse;

import io.jrxe.bench.rivals.AeronUdp;
import io.jrxe.bench.rivals.NettyTcp;
import io.jrxe.bench.rivals.Workload;
import io.jrxe.bench.run.Child;
import io.jrxe.bench.run.Machine;
import io.jrxe.bench.run.Metric;
import io.jrxe.bench.run.Network;
import io.jrxe.bench.run.Perftest;
import io.jrxe.bench.run.RunFailure;
import io.jrxe.bench.run.Side;
import io.jrxe.bench.run.Trial;
import java.io.File;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.agrona.IoUtil;
import org.jspecify.annotations.Nullable;

/**
 * How each contender is run.
 *
 * @param seconds how long jrxe and the other JVMs are measured for, after their warm-up
 * @param warmUp perftest's longest warm-up, if it is not to be the usual one
 * @param jrxeOptions what is added to each perftest command line
 * @param echo whether to show what perftest prints
 * @param pinned whether each JVM is held to one CPU; the C programs always are
 */
record Programs(int seconds, @Nullable Double warmUp, String jrxeOptions, boolean echo, boolean pinned) {
    /** A pinned JVM's compilers share the CPU of its polling thread, and need longer than perftest's default. */
    private static final double PINNED_WARM_UP = 10;

    private static final Pattern FIGURE = Pattern.compile("(\\w+) ([.0-9]+) (us|GB/s|Mmsg/s)");
    private static final int SPINNING_ROUND_TRIPS_PER_SECOND = 80_000;
    private static final int BLOCKING_ROUND_TRIPS_PER_SECOND = 15_000;

    Programs unpinned() {
        return new Programs(seconds, warmUp, jrxeOptions, echo, false);
    }

    Trial jrxe(String commandLine) {
        // A latency test reports no percentiles under -D.
        int roundTrips =
                commandLine.endsWith(" -e") ? BLOCKING_ROUND_TRIPS_PER_SECOND : SPINNING_ROUND_TRIPS_PER_SECOND;
        String length = commandLine.contains("_lat") ? "-n " + seconds * roundTrips : "-D " + seconds;
        String warming = pinned || warmUp != null ? "--warm-up " + requireNonNullElse(warmUp, PINNED_WARM_UP) : "";
        return new Perftest(String.join(" ", commandLine, length, warming, jrxeOptions), echo, network());
    }

    /** Figures of {@code baselines/run}, by their names there. */
    Trial baseline(String... figures) {
        return () -> {
            List<String> command = new ArrayList<>(List.of(figures));
            command.add(0, Machine.root().resolve("bench/baselines/run").toString());
            return parse(Child.run(command.toArray(String[]::new)));
        };
    }

    Trial netty(Workload workload) {
        return rival(NettyTcp.JVM_OPTIONS, NettyTcp.class, workload);
    }

    Trial aeron(Workload workload) {
        return () -> {
            // Both ends stop without closing their drivers, so their files are removed from here.
            String folder = "/dev/shm/jrxe-bench-" + ProcessHandle.current().pid();
            List<String> options = new ArrayList<>(AeronUdp.JVM_OPTIONS);
            options.add("-Daeron.dir=" + folder);
            try {
                return rival(options, AeronUdp.class, workload).run();
            } finally {
                IoUtil.delete(new File(folder), true);
            }
        };
    }

    /** Reads lines of {@code name value unit}. */
    static Map<Metric, Double> parse(List<String> lines) {
        Map<Metric, Double> figures = new EnumMap<>(Metric.class);
        for (String line : lines) {
            Matcher figure = FIGURE.matcher(line);
            if (figure.matches()) {
                Metric metric = switch (figure.group(3)) {
                    case "us" -> figure.group(1).endsWith("p99") ? Metric.P99 : Metric.TYPICAL;
                    case "GB/s" -> Metric.BANDWIDTH;
                    default -> Metric.RATE;
                };
                figures.put(metric, Double.valueOf(figure.group(2)));
            }
        }
        if (figures.isEmpty()) {
            throw new RunFailure("no figure in " + lines);
        }
        return figures;
    }

    private Network network() {
        return pinned ? Network.LOOPBACK : Network.UNPINNED_LOOPBACK;
    }

    private Trial rival(List<String> jvmOptions, Class<?> main, Workload workload) {
        return () -> {
            try (Child server =
                            network().start(Side.SERVER, Child.java(jvmOptions, main, Side.SERVER, workload, seconds));
                    Child client = network()
                            .start(Side.CLIENT, Child.java(jvmOptions, main, Side.CLIENT, workload, seconds))) {
                server.await("ready");
                client.tell("go");
                // Only the receiver knows what arrived.
                return parse((workload.isPingPong() ? client : server).awaitSuccess());
            }
        };
    }
}
