package io.jrxe.tools.perftest;

import io.jrxe.tools.common.Poller;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.SendRequest;
import java.time.Duration;

/** The traffic of the bandwidth tests: every send queue is kept full, and every receive is posted again. */
final class Bandwidth extends Traffic {
    // A request's id holds its queue pair, and above that how many requests of the queue pair its completion stands for
    // in all.
    private static final int LANE_BITS = Integer.numberOfTrailingZeros(PerftestOptions.MAX_QUEUE_PAIRS);
    private static final int LANE_MASK = PerftestOptions.MAX_QUEUE_PAIRS - 1;

    private final Poller poller;
    private final int depth;
    private final int moderation;
    private final long lostAfterNs;
    private long perLane;
    private long toSend;
    private long toReceive;
    private long posted;
    private long completed;
    private long received;

    /** A receiver on an unreliable service takes what is missing for lost after this much silence. */
    Bandwidth(PerftestOptions options, PerftestResources resources, Duration lostAfter) {
        super(options, resources);
        poller = resources.poller;
        depth = options.sendDepth();
        moderation = options.moderation();
        lostAfterNs = lostAfter.toNanos();
        if (options.isTimed() && options.type != QpType.RC && options.sends() && !options.twoWay()) {
            resources.watchdog.expectNoPackets();
        }
    }

    @Override
    void begin(int size, long count) {
        perLane = options.sends() ? count : 0;
        toSend = perLane * resources.count();
        toReceive = options.receives() ? count * resources.count() : 0;
        posted = 0;
        completed = 0;
        received = 0;
        for (int i = 0; i < resources.count(); i++) {
            resources.get(i).untilSignal = moderation;
            fill(resources.get(i));
        }
    }

    @Override
    boolean pump(long untilNs) throws InterruptedException {
        while (completed < toSend || received < toReceive) {
            for (int i = 0, count = poller.poll(); i < count; i++) {
                long id = poller.get(i).id();
                if (id < 0) {
                    received++;
                    resources.repost(id);
                } else {
                    PerftestQp testQp = resources.get((int) id & LANE_MASK);
                    completed += (id >>> LANE_BITS) - testQp.completed;
                    testQp.completed = id >>> LANE_BITS;
                    fill(testQp);
                }
            }
            if (System.nanoTime() - untilNs >= 0) {
                return false;
            }
        }
        return true;
    }

    @Override
    long started() {
        return options.sends() ? posted : received;
    }

    @Override
    long finished() {
        // With -b and -D the ends of ib_send_bw swap no report, so each counts both directions.
        return !options.sends() || options.isTimed() ? completed + received : completed;
    }

    @Override
    boolean givesUp(long stalledNs) {
        return options.type != QpType.RC && completed == toSend && received > 0 && stalledNs > lostAfterNs;
    }

    /** How many messages of the last counted run never arrived. */
    long lost() {
        return !options.isTimed() ? Math.max(0, toReceive - received) : 0;
    }

    private void fill(PerftestQp testQp) {
        SendRequest[] list = testQp.list;
        long limit = Math.min(perLane, testQp.completed + depth) - list.length;
        while (testQp.posted <= limit) {
            for (SendRequest request : list) {
                boolean signalled = --testQp.untilSignal == 0;
                if (signalled) {
                    testQp.untilSignal = moderation;
                }
                testQp.posted++;
                request.id(testQp.posted << LANE_BITS | testQp.index).signalled(signalled || testQp.posted == perLane);
            }
            testQp.qp.post(list, list.length);
            posted += list.length;
        }
    }
}
