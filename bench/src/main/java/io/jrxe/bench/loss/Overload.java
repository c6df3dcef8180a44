package io.jrxe.bench.loss;

import io.jrxe.bench.node.NodeProcess;
import io.jrxe.bench.node.NodeProcess.Interval;
import io.jrxe.bench.run.Findings;
import io.jrxe.bench.run.Loopback;
import io.jrxe.bench.run.Metric;
import io.jrxe.bench.run.Perftest;
import io.jrxe.bench.run.RunFailure;
import io.jrxe.bench.run.Sample;
import io.jrxe.bench.run.Series;
import io.jrxe.bench.run.Side;
import io.jrxe.bench.traffic.Verb;
import java.time.Duration;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;

/** Nothing is dropped but what overruns the receiver's socket. */
final class Overload {
    private static final int SENDERS = 8;

    private Overload() {}

    static void smallBuffer(Findings findings, int rounds) throws InterruptedException {
        for (String program : List.of("ib_write_bw", "ib_read_bw")) {
            Series large = withBuffer(program, NodeProcess.LARGE_BUFFER);
            Series stock = withBuffer(program, NodeProcess.STOCK_BUFFER);
            for (int round = 0; round < rounds; round++) {
                Series.runInTurn(round, List.of(large, stock));
            }
            if (large.hasFailed() || stock.hasFailed()) {
                throw new RunFailure(program + " failed");
            }
            Sample fast = large.sample(Metric.BANDWIDTH);
            Sample slow = stock.sample(Metric.BANDWIDTH);
            findings.note("`" + large.name() + "`, GB/s", fast);
            findings.note("`" + stock.name() + "`, GB/s", slow);
            findings.note("The small buffer × the large", slow.over(fast));
        }
    }

    static void incast(Findings findings, int rounds) throws InterruptedException {
        for (int buffer : List.of(NodeProcess.STOCK_BUFFER, NodeProcess.LARGE_BUFFER)) {
            try (NodeProcess senders = new NodeProcess(Side.CLIENT, Side.CLIENT.address(), buffer);
                    NodeProcess receiver = new NodeProcess(Side.SERVER, Side.SERVER.address(), buffer)) {
                for (int i = 1; i <= SENDERS; i++) {
                    senders.connectFrom("127.0.1." + i, receiver, 1);
                }
                senders.warmUp(Verb.WRITE);
                incast(findings, rounds, senders, SENDERS + " senders into a buffer of " + buffer);
            }
        }
    }

    private static void incast(Findings findings, int rounds, NodeProcess senders, String title)
            throws InterruptedException {
        Sample total = new Sample();
        Sample least = new Sample();
        Sample most = new Sample();
        Sample overflows = new Sample();
        for (int round = 0; round < rounds; round++) {
            long overflowsBefore = Loopback.overflows();
            senders.start(Verb.WRITE);
            DoubleSummaryStatistics rates = Arrays.stream(senders.bandwidths(Interval.of(Duration.ofSeconds(1))))
                    .summaryStatistics();
            senders.finish();
            overflows.add((double) (Loopback.overflows() - overflowsBefore));
            total.add(rates.getSum());
            least.add(rates.getMin() / rates.getAverage());
            most.add(rates.getMax() / rates.getAverage());
        }
        findings.note(title + ", all finishing, GB/s together", total);
        findings.note("Batches that the receiver's socket dropped in that second", overflows);
        findings.note("The smallest share × the fair one", least);
        findings.note("The largest share × the fair one", most);
    }

    private static Series withBuffer(String program, int bytes) {
        String commandLine = program + " -s 1048576 --socket-buffer " + bytes;
        return new Series(commandLine, new Perftest(commandLine + " -D 1 --warm-up 2", false));
    }
}
