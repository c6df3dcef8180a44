package io.jrxe.internal.transport;

import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * The send window towards one remote device, which its RC queue pairs share by taking turns. UDP has no pause frames, so
 * this is all that keeps us from overrunning the peer's socket. It grows with progress and shrinks on loss.
 */
final class PeerCongestionWindow extends TxScheduler.Sender {
    /** What a packet takes of a socket buffer beside its payload. */
    static final int PACKET_COST = 512;

    private static final long MIN_CWND = 32 << 10;
    private static final long INITIAL_CWND = 128 << 10;
    private static final long MAX_CWND = 2 << 20;
    private static final long WIDE_CWND = 512 << 10;
    private static final long GROWTH_PER_RTT = 8 << 10;
    private static final long SHORTEST_TURN = 24 << 10;
    private static final long SHARED_TURN = 64 << 10;

    final RttEstimator rtt = new RttEstimator();
    int users;

    private final Engine engine;
    private final Queue<RcRequester> waiting = new ArrayDeque<>();
    private final long minCwnd;
    private final long maxCwnd;
    private @Nullable RcRequester serving;
    private long cwnd;
    private long inFlight;
    private long credit;
    private boolean everShrunk;
    private long shrunkNs;
    private long progressNs;

    PeerCongestionWindow(Engine engine) {
        this.engine = engine;
        int fixed = engine.options.window();
        maxCwnd = fixed > 0 ? fixed : engine.maxCwnd;
        minCwnd = fixed > 0 ? fixed : Math.min(MIN_CWND, maxCwnd);
        cwnd = Math.max(minCwnd, Math.min(INITIAL_CWND, maxCwnd));
    }

    /** We cannot see the peer's socket buffer, so we take it to be like ours, which READ responses must fit anyway. */
    static long maxCwnd(int socketBuffer) {
        return Math.min(MAX_CWND, socketBuffer);
    }

    long cwnd() {
        return cwnd;
    }

    /** How far a turn may overdraw the window, in order to end with a full batch. */
    long slack() {
        return minCwnd == maxCwnd ? 0 : cwnd / 4;
    }

    /** What the next turn may send. It asks for an ACK at its end, so the window is refilled in quarters. */
    long allowance() {
        long turn = waiting.size() > 1 ? Math.min(SHARED_TURN, cwnd / 4) : cwnd / 4;
        long worthASystemCall = Math.min(SHORTEST_TURN, (cwnd + 1) / 2);
        return Math.min(Math.max(turn, worthASystemCall), cwnd - inFlight);
    }

    /** Whether a request fits whose responses cost this much. */
    boolean admits(long cost) {
        return inFlight == 0 || inFlight + cost <= cwnd + slack();
    }

    boolean hasInFlight() {
        return inFlight > 0;
    }

    void enqueue(RcRequester requester) {
        waiting.add(requester);
        offerTurn();
    }

    void dequeue(RcRequester requester) {
        waiting.remove(requester);
        offerTurn();
    }

    void charge(long cost) {
        inFlight += cost;
    }

    void release(long cost) {
        inFlight -= cost;
        offerTurn();
    }

    /** Doubles the window each round trip until the first loss, and adds to it after that. */
    void onAcked(long cost) {
        progressNs = engine.now();
        if (cwnd == maxCwnd) {
            return;
        }
        credit += cost;
        if (!everShrunk || credit >= cwnd) {
            cwnd = Math.min(maxCwnd, cwnd + (everShrunk ? GROWTH_PER_RTT : credit));
            credit = 0;
        }
    }

    /** Losses within one round trip are one event. */
    void onLoss() {
        rtt.onLoss(engine.now());
        engine.txScheduler.onLoss();
        if (!everShrunk || engine.now() - shrunkNs >= rtt.srttNs()) {
            everShrunk = true;
            shrunkNs = engine.now();
            cwnd = Math.max(minCwnd, cwnd * 5 / 8);
            credit = 0;
        }
    }

    /** A queue pair has given its share back. If the whole device is silent, the others should not flood it instead. */
    void onStalled(long silentSinceNs) {
        if (!waiting.isEmpty() && progressNs - silentSinceNs <= 0) {
            cwnd = Math.max(minCwnd, cwnd / 2);
        }
    }

    @Override
    boolean takeTurn() {
        if (!hasTurnToGive()) {
            return false;
        }
        RcRequester next = waiting.element();
        serving = next;
        RcRequester.TurnEnd end = next.takeTurn(this);
        if (end == RcRequester.TurnEnd.NEEDS_ROOM) {
            return false;
        }
        if (waiting.peek() == next) { // unless it failed, and left by itself
            waiting.remove();
            if (end == RcRequester.TurnEnd.HAS_MORE) {
                waiting.add(next);
            }
        }
        return hasTurnToGive();
    }

    @Override
    void abort(Throwable thrown) {
        Objects.requireNonNull(serving).qp.abort(thrown);
        offerTurn();
    }

    /** Turns that each refill what one ACK freed get ever shorter, so a wide window waits for room for a long one. */
    private boolean hasTurnToGive() {
        return !waiting.isEmpty() && inFlight < cwnd - Math.max(0, cwnd - WIDE_CWND) / 3;
    }

    private void offerTurn() {
        if (hasTurnToGive()) {
            engine.txScheduler.schedule(this);
        }
    }
}
