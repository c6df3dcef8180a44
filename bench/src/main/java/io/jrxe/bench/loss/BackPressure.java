package io.jrxe.bench.loss;

import io.jrxe.bench.run.Child;
import io.jrxe.bench.run.Findings;
import io.jrxe.bench.run.Loopback;
import io.jrxe.bench.run.Sample;
import io.jrxe.bench.run.Side;
import java.time.Duration;
import java.util.List;

/** What it costs to wait for peers that do not receive. */
final class BackPressure {
    private static final Duration SETTLING = Duration.ofSeconds(4);
    private static final Duration PERIOD = Duration.ofSeconds(2);

    private BackPressure() {}

    static void stalled(Findings findings, int rounds) throws InterruptedException {
        try (Child server = start(Side.SERVER)) {
            server.await(StalledEnd.READY);
            try (Child client = start(Side.CLIENT)) {
                client.await(StalledEnd.READY);
                Thread.sleep(SETTLING.toMillis());
                watch(findings, rounds, client, server);
                // Connections that have died are quiet too, so every message must still arrive.
                server.tell("");
                findings.note(
                        "Then the time to receive all " + StalledEnd.MESSAGES + " messages of each, in order, ms",
                        Sample.of(Long.parseLong(server.await(StalledEnd.RECEIVED)) / 1e6));
            }
        }
    }

    private static void watch(Findings findings, int rounds, Child client, Child server) throws InterruptedException {
        Sample cpu = new Sample();
        Sample resent = new Sample();
        for (int round = 0; round < rounds; round++) {
            long startNs = System.nanoTime();
            long bytesBefore = Loopback.bytes();
            long cpuBeforeNs = cpuNs(client, server);
            Thread.sleep(PERIOD.toMillis());
            double elapsedNs = (double) (System.nanoTime() - startNs);
            resent.add((double) (Loopback.bytes() - bytesBefore) * 1e3 / elapsedNs);
            cpu.add((double) (cpuNs(client, server) - cpuBeforeNs) * 100 / elapsedNs);
        }
        findings.note(StalledEnd.CONNECTIONS + " endpoints whose peers do not receive, both JVMs, % of a core", cpu);
        findings.note("Resends and their answers meanwhile, MB/s", resent);
    }

    private static long cpuNs(Child client, Child server) {
        return client.cpuTime().plus(server.cpuTime()).toNanos();
    }

    private static Child start(Side side) {
        return side.start(Child.java(List.of(), StalledEnd.class, side));
    }
}
