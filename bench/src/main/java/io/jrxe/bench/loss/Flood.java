package io.jrxe.bench.loss;

import static io.jrxe.bench.run.Bound.atLeast;
import static io.jrxe.bench.run.Bound.atMost;

import io.jrxe.bench.loss.Peer.Interval;
import io.jrxe.bench.run.Findings;
import io.jrxe.bench.run.Sample;
import io.jrxe.bench.run.Side;
import io.jrxe.bench.traffic.Verb;
import java.time.Duration;

/** A stranger sends a fixed number of packets to a device that is serving a connection. */
final class Flood {
    private static final int PACKETS_PER_ROUND = 200_000;

    private Flood() {}

    static void junk(Findings findings, int rounds) throws InterruptedException {
        try (Peer client = new Peer(Side.CLIENT);
                Peer server = new Peer(Side.SERVER);
                Stranger stranger = new Stranger()) {
            int liveQp = client.connect(server, 1);
            measure(
                    findings,
                    rounds,
                    "junk packets",
                    client,
                    server,
                    () -> stranger.sendJunk(liveQp, PACKETS_PER_ROUND));
        }
    }

    private static void measure(Findings findings, int rounds, String what, Peer client, Peer server, Interval flood)
            throws InterruptedException {
        client.warmUp(Verb.WRITE);
        client.start(Verb.WRITE);
        double quiet = client.bandwidths(Interval.of(Duration.ofSeconds(1)))[0];
        long quietHeap = server.liveHeap();
        // One flood first, to load the classes and to fill every table that has a limit.
        flood.pass();
        long heap = server.liveHeap();
        long drops = server.count("DROP_");
        Sample rate = new Sample();
        Sample growth = new Sample();
        for (int round = 0; round < rounds; round++) {
            rate.add(client.bandwidths(flood)[0] / quiet);
            growth.add((server.liveHeap() - heap) / 1024.0);
        }
        double silence = client.finish();
        findings.note(
                "%d %s: counted as dropped by the device; lines logged".formatted(rounds * PACKETS_PER_ROUND, what),
                (server.count("DROP_") - drops) + "; " + server.logLines());
        findings.checkEach("The live connection meanwhile, × its quiet rate", rate, atLeast(0.01));
        findings.note("Its longest silence, full collections included, ms", Sample.of(silence));
        findings.note(
                "Live heap under `-Xmx128m`, quiet and after a first flood, KiB",
                quietHeap / 1024 + "; " + heap / 1024);
        findings.checkEach("Its growth since, after each round, KiB", growth, atMost(1024));
    }
}
