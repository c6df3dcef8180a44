package io.jrxe.bench.loss;

import io.jrxe.bench.node.NodeProcess;
import io.jrxe.bench.node.NodeProcess.Interval;
import io.jrxe.bench.run.Findings;
import io.jrxe.bench.run.Sample;
import io.jrxe.bench.run.Side;
import io.jrxe.bench.traffic.Verb;
import java.time.Duration;

/** A raw UDP socket sends a fixed number of packets to a device that is serving a connection. */
final class Flood implements AutoCloseable {
    private static final int PACKETS = 200_000;

    /** These load the classes and fill every table that has a limit. Of one alone, the socket may drop too much. */
    private static final int FIRST_FLOODS = 3;

    private final RawSender sender = new RawSender();
    private final NodeProcess client = new NodeProcess(Side.CLIENT);
    private final NodeProcess server = new NodeProcess(Side.SERVER);

    private Flood() {}

    static void junk(Findings findings, int rounds) throws InterruptedException {
        try (Flood flood = new Flood()) {
            int liveQp = flood.client.connect(flood.server, 1);
            flood.measure(findings, rounds, "junk packets", () -> flood.sender.sendJunk(liveQp, PACKETS));
        }
    }

    static void requests(Findings findings, int rounds) throws InterruptedException {
        try (Flood flood = new Flood()) {
            flood.client.connect(flood.server, 1);
            flood.server.listen();
            flood.measure(findings, rounds, "connection requests", () -> flood.sender.sendRequests(PACKETS));
            findings.note("Requests that the listener accepted", Sample.of((double) flood.server.requests()));
        }
    }

    @Override
    public void close() {
        client.close();
        server.close();
        sender.close();
    }

    private void measure(Findings findings, int rounds, String what, Interval flood) throws InterruptedException {
        client.warmUp(Verb.WRITE);
        client.start(Verb.WRITE);
        double quiet = client.bandwidths(Interval.of(Duration.ofSeconds(1)))[0];
        long quietHeap = server.liveHeap();
        for (int i = 0; i < FIRST_FLOODS; i++) {
            flood.pass();
        }
        long heap = server.liveHeap();
        Sample rate = new Sample();
        Sample growth = new Sample();
        for (int round = 0; round < rounds; round++) {
            rate.add(client.bandwidths(flood)[0] / quiet);
            growth.add((server.liveHeap() - heap) / 1024.0);
        }
        double silence = client.finish();
        findings.note(
                (rounds + FIRST_FLOODS) * PACKETS + " " + what + ": drops that the device counted; lines logged",
                server.count("DROP_") + "; " + server.logLines());
        findings.note("The live connection meanwhile, × its quiet rate", rate);
        findings.note("Its longest silence, full collections included, ms", Sample.of(silence));
        findings.note(
                "Live heap under `-Xmx128m`, quiet; after the first floods, KiB",
                quietHeap / 1024 + "; " + heap / 1024);
        findings.note("Its growth since, after each round, KiB", growth);
    }
}
