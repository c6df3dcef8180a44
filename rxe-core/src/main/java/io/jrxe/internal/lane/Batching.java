package io.jrxe.internal.lane;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.runtime.Scheduler;
import io.jrxe.internal.spi.PacketIo;
import io.jrxe.internal.transport.Engine;
import io.jrxe.internal.transport.io.Flush;
import io.jrxe.internal.transport.io.TxBatch;
import io.jrxe.internal.transport.qp.Qp;

/**
 * Decides what leaves now, and what waits for a batch. A system call costs as much as dozens of short packets in it, so
 * posts and ACKs wait while a thread is about to add to them. Every send of a lane goes through {@link #flush}.
 */
final class Batching {
    /** How long posts wait while results keep their callers posting. Rows: {@code endpoint in-flight-32 callers-200}. */
    private static final long MAX_GATHER_NS = MICROSECONDS.toNanos(300);
    /** So many blocked callers fill a batch. With more, the peer would be idle. Row: {@code endpoint callers-200}. */
    private static final int MAX_CALLERS = 16;
    /** How long packets wait for an event loop's turn. A peer would probe after longer. Row: {@code channel callers-1}. */
    static final long MAX_TURN_WAIT_NS = MILLISECONDS.toNanos(1);

    private final Engine engine;
    private final PacketIo socket;

    // What has gathered since the last flush of posts.
    private int posts;
    private long bytes;
    private int callers;
    private long sinceNs;

    private boolean expectsTurn;
    private long turnDeadlineNs;

    Batching(Engine engine, PacketIo socket) {
        this.engine = engine;
        this.socket = socket;
    }

    /** Counts the posts of a caller that does not block, and returns whether they are worth holding. */
    boolean addPosts(Qp qp, int count, long length) {
        begin(engine.io.now());
        posts += count;
        bytes += length;
        // One batch should be filled while another is on its way: the other half of this queue, or other QPs' packets.
        long cost = bytes + (long) posts * TxBatch.PACKET_COST;
        boolean overlaps = posts < qp.initAttr.sendDepth() / 2 || cost <= qp.othersInFlight();
        return qp.expectsAck()
                && overlaps
                && posts < socket.maxSegments(qp.path().destination())
                && bytes < PacketIo.MAX_BATCH_BYTES - qp.mtu;
    }

    /** Counts a caller that blocks, with whatever it has posted. */
    void addCaller(long nowNs) {
        begin(nowNs);
        callers++;
    }

    boolean holdsPosts() {
        return posts > 0;
    }

    /** Whether the batch can wait for another of the blocked callers. Half of them fill it, so the peer has work meanwhile. */
    boolean wantsCallers(int blocked, long nowNs) {
        return callers > 0 && callers < Math.min(MAX_CALLERS, (blocked + 1) / 2) && isYoung(nowNs);
    }

    /** Whether the batch can wait for another post of a caller that does not block. */
    boolean wantsPosts(long nowNs) {
        return posts > 0 && isYoung(nowNs);
    }

    void expectTurn(Scheduler clock) {
        if (!expectsTurn) {
            expectsTurn = true;
            turnDeadlineNs = clock.nanoTime() + MAX_TURN_WAIT_NS;
        }
    }

    /** What the flush leaves behind waits for the next turn, if it may. */
    void endTurn(long nowNs, boolean mayWait) {
        flush(mayWait ? Flush.POSTS : Flush.ALL, nowNs);
        expectsTurn = mayWait && engine.hasWork();
        turnDeadlineNs = nowNs + MAX_TURN_WAIT_NS;
    }

    boolean expectsTurn(long nowNs) {
        expectsTurn &= nowNs - turnDeadlineNs < 0;
        return expectsTurn;
    }

    /** When what waits now must leave. */
    long sendDeadline(long nowNs) {
        return expectsTurn ? turnDeadlineNs : nowNs;
    }

    @DontInline
    void flush(Flush wanted, long nowNs) {
        Flush what = engine.acksAreUrgent() ? Flush.ALL : wanted;
        if (what != Flush.STAGED) {
            posts = 0;
            bytes = 0;
            callers = 0;
        }
        engine.flush(what, nowNs);
    }

    private void begin(long nowNs) {
        if (posts + callers == 0) {
            sinceNs = nowNs;
        }
    }

    private boolean isYoung(long nowNs) {
        return nowNs - sinceNs < MAX_GATHER_NS;
    }
}
