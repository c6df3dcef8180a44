package io.jrxe.tools.perftest;

import io.jrxe.tools.common.Poller;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.SendRequest;
import java.time.Duration;

/** The traffic of the bandwidth tests: every send queue is kept full, and every receive is posted again. */
final class Bandwidth extends Traffic {
    // A request's id holds its lane, and above that how many requests of the lane its completion stands for in all.
    private static final int LANE_BITS = Integer.numberOfTrailingZeros(Plan.MAX_QUEUE_PAIRS);
    private static final int LANE_MASK = Plan.MAX_QUEUE_PAIRS - 1;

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
    Bandwidth(Plan plan, Lanes lanes, Duration lostAfter) {
        super(plan, lanes);
        poller = lanes.poller;
        depth = plan.sendDepth();
        moderation = plan.moderation();
        lostAfterNs = lostAfter.toNanos();
    }

    @Override
    void begin(int size, long count) {
        perLane = plan.sends() ? count : 0;
        toSend = perLane * lanes.count();
        toReceive = plan.receives() ? count * lanes.count() : 0;
        posted = 0;
        completed = 0;
        received = 0;
        for (int i = 0; i < lanes.count(); i++) {
            lanes.get(i).untilSignal = moderation;
            fill(lanes.get(i));
        }
    }

    @Override
    boolean pump(long untilNs) throws InterruptedException {
        while (completed < toSend || received < toReceive) {
            for (int i = 0, count = poller.poll(); i < count; i++) {
                long id = poller.get(i).id();
                if (id < 0) {
                    received++;
                    lanes.repost(id);
                } else {
                    Lane lane = lanes.get((int) id & LANE_MASK);
                    completed += (id >>> LANE_BITS) - lane.completed;
                    lane.completed = id >>> LANE_BITS;
                    fill(lane);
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
        return plan.sends() ? posted : received;
    }

    @Override
    long finished() {
        // With -b and -D the ends of ib_send_bw swap no report, so each counts both directions.
        return !plan.sends() || plan.seconds != null ? completed + received : completed;
    }

    @Override
    boolean givesUp(long stalledNs) {
        return plan.type != QpType.RC && completed == toSend && received > 0 && stalledNs > lostAfterNs;
    }

    /** How many messages of the last counted run never arrived. */
    long lost() {
        return plan.seconds == null ? Math.max(0, toReceive - received) : 0;
    }

    private void fill(Lane lane) {
        SendRequest[] list = lane.list;
        long limit = Math.min(perLane, lane.completed + depth) - list.length;
        while (lane.posted <= limit) {
            for (SendRequest request : list) {
                boolean signalled = --lane.untilSignal == 0;
                if (signalled) {
                    lane.untilSignal = moderation;
                }
                lane.posted++;
                request.id(lane.posted << LANE_BITS | lane.index).signalled(signalled || lane.posted == perLane);
            }
            lane.qp.post(list, list.length);
            posted += list.length;
        }
    }
}
