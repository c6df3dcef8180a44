package io.jrxe.bench.overheads;

import io.jrxe.bench.run.Findings;
import io.jrxe.bench.run.Sample;
import io.jrxe.bench.traffic.EndpointPair;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** One thread that drives two devices, so that each blocking call needs the device that the thread has just left. */
final class OneThread {
    private static final Duration WARM_UP = Duration.ofSeconds(2);
    private static final Duration BURST = Duration.ofMillis(400);

    private OneThread() {}

    static void measure(Findings findings, int rounds) throws InterruptedException {
        try (EndpointPair pair = new EndpointPair(64)) {
            Calls.rate(pair::echoAlone, WARM_UP);
            rateOfTwoThreads(pair, WARM_UP);
            Sample one = new Sample();
            Sample two = new Sample();
            for (int round = 0; round < rounds; round++) {
                one.add(Calls.rate(pair::echoAlone, BURST));
                two.add(rateOfTwoThreads(pair, BURST));
            }
            findings.note(
                    "One thread makes both ends' blocking calls. Echoes, × their rate with a thread each",
                    one.over(two));
            findings.note("Echoes a second with one thread; with two", one + "; " + two);
        }
    }

    private static double rateOfTwoThreads(EndpointPair pair, Duration length) throws InterruptedException {
        CompletableFuture<Long> left = pair.startAnswering();
        double rate = Calls.rate(pair::echo, length);
        pair.stopAnswering();
        left.join();
        return rate;
    }
}
