package io.jrxe.internal.transport.rc;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.queue.Ring;
import io.jrxe.internal.transport.congestion.CongestionControl;
import io.jrxe.internal.transport.congestion.PeerCongestionWindow;
import io.jrxe.internal.transport.congestion.RttEstimator;
import io.jrxe.internal.transport.io.IoContext;
import io.jrxe.internal.transport.io.TimerHeap;
import io.jrxe.verbs.Counter;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The PSNs of one queue pair that are on their way in one direction, and their share of its congestion window. A PSN
 * that later ones have overtaken is a hole, and counts as lost once the reordering window has passed (RFC 8985).
 */
final class Scoreboard extends TimerHeap.Entry {
    private final IoContext io;
    private final Runnable onLoss;
    private @Nullable PeerCongestionWindow window;

    /** What nothing has overtaken, in PSN order. */
    private final Ring<Span> spans = new Ring<>(Span::new);

    /** In PSN order, and all before the spans. */
    private final List<Span> holes = new ArrayList<>(0);

    private int lostHoles;
    private boolean mustReview;

    // Transmissions are numbered, so that a resend too can be seen to be overtaken.
    private long sentSerial;
    private long deliveredSerial;

    private long cost;
    private long charged;

    /** A probe may have brought what was sent before it. */
    private long probedSerial;

    /** @param onLoss runs when its timer has found a hole lost */
    Scoreboard(IoContext io, Runnable onLoss, Consumer<Throwable> abort) {
        super(abort);
        this.io = io;
        this.onLoss = onLoss;
    }

    void use(PeerCongestionWindow newWindow) {
        window = newWindow;
    }

    PeerCongestionWindow window() {
        return Objects.requireNonNull(window);
    }

    /** The bytes in flight, whether or not they still count against the congestion window. */
    long cost() {
        return cost;
    }

    boolean hasHoles() {
        return !holes.isEmpty();
    }

    boolean hasLoss() {
        return lostHoles > 0;
    }

    /** The first PSN that has yet to arrive. */
    long firstMissingPsn() {
        return hasHoles() ? holes.get(0).start : (spans.isEmpty() ? Long.MAX_VALUE : spans.first().start);
    }

    /** @param again it was sent before, so that its round trip cannot be told */
    void sent(long start, long end, long addedCost, boolean again) {
        Span span = spans.isEmpty() ? null : spans.get(spans.tail() - 1);
        if (span == null
                || span.end != start
                || span.sentNs != io.now()
                || span.serial != sentSerial
                || span.again != again) {
            span = spans.add();
            span.start = start;
            span.cost = 0;
            span.sentNs = io.now();
            span.serial = ++sentSerial;
            span.again = again;
            span.timed = !again;
        }
        span.end = end;
        span.cost += addedCost;
        charge(addedCost);
    }

    /** These PSNs have arrived, and so have overtaken all before them. Returns whether any of them is news. */
    @DontInline
    boolean received(long start, long end) {
        boolean news = hasHoles() && fillHoles(start, end);
        long delivered = 0;
        long sentNs = 0;
        long timedSerial = 0;
        while (!spans.isEmpty() && spans.first().start < end) {
            Span span = spans.first();
            if (span.start < start) {
                holes.add(suspect(span.splitAt(Math.min(start, span.end))));
            } else {
                news = true;
                delivered += span.trimTo(Math.min(end, span.end));
                sentNs = span.sentNs;
                timedSerial = span.timed ? span.serial : 0;
                noteDelivered(span);
            }
            span.timed = false;
            if (span.start == span.end) {
                spans.remove();
            }
        }
        if (delivered > 0) {
            window().onDelivered(
                            delivered, sentNs, timedSerial == 0 ? CongestionControl.NO_RTT : time(sentNs, timedSerial));
            discharge(delivered);
        }
        return news;
    }

    /** Looks for loss after {@link #received}. */
    void review() {
        if (mustReview) {
            findLoss();
        }
    }

    /** The oldest lost hole. It must have one. */
    Span firstLost() {
        int index = 0;
        while (holes.get(index).fate != Fate.LOST) {
            index++;
        }
        return holes.get(index);
    }

    /** The start of a lost hole is on its way again. */
    void resent(Span hole, long end) {
        Span part = hole;
        if (end < hole.end) {
            part = hole.splitAt(end);
            holes.add(indexOf(part.start), part);
        } else {
            lostHoles--;
        }
        part.fate = Fate.RESENT;
        part.sentNs = io.now();
        part.serial = ++sentSerial;
        charge(part.cost);
    }

    void onProbe() {
        probedSerial = sentSerial++;
    }

    /** Nothing has come for so long that no hole can be on its way. */
    void giveUpOnHoles() {
        for (Span hole : holes) {
            if (hole.fate != Fate.LOST) {
                hole.again = true;
                lose(hole);
            }
        }
    }

    /** The same for all that is on its way. */
    void giveUpOnAll() {
        while (!spans.isEmpty()) {
            Span span = spans.remove();
            holes.add(span.splitAt(span.end));
        }
        giveUpOnHoles();
    }

    /** Forgets all, since all will be sent again. */
    void clear() {
        spans.truncate(spans.head());
        holes.clear();
        lostHoles = 0;
        mustReview = false;
        io.timers.cancel(this);
        discharge(cost);
    }

    /** Lets the peer's other queue pairs use this one's share. */
    void releaseCwnd() {
        window().release(charged);
        charged = 0;
    }

    @Override
    public void expire() {
        findLoss();
        if (hasLoss()) {
            onLoss.run();
        }
    }

    private long time(long sentNs, long serial) {
        RttEstimator rtt = window().rtt;
        long rttNs = io.now() - sentNs;
        if (serial <= probedSerial && !rtt.isMeasured()) {
            rtt.expect(rttNs); // as the least RTT, a wrong one would make every later answer look too soon
            return CongestionControl.NO_RTT;
        }
        if (rttNs < rtt.minNs()) {
            rttNs = io.host.nanoTime() - sentNs; // the thread may have lost its processor since the poll began
        }
        if (serial > probedSerial) {
            rtt.sample(rttNs);
            io.counters.increment(Counter.RTT_SAMPLES);
            io.counters.add(Counter.RTT_SUM_US, (rttNs + 500) / 1000);
        }
        return rttNs;
    }

    private void noteDelivered(Span span) {
        if (span.serial > deliveredSerial) {
            deliveredSerial = span.serial;
            mustReview |= hasHoles();
        }
    }

    private Span suspect(Span hole) {
        hole.fate = Fate.OVERTAKEN;
        hole.overtakenNs = io.now();
        mustReview = true;
        return hole;
    }

    private boolean fillHoles(long start, long end) {
        boolean news = false;
        for (int index = indexOf(start); index < holes.size() && holes.get(index).start < end; ) {
            Span hole = holes.get(index);
            if (hole.start < start) {
                holes.add(index++, hole.splitAt(start));
                lostHoles += hole.fate == Fate.LOST ? 1 : 0;
                continue;
            }
            news = true;
            onFilled(hole, hole.trimTo(Math.min(end, hole.end)));
            if (hole.start == hole.end) {
                holes.remove(index);
                lostHoles -= hole.fate == Fate.LOST ? 1 : 0;
            }
        }
        return news;
    }

    private void onFilled(Span hole, long filledCost) {
        RttEstimator rtt = window().rtt;
        if (hole.fate == Fate.RESENT && !rtt.isTooSoon(io.now() - hole.sentNs)) {
            noteDelivered(hole);

        } else if (hole.serial > probedSerial && !hole.again) {
            rtt.onReordered(io.now() - hole.overtakenNs);
            if (hole.fate != Fate.OVERTAKEN) {
                window().control.onSpuriousLoss(filledCost);
            }
        }
        window().onDelivered(filledCost, hole.sentNs, CongestionControl.NO_RTT);
        if (hole.fate != Fate.LOST) {
            discharge(filledCost);
        }
    }

    private void findLoss() {
        for (int index = 0; index < holes.size(); index++) {
            Span hole = holes.get(index);
            if (hole.fate == Fate.RESENT && hole.serial < deliveredSerial) {
                suspect(hole);
            }
            if (hole.fate == Fate.OVERTAKEN) {
                long dueNs = hole.overtakenNs + window().rtt.reorderWindowNs();
                if (io.now() - dueNs >= 0) {
                    lose(hole);
                } else {
                    io.timers.setNoLaterThan(this, dueNs);
                }
            }
        }
        mustReview = false;
    }

    private void lose(Span hole) {
        hole.fate = Fate.LOST;
        lostHoles++;
        window().rtt.onLoss(io.now());
        window().control.onLost(hole.cost, hole.sentNs, !hole.again);
        discharge(hole.cost);
    }

    /** The index of the first hole that ends after this PSN. */
    private int indexOf(long psn) {
        int low = 0;
        for (int high = holes.size(); low < high; ) {
            int middle = (low + high) >>> 1;
            if (holes.get(middle).end <= psn) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    private void charge(long added) {
        if (added > 0) {
            cost += added;
            charged += added;
            window().charge(added);
        }
    }

    private void discharge(long freed) {
        cost -= freed;
        if (charged > cost) {
            window().release(charged - cost);
            charged = cost;
        }
    }

    private enum Fate {
        OVERTAKEN,
        LOST,
        RESENT
    }

    /** Consecutive PSNs that left together. They share their cost evenly, which needs no record of each packet. */
    static final class Span {
        long start;
        long end;
        private long cost;
        private long sentNs;
        private long serial;
        private boolean timed;

        /** An earlier copy may be on its way too, so its fate tells nothing of the path. */
        private boolean again;

        // Of a hole.
        private Fate fate = Fate.OVERTAKEN;
        private long overtakenNs;

        /** Drops what is before this PSN, and returns its cost. */
        private long trimTo(long psn) {
            long share = psn == end ? cost : cost * (psn - start) / (end - start);
            start = psn;
            cost -= share;
            return share;
        }

        /** Like {@link #trimTo}, but returns that part. */
        private Span splitAt(long psn) {
            Span front = new Span();
            front.start = start;
            front.end = psn;
            front.cost = trimTo(psn);
            front.sentNs = sentNs;
            front.serial = serial;
            front.again = again;
            front.fate = fate;
            front.overtakenNs = overtakenNs;
            return front;
        }
    }
}
