package io.jrxe.bench.jmh;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.bench.traffic.EndpointPair;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.BenchmarkParams;

/** One blocking call on an endpoint, over real sockets. A second thread echoes; the far device answers READs itself. */
@Warmup(iterations = 5, time = 1, timeUnit = SECONDS) // The compilers share the CPUs with two busy threads.
@SuppressWarnings("NullAway.Init") // JMH runs the set-up methods first
public class EndpointCalls extends Microbenchmark {
    @Param({"64", "4096"})
    public int size;

    private EndpointPair pair;

    @Setup
    public void connect(BenchmarkParams run) throws InterruptedException {
        pair = new EndpointPair(size);
        if (run.getBenchmark().endsWith(".echo")) {
            var unused = pair.startAnswering();
        }
    }

    @Benchmark
    public void echo() throws InterruptedException {
        pair.echo();
    }

    @Benchmark
    public void read() throws InterruptedException {
        pair.read();
    }

    @TearDown
    public void close() {
        pair.close();
    }
}
