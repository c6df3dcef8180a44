package io.jrxe.bench.node;

import io.jrxe.bench.run.Child;
import io.jrxe.bench.run.Network;
import io.jrxe.bench.run.RunFailure;
import io.jrxe.bench.run.Side;
import io.jrxe.bench.traffic.Verb;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Commands a {@link Node} in another JVM, under {@code -Xmx128m}. Messages are 1 MiB. */
public final class NodeProcess implements AutoCloseable {
    public static final int STOCK_BUFFER = 212_992;
    public static final int LARGE_BUFFER = 4 << 20;

    private static final Duration WARM_UP = Duration.ofMillis(1500);

    /** How a connection's stream ended: for a success its longest silence, for a failure the silence before it. */
    public record Outcome(String status, double silenceMs) {
        public static final String SUCCESS = "SUCCESS";

        public Outcome expect(String expected) {
            if (!status.equals(expected)) {
                throw new RunFailure("a connection ended in " + status + ", not " + expected);
            }
            return this;
        }
    }

    /** A wait, during which something may be done to the peers. */
    @FunctionalInterface
    public interface Interval {
        void pass() throws InterruptedException;

        static Interval of(Duration length) {
            return () -> Thread.sleep(length.toMillis());
        }
    }

    private final Child child;
    private final String address;

    public NodeProcess(Side side) {
        this(Network.LOOPBACK, side);
    }

    public NodeProcess(Network network, Side side) {
        this(network, side, network.address(side), LARGE_BUFFER);
    }

    public NodeProcess(Side side, String address, int socketBuffer) {
        this(Network.LOOPBACK, side, address, socketBuffer);
    }

    private NodeProcess(Network network, Side side, String address, int socketBuffer) {
        this.address = address;
        child = network.start(
                side, Child.java(List.of("-Xmx128m", "-XX:MaxDirectMemorySize=1g"), Node.class, socketBuffer));
    }

    public Child process() {
        return child;
    }

    /** Makes a connection whose regions hold this many messages, and returns the other end's queue pair number. */
    public int connect(NodeProcess other, int messages) throws InterruptedException {
        return connectFrom(address, other, messages);
    }

    public int connectFrom(String localAddress, NodeProcess other, int messages) throws InterruptedException {
        String theirs = other.ask("open", other.address, messages);
        other.ask("connect", ask("open", localAddress, messages));
        ask("connect", theirs);
        return Integer.parseInt(theirs.split("/", -1)[2]);
    }

    /** Fills the newest connection's region from a seed, and returns its checksum. */
    public long fill(long seed) throws InterruptedException {
        return Long.parseLong(ask("fill", seed));
    }

    public long checksum() throws InterruptedException {
        return Long.parseLong(ask("checksum"));
    }

    /** Moves the newest connection's whole region, and returns the nanoseconds that took. */
    public long transfer(Verb verb) throws InterruptedException {
        return Long.parseLong(ask("transfer", verb));
    }

    /** Starts streaming on every connection. */
    public void start(Verb verb) throws InterruptedException {
        start(verb, Duration.ZERO);
    }

    /** The same, each connection so much later than the one before. */
    public void start(Verb verb, Duration stagger) throws InterruptedException {
        ask("start", verb, stagger.toNanos());
    }

    /** Each connection's GB/s during an interval. */
    public double[] bandwidths(Interval interval) throws InterruptedException {
        long[] before = progress();
        interval.pass();
        long[] after = progress();
        return IntStream.range(1, before.length)
                .mapToDouble(i -> (double) (after[i] - before[i]) * Node.MESSAGE / (after[0] - before[0]))
                .toArray();
    }

    public List<Outcome> stop() throws InterruptedException {
        return Arrays.stream(ask("stop").split(" "))
                .map(word -> word.split("/"))
                .map(fields -> new Outcome(fields[0], Long.parseLong(fields[1]) / 1e6))
                .toList();
    }

    /** Stops streaming, and returns the longest silence of any connection. All must have finished their work. */
    public double finish() throws InterruptedException {
        return stop().stream()
                .mapToDouble(outcome -> outcome.expect(Outcome.SUCCESS).silenceMs())
                .max()
                .orElseThrow();
    }

    public void warmUp(Verb verb) throws InterruptedException {
        start(verb);
        Interval.of(WARM_UP).pass();
        finish();
    }

    public void listen() throws InterruptedException {
        ask("listen");
    }

    /** The connection requests that have reached the listener. */
    public long requests() throws InterruptedException {
        return Long.parseLong(ask("requests"));
    }

    /** Bytes of heap in use after a full collection. */
    public long liveHeap() throws InterruptedException {
        return Long.parseLong(ask("heap"));
    }

    /** The sum of the device counters whose names start with this. */
    public long count(String prefix) throws InterruptedException {
        return Long.parseLong(ask("count", prefix));
    }

    /** How many lines the node has printed beside its replies. */
    public long logLines() {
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
