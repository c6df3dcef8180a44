package io.jrxe.internal.transport.congestion;

import io.jrxe.internal.transport.io.IoContext;
import io.jrxe.internal.transport.io.TimerHeap;
import io.jrxe.internal.transport.io.TxScheduler;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * What is in flight in one direction between this device and one peer, held to the window and the pace of a {@link
 * CongestionControl}. The RC QPs to that peer share it, and are served round-robin. UDP has no pause frames, so this is
 * all that keeps us from overrunning the path and the peer's socket.
 */
public final class PeerCongestionWindow extends TxScheduler.Sender {
    private static final long WIDE_CWND = 512 << 10;
    private static final long SHORTEST_TURN = 24 << 10;
    private static final long SHARED_TURN = 64 << 10;

    public final CongestionControl control;
    public final RttEstimator rtt;

    private final IoContext io;
    private final Queue<Contender> waiting = new ArrayDeque<>();
    private final Pacer pacer = new Pacer();
    private final TimerHeap.Entry pacingTimer;
    private long inFlight;
    private long progressNs;

    PeerCongestionWindow(IoContext io, RttEstimator rtt, CongestionControl control) {
        this.io = io;
        this.rtt = rtt;
        this.control = control;
        pacingTimer = new TimerHeap.Entry(io.dropLog::unexpected) {
            @Override
            public void expire() {
                offerTurn();
            }
        };
    }

    /** The bytes that the next turn may send. It sets AckReq at its end, so the window reopens in quarters at least. */
    public long allowance() {
        long cwnd = control.window();
        long turn = waiting.size() > 1 ? Math.min(SHARED_TURN, cwnd / 4) : cwnd / 4;
        long worthASystemCall = Math.min(SHORTEST_TURN, (cwnd + 1) / 2);
        return Math.min(Math.min(Math.max(turn, worthASystemCall), burst()), cwnd - inFlight);
    }

    /** The most that should enter the path at once. */
    public long burst() {
        return pacer.isOn() ? pacer.burst() : Long.MAX_VALUE;
    }

    /** Whether a request fits whose responses cost this much. On a paced path they overshoot only gradually. */
    public boolean admits(long cost) {
        return inFlight == 0 || pacer.isOn() || inFlight + cost <= control.window() + control.slack();
    }

    long inFlight() {
        return inFlight;
    }

    public void enqueue(Contender contender) {
        waiting.add(contender);
        offerTurn();
    }

    public void dequeue(Contender contender) {
        waiting.remove(contender);
        offerTurn();
    }

    public void charge(long cost) {
        inFlight += cost;
        control.onSent(inFlight);
        pacer.spend(cost, io.now());
    }

    public void release(long cost) {
        inFlight -= cost;
        offerTurn();
    }

    /** See {@link CongestionControl#onDelivered}. */
    public void onDelivered(long cost, long sentNs, long rttNs) {
        progressNs = io.now();
        boolean wasLow = control.lowRateOverdueNs() > 0;
        control.onDelivered(cost, sentNs, rttNs);
        if (wasLow) {
            pacer.retime(control.pacingRate());
        }
    }

    /** A stalled QP has released its share. If the whole peer is silent, the other QPs should not fill that room. */
    public void onStalled(long silentSinceNs) {
        if (!waiting.isEmpty() && progressNs - silentSinceNs <= 0) {
            control.onSilence();
        }
    }

    @Override
    public boolean takeTurn() {
        pacer.setRate(control.pacingRate(), rtt.minNs());
        if (!hasTurnToGive()) {
            return false;
        }
        Contender next = waiting.element();
        TurnEnd end = next.takeTurn();
        if (end == TurnEnd.NEEDS_ROOM) {
            return false;
        }
        if (waiting.peek() == next) { // unless it failed, and dequeued itself
            waiting.remove();
            if (end == TurnEnd.HAS_MORE) {
                waiting.add(next);
            }
        }
        return hasTurnToGive();
    }

    @Override
    public void abort(Throwable thrown) {
        io.dropLog.unexpected(thrown);
        offerTurn();
    }

    /** A wide window waits for room for a long turn, which avoids the silly-window syndrome. */
    private boolean hasTurnToGive() {
        long cwnd = control.window();
        if (waiting.isEmpty() || inFlight >= cwnd - Math.min(burst(), Math.max(0, cwnd - WIDE_CWND) / 3)) {
            return false;
        }
        long delayNs = pacer.delayNs(io.now());
        if (delayNs > 0) {
            io.timers.setNoLaterThan(pacingTimer, io.now() + delayNs);
        }
        return delayNs == 0;
    }

    private void offerTurn() {
        if (hasTurnToGive()) {
            io.txScheduler.schedule(this);
        }
    }

    /** One direction of an RC queue pair, which sends when it is given a turn. */
    public interface Contender {
        /** Never throws. */
        TurnEnd takeTurn();
    }

    public enum TurnEnd {
        /** It has nothing that it may send now, and will ask again. */
        DONE,
        HAS_MORE,
        /** It keeps its place until the window has room for a READ's responses. */
        NEEDS_ROOM
    }
}
