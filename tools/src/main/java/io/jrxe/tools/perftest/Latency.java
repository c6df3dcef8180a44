package io.jrxe.tools.perftest;

import io.jrxe.tools.common.Poller;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.SendRequest;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;

/** The traffic of the latency tests: one message at a time. A sample is the time from one post to the next. */
final class Latency extends Traffic {
    private static final long LONGEST_NS = TimeUnit.HOURS.toNanos(1);

    private final Histogram roundTripsNs = new Histogram(LONGEST_NS, 3);
    private final Poller poller;
    private final QueuePair qp;
    private final SendRequest request;
    private final ByteBuffer source;
    private final MemoryRegion target;
    private final long[] samplesNs;
    private final boolean writes;
    private final boolean fetches;
    private final boolean acknowledgesFirst;
    private final int opens;
    private int lastByte = -1;
    // A WRITE announces itself by its number in its last byte. Warm-up and measurement of a size count on.
    private byte markOut;
    private byte markIn;
    private long count;
    private long posted;
    private long completed;
    private long answered;
    private long postedNs;

    Latency(PerftestOptions options, PerftestResources resources, boolean peerIsJrxe) {
        super(options, resources);
        poller = resources.poller;
        qp = resources.get(0).qp;
        request = resources.get(0).list[0];
        source = resources.get(0).source.buffer();
        target = resources.get(0).target;
        writes = options.verb == Verb.WRITE && !options.immediate;
        samplesNs = new long[options.report.listsSamples() ? (int) options.iterations : 0];
        fetches = options.verb.fetches();
        // With -e the Linux program takes its next event for its SEND's, and hangs if our reply overtakes that ACK.
        acknowledgesFirst = options.events && !peerIsJrxe;
        opens = options.leads() == (options.verb == Verb.WRITE) ? 0 : 1;
    }

    Histogram roundTripsNs() {
        return roundTripsNs;
    }

    /** The round trips of the last run in their order, if the report lists them. */
    long[] samplesNs() {
        return Arrays.copyOf(samplesNs, (int) Math.min(samplesNs.length, roundTripsNs.getTotalCount()));
    }

    @Override
    void begin(int size, long count) {
        if (lastByte != size - 1) {
            lastByte = size - 1;
            markOut = 0;
            markIn = 1;
        }
        this.count = options.sends() ? count : 0;
        posted = 0;
        completed = 0;
        answered = 0;
        roundTripsNs.reset();
    }

    @Override
    boolean pump(long untilNs) throws InterruptedException {
        while (completed < count || answered < count) {
            long nowNs = System.nanoTime();
            boolean hasRoom = posted - completed <= PerftestResources.LATENCY_SLACK;
            if (posted < Math.min(count, answered + opens) && hasRoom) {
                post(nowNs);
            } else if (nowNs - untilNs >= 0) {
                return false;
            } else if (writes && answered < count && posted - completed < PerftestResources.LATENCY_SLACK / 2) {
                watchMemory();
            } else {
                reap();
            }
        }
        return true;
    }

    @Override
    long started() {
        return posted;
    }

    @Override
    long finished() {
        return answered;
    }

    private void post(long nowNs) {
        if (writes) {
            source.put(lastByte, ++markOut);
        }
        if (acknowledgesFirst) {
            resources.drive();
        }
        qp.post(request);
        // The first round trip also holds the wait for the peer to leave the barrier.
        if (++posted > 2) {
            roundTripsNs.recordValue(Math.min(nowNs - postedNs, LONGEST_NS));
            if (posted - 3 < samplesNs.length) {
                samplesNs[(int) posted - 3] = nowNs - postedNs;
            }
        }
        postedNs = nowNs;
    }

    private void watchMemory() throws InterruptedException {
        if (target.pollByte(lastByte) == markIn) {
            markIn++;
            answered++;
        } else if (resources.watchdog.idle()) {
            reap();
        }
    }

    private void reap() throws InterruptedException {
        for (int i = 0, found = poller.poll(); i < found; i++) {
            long id = poller.get(i).id();
            if (id < 0) {
                answered++;
                resources.repost(id);
            } else {
                completed++;
                answered += fetches ? 1 : 0;
            }
        }
    }
}
