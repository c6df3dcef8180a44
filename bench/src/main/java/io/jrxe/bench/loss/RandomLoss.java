package io.jrxe.bench.loss;

import io.jrxe.bench.node.Node;
import io.jrxe.bench.node.NodeProcess;
import io.jrxe.bench.run.Findings;
import io.jrxe.bench.run.Loopback;
import io.jrxe.bench.run.Metric;
import io.jrxe.bench.run.Perftest;
import io.jrxe.bench.run.RunFailure;
import io.jrxe.bench.run.Sample;
import io.jrxe.bench.run.Side;
import io.jrxe.bench.traffic.Verb;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;

/** Single packets are dropped at random, in both directions. */
final class RandomLoss {
    private static final int MESSAGES = 32;
    private static final long MEASURE_NS = 500_000_000;
    private static final int ROUND_TRIPS = 30_000;

    private RandomLoss() {}

    static void goodput(Findings findings, int rounds) throws InterruptedException {
        Loopback.splitBatches(true);
        try (NodeProcess client = new NodeProcess(Side.CLIENT);
                NodeProcess server = new NodeProcess(Side.SERVER)) {
            client.connect(server, MESSAGES);
            for (Verb verb : List.of(Verb.WRITE, Verb.READ)) {
                for (int percent : List.of(1, 0)) {
                    lose(percent);
                    client.warmUp(verb);
                }
                Sample clean = new Sample();
                Sample lossy = new Sample();
                for (int run = 0; run < 2 * rounds; run++) {
                    // Clean, lossy, lossy, clean: neither always goes first.
                    int percent = (run + 1) / 2 % 2;
                    (percent == 0 ? clean : lossy).add(checkedGoodput(client, server, verb, percent));
                }
                findings.note(verb + " of 1 MiB, batches split, no loss, GB/s", clean);
                findings.note(verb + " at 1% loss, GB/s", lossy);
                findings.note(verb + " at 1% loss, × no loss", lossy.over(clean));
                double heavy = checkedGoodput(client, server, verb, 10);
                findings.note(verb + " at 10% loss, every byte checked, GB/s", Sample.of(heavy));
            }
        } finally {
            Loopback.filter();
        }
    }

    static void pingPong(Findings findings, int rounds) throws InterruptedException {
        Loopback.splitBatches(true);
        Sample typical = new Sample();
        Sample tail = new Sample();
        try {
            for (int round = 0; round < rounds; round++) {
                lose(1);
                Map<Metric, Double> halves =
                        new Perftest("ib_send_lat -s 64 --warm-up 2 -n " + ROUND_TRIPS, false).run();
                requireLoss(1);
                typical.add(2 * halves.getOrDefault(Metric.TYPICAL, Double.NaN));
                tail.add(2 * halves.getOrDefault(Metric.P999, Double.NaN) / 1e3);
            }
        } finally {
            Loopback.filter();
        }
        findings.note("64 B ping-pong at 1% loss, typical round trip, µs", typical);
        findings.note("64 B ping-pong at 1% loss, p99.9 round trip, ms", tail);
    }

    /** Moves fresh random bytes over and over, and compares both regions each time, off the clock. */
    private static double checkedGoodput(NodeProcess client, NodeProcess server, Verb verb, int percent)
            throws InterruptedException {
        NodeProcess source = verb == Verb.WRITE ? client : server;
        NodeProcess sink = verb == Verb.WRITE ? server : client;
        lose(percent);
        long bytes = 0;
        long elapsedNs = 0;
        while (elapsedNs < MEASURE_NS) {
            long seed = ThreadLocalRandom.current().nextLong();
            long sent = source.fill(seed);
            elapsedNs += client.transfer(verb);
            if (sink.checksum() != sent) {
                throw new RunFailure(verb + " at " + percent + "% loss delivered wrong bytes, from seed " + seed);
            }
            bytes += (long) MESSAGES * Node.MESSAGE;
        }
        requireLoss(percent);
        return (double) bytes / elapsedNs;
    }

    /** The rules are there without loss too, so that their cost is on both sides of a ratio. */
    private static void lose(int percent) throws InterruptedException {
        Loopback.filter(
                "udp dport 4791 counter", "udp dport 4791 numgen random mod 100 < " + percent + " counter drop");
    }

    /** A figure is worthless if the firewall did not do its part. */
    private static void requireLoss(int percent) throws InterruptedException {
        long[] counts = Loopback.filterCounts();
        double expected = counts[0] * percent / 100.0;
        if (counts[0] == 0 || Math.abs(counts[1] - expected) > 5 * Math.sqrt(expected)) {
            throw new RunFailure("nft dropped " + counts[1] + " of " + counts[0] + " packets, not " + percent + "%");
        }
    }
}
