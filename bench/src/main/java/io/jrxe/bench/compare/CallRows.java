package io.jrxe.bench.compare;

import static io.jrxe.bench.calls.Shape.CALLBACKS;
import static io.jrxe.bench.calls.Shape.ECHO;
import static io.jrxe.bench.calls.Shape.FETCH;
import static io.jrxe.bench.calls.Shape.PACED;
import static io.jrxe.bench.calls.Shape.PIPELINE;
import static io.jrxe.bench.calls.Shape.VIRTUAL_THREADS;

import io.jrxe.bench.calls.Shape;
import io.jrxe.bench.run.Metric;
import java.util.List;
import java.util.stream.Stream;

/** The rows that set {@code Endpoint} and the Netty channel against TCP. */
final class CallRows {
    private static final int KIB = 1 << 10;

    private CallRows() {}

    static List<CallRow> endpoint() {
        return List.of(
                longRow("callers-1", ECHO, 1, 64).lasting(10, 3),
                longRow("callers-16", ECHO, 16, 64),
                longRow("callers-200", ECHO, 200, 64),
                longRow("in-flight-32", PIPELINE, 1, 64),
                longRow("fetch-1m", FETCH, 1, KIB * KIB),
                longRow("fetch-64k", FETCH, 8, 64 * KIB),
                longRow("echo-64k", ECHO, 1, 64 * KIB),
                longRow("echo-1m", ECHO, 1, KIB * KIB),
                longRow("busy-host", ECHO, 1, 64).lasting(20, 3).in(Setting.TWO_BUSY_PROCESSES),
                longRow("cold-rate", ECHO, 1, 64).cold(2),
                new CallRow("cold-reply", ECHO, 1, 64).cold(0).showing(Metric.FIRST_REPLY));
    }

    /** Shorter rows, which show whether a gain on the rows of {@link #endpoint} holds for other loads. */
    static List<CallRow> general() {
        return List.of(
                new CallRow("echo-8", ECHO, 1, 8),
                new CallRow("echo-1k", ECHO, 1, KIB),
                new CallRow("echo-4k", ECHO, 1, 4 * KIB),
                new CallRow("callers-2", ECHO, 2, 64),
                new CallRow("callers-4", ECHO, 4, 64),
                new CallRow("callers-64", ECHO, 64, 64),
                new CallRow("callbacks-1", CALLBACKS, 1, 64),
                new CallRow("callbacks-16", CALLBACKS, 16, 64),
                new CallRow("virtual-1000", VIRTUAL_THREADS, 1000, 64),
                new CallRow("one-cpu", ECHO, 1, 64).in(Setting.ONE_PROCESSOR),
                new CallRow("paced", PACED, 1, 64).showing(Metric.ROUND_TRIP, Metric.CPU),
                new CallRow("fetch-4k", FETCH, 1, 4 * KIB),
                new CallRow("fetch-256k", FETCH, 1, 256 * KIB));
    }

    static List<CallRow> channel() {
        return Stream.of(
                        longRow("callers-1", ECHO, 1, 64),
                        longRow("callers-200", ECHO, 200, 64),
                        longRow("in-flight-32", PIPELINE, 1, 64),
                        longRow("fetch-1m", FETCH, 1, KIB * KIB),
                        longRow("callers-16", ECHO, 16, 64),
                        longRow("fetch-64k", FETCH, 8, 64 * KIB),
                        new CallRow("paced", PACED, 1, 64).showing(Metric.ROUND_TRIP, Metric.CPU),
                        new CallRow("cold-rate", ECHO, 1, 64).cold(2),
                        new CallRow("cold-reply", ECHO, 1, 64).cold(0).showing(Metric.FIRST_REPLY))
                .map(CallRow::onChannel)
                .toList();
    }

    private static CallRow longRow(String name, Shape shape, int callers, int bytes) {
        return new CallRow(name, shape, callers, bytes).lasting(15, 3);
    }
}
