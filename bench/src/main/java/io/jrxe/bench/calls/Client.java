package io.jrxe.bench.calls;

import io.jrxe.bench.run.Metric;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.HdrHistogram.Histogram;

/** The JVM that calls: {@code LIBRARY LOAD WARM_UP_MS MEASURED_MS SERVER_PID}. It prints its figures, and ends. */
public final class Client {
    /** What it prints, in this order, each as a name and a number. */
    public static final List<Metric> FIGURES = List.of(Metric.CALLS, Metric.ROUND_TRIP, Metric.CPU, Metric.FIRST_REPLY);

    private final Load load;
    private final ProcessHandle server;
    private final List<Tally> tallies = new ArrayList<>();
    private long firstReplyNs;

    private Client(Load load, ProcessHandle server) {
        this.load = load;
        this.server = server;
    }

    public static void main(String[] arguments) {
        Client client = new Client(
                Load.parse(arguments[1]),
                ProcessHandle.of(Long.parseLong(arguments[4])).orElseThrow());
        Threads.start(() -> {
            client.start(Library.valueOf(arguments[0]));
            Thread.sleep(Long.parseLong(arguments[2]));
            client.measure(Long.parseLong(arguments[3]));
            Runtime.getRuntime().halt(0);
        });
    }

    private void start(Library library) throws IOException, InterruptedException {
        long startNs = System.nanoTime();
        Transport transport = library.open(load);
        List<Connection> connections = new ArrayList<>();
        for (int i = 0; i < load.callers(); i++) {
            connections.add(transport.connect());
            connections.get(i).call();
            if (i == 0) {
                firstReplyNs = System.nanoTime() - startNs;
            }
        }
        for (Connection connection : connections) {
            Tally tally = new Tally();
            tallies.add(tally);
            connection.keepCalling(load.shape(), tally);
        }
    }

    private void measure(long lengthMs) throws InterruptedException {
        long cpuNs = -cpuNs();
        long wallNs = -System.nanoTime();
        for (Tally tally : tallies) {
            tally.open();
        }
        Thread.sleep(lengthMs);
        for (Tally tally : tallies) {
            tally.close();
        }
        wallNs += System.nanoTime();
        cpuNs += cpuNs();

        Histogram timesNs = Tally.newHistogram();
        for (Tally tally : tallies) {
            timesNs.add(tally.awaitTimesNs());
        }
        long calls = timesNs.getTotalCount();
        if (calls == 0) {
            throw new IllegalStateException("no call ended while the clock ran");
        }
        print(Metric.CALLS, calls * 1e9 / wallNs);
        print(Metric.ROUND_TRIP, timesNs.getValueAtPercentile(50) / 1e3);
        print(Metric.CPU, cpuNs / 1e3 / calls);
        print(Metric.FIRST_REPLY, firstReplyNs / 1e6);
    }

    private long cpuNs() {
        return cpuNs(server) + cpuNs(ProcessHandle.current());
    }

    private static long cpuNs(ProcessHandle process) {
        return process.info().totalCpuDuration().orElseThrow().toNanos();
    }

    private static void print(Metric metric, double figure) {
        System.out.println(metric + " " + figure);
    }
}
