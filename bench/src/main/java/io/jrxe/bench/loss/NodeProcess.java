package io.jrxe.bench.loss;

import io.jrxe.bench.run.Child;
import io.jrxe.bench.run.RunFailure;
import io.jrxe.bench.run.Side;
import io.jrxe.bench.traffic.Verb;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Commands a {@link Node} in another JVM, under {@code -Xmx128m}. Messages are 1 MiB. */
final class NodeProcess implements AutoCloseable {
    static final int STOCK_BUFFER = 212_992;
    static final int LARGE_BUFFER = 4 << 20;

    private static final Duration WARM_UP = Duration.ofMillis(1500);

    /** How a connection's stream ended: for a success its longest silence, for a failure the silence before it. */
    record Outcome(String status, double silenceMs) {
        static final String SUCCESS = "SUCCESS";

        Outcome expect(String expected) {
            if (!status.equals(expected)) {
                throw new RunFailure("a connection ended in " + status + ", not " + expected);
            }
            return this;
        }
    }

    /** A wait, during which something may be done to the peers. */
    @FunctionalInterface
    interface Interval {
        void pass() throws InterruptedException;

        static Interval of(Duration length) {
            return () -> Thread.sleep(length.toMillis());
        }
    }

    private final Child child;
    private final String address;

    NodeProcess(Side side) {
        this(side, side.address(), LARGE_BUFFER);
    }

    NodeProcess(Side side, String address, int socketBuffer) {
        this.address = address;
        child = side.start(Child.java(List.of("-Xmx128m", "-XX:MaxDirectMemorySize=1g"), Node.class, socketBuffer));
    }

    Child process() {
        return child;
    }

    /** Makes a connection whose regions hold this many messages, and returns the other end's queue pair number. */
    int connect(NodeProcess other, int messages) throws InterruptedException {
        return connectFrom(address, other, messages);
    }

    int connectFrom(String localAddress, NodeProcess other, int messages) throws InterruptedException {
        String theirs = other.ask("open", other.address, messages);
        other.ask("connect", ask("open", localAddress, messages));
        ask("connect", theirs);
        return Integer.parseInt(theirs.split("/", -1)[2]);
    }

    /** Fills the newest connection's region from a seed, and returns its checksum. */
    long fill(long seed) throws InterruptedException {
        return Long.parseLong(ask("fill", seed));
    }

    long checksum() throws InterruptedException {
        return Long.parseLong(ask("checksum"));
    }

    /** Moves the newest connection's whole region, and returns the nanoseconds that took. */
    long transfer(Verb verb) throws InterruptedException {
        return Long.parseLong(ask("transfer", verb));
    }

    /** Starts streaming on every connection. */
    void start(Verb verb) throws InterruptedException {
        ask("start", verb);
    }

    /** Each connection's GB/s during an interval. */
    double[] bandwidths(Interval interval) throws InterruptedException {
        long[] before = progress();
        interval.pass();
        long[] after = progress();
        return IntStream.range(1, before.length)
                .mapToDouble(i -> (double) (after[i] - before[i]) * Node.MESSAGE / (after[0] - before[0]))
                .toArray();
    }

    List<Outcome> stop() throws InterruptedException {
        return Arrays.stream(ask("stop").split(" "))
                .map(word -> word.split("/"))
                .map(fields -> new Outcome(fields[0], Long.parseLong(fields[1]) / 1e6))
                .toList();
    }

    /** Stops streaming, and returns the longest silence of any connection. All must have finished their work. */
    double finish() throws InterruptedException {
        return stop().stream()
                .mapToDouble(outcome -> outcome.expect(Outcome.SUCCESS).silenceMs())
                .max()
                .orElseThrow();
    }

    void warmUp(Verb verb) throws InterruptedException {
        start(verb);
        Interval.of(WARM_UP).pass();
        finish();
    }

    void listen() throws InterruptedException {
        ask("listen");
    }

    /** The connection requests that have reached the listener. */
    long requests() throws InterruptedException {
        return Long.parseLong(ask("requests"));
    }

    /** Bytes of heap in use after a full collection. */
    long liveHeap() throws InterruptedException {
        return Long.parseLong(ask("heap"));
    }

    /** The sum of the device counters whose names start with this. */
    long count(String prefix) throws InterruptedException {
        return Long.parseLong(ask("count", prefix));
    }

    /** How many lines the node has printed beside its replies. */
    long logLines() {
        return child.transcript().stream()
                .filter(line -> !line.startsWith(Node.REPLY))
                .count();
    }

    @Override
    public void close() {
        child.close();
    }

    /** The node's clock, then each connection's completed messages. */
    private long[] progress() throws InterruptedException {
        return Arrays.stream(ask("progress").split(" "))
                .mapToLong(Long::parseLong)
                .toArray();
    }

    private String ask(Object... words) throws InterruptedException {
        child.tell(Arrays.stream(words).map(String::valueOf).collect(Collectors.joining(" ")));
        return child.await(Node.REPLY);
    }
}
