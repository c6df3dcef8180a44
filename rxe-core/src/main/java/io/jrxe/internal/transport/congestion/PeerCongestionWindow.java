package io.jrxe.internal.transport.congestion;

import io.jrxe.internal.transport.io.IoContext;
import io.jrxe.internal.transport.io.TxScheduler;
import io.jrxe.internal.wire.UdpAddress;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;

/**
 * The congestion window (cwnd) towards one remote device: slow start, then additive increase and multiplicative
 * decrease. The RC QPs to that peer share it, and are served round-robin. UDP has no pause frames, so this is all that
 * keeps us from overrunning the peer's socket.
 */
public final class PeerCongestionWindow extends TxScheduler.Sender {

    private static final long MIN_CWND = 32 << 10;
    private static final long INITIAL_CWND = 128 << 10;
    private static final long MAX_CWND = 2 << 20;
    private static final long WIDE_CWND = 512 << 10;
    private static final long GROWTH_PER_RTT = 8 << 10;
    private static final long SHORTEST_TURN = 24 << 10;
    private static final long SHARED_TURN = 64 << 10;

    public final RttEstimator rtt = new RttEstimator();
    private int users;

    private final IoContext io;
    private final Queue<Flow> waiting = new ArrayDeque<>();
    private final long minCwnd;
    private final long maxCwnd;
    private long cwnd;
    private long inFlight;
    private long credit;
    private boolean everShrunk;
    private long shrunkNs;
    private long progressNs;

    private PeerCongestionWindow(IoContext io, long socketCwnd) {
        this.io = io;
        int fixed = io.options.window();
        maxCwnd = fixed > 0 ? fixed : socketCwnd;
        minCwnd = fixed > 0 ? fixed : Math.min(MIN_CWND, maxCwnd);
        cwnd = Math.max(minCwnd, Math.min(INITIAL_CWND, maxCwnd));
    }

    /** We cannot see the peer's socket buffer, so we take it to be like ours, which READ responses must fit anyway. */
    public static long maxCwnd(int socketBuffer) {
        return Math.min(MAX_CWND, socketBuffer);
    }

    public long bytes() {
        return cwnd;
    }

    /** How far a turn may exceed the window, in order to end with a full batch. */
    public long slack() {
        return minCwnd == maxCwnd ? 0 : cwnd / 4;
    }

    /** The bytes that the next turn may send. It sets AckReq at its end, so the window reopens in quarters. */
    public long allowance() {
        long turn = waiting.size() > 1 ? Math.min(SHARED_TURN, cwnd / 4) : cwnd / 4;
        long worthASystemCall = Math.min(SHORTEST_TURN, (cwnd + 1) / 2);
        return Math.min(Math.max(turn, worthASystemCall), cwnd - inFlight);
    }

    /** Whether a request fits whose responses cost this much. */
    public boolean admits(long cost) {
        return inFlight == 0 || inFlight + cost <= cwnd + slack();
    }

    public boolean hasInFlight() {
        return inFlight > 0;
    }

    public void enqueue(Flow flow) {
        waiting.add(flow);
        offerTurn();
    }

    public void dequeue(Flow flow) {
        waiting.remove(flow);
        offerTurn();
    }

    public void charge(long cost) {
        inFlight += cost;
    }

    public void release(long cost) {
        inFlight -= cost;
        offerTurn();
    }

    /** Slow start until the first loss, and additive increase after it. */
    public void onAcked(long cost) {
        progressNs = io.now();
        if (cwnd == maxCwnd) {
            return;
        }
        credit += cost;
        if (!everShrunk || credit >= cwnd) {
            cwnd = Math.min(maxCwnd, cwnd + (everShrunk ? GROWTH_PER_RTT : credit));
            credit = 0;
        }
    }

    /** Multiplicative decrease, at most once for each RTT. */
    public void onLoss() {
        rtt.onLoss(io.now());
        io.txScheduler.onLoss();
        if (!everShrunk || io.now() - shrunkNs >= rtt.srttNs()) {
            everShrunk = true;
            shrunkNs = io.now();
            cwnd = Math.max(minCwnd, cwnd * 5 / 8);
            credit = 0;
        }
    }

    /** A stalled QP has released its share. If the whole peer is silent, the other QPs should not fill that room. */
    public void onStalled(long silentSinceNs) {
        if (!waiting.isEmpty() && progressNs - silentSinceNs <= 0) {
            cwnd = Math.max(minCwnd, cwnd / 2);
        }
    }

    @Override
    public boolean takeTurn() {
        if (!hasTurnToGive()) {
            return false;
        }
        Flow next = waiting.element();
        TurnEnd end = next.takeTurn(this);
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
        return !waiting.isEmpty() && inFlight < cwnd - Math.max(0, cwnd - WIDE_CWND) / 3;
    }

    private void offerTurn() {
        if (hasTurnToGive()) {
            io.txScheduler.schedule(this);
        }
    }

    /** An RC flow, which sends when it is given a turn. */
    public interface Flow {
        /** Never throws. */
        TurnEnd takeTurn(PeerCongestionWindow shared);
    }

    public enum TurnEnd {
        /** It has nothing that it may send now, and will ask again. */
        DONE,
        HAS_MORE,
        /** It keeps its place until the window has room for a READ's responses. */
        NEEDS_ROOM
    }

    /** A device's windows by peer, each kept while a queue pair uses it. */
    public static final class Table {
        private final Map<UdpAddress, PeerCongestionWindow> windows = new HashMap<>();
        private final IoContext io;
        private final long maxCwnd;

        public Table(IoContext io, long maxCwnd) {
            this.io = io;
            this.maxCwnd = maxCwnd;
        }

        public PeerCongestionWindow acquire(UdpAddress peer) {
            PeerCongestionWindow window =
                    windows.computeIfAbsent(peer, unused -> new PeerCongestionWindow(io, maxCwnd));
            window.users++;
            return window;
        }

        public void release(UdpAddress peer) {
            windows.computeIfPresent(peer, (unused, window) -> --window.users == 0 ? null : window);
        }
    }
}
