package io.jrxe.internal.transport;

import io.jrxe.internal.queue.Ring;

/** The PSNs that an RC requester has sent and not yet seen acknowledged, and their share of the peer's window. */
final class Flight {
    /** The oldest unacknowledged PSN. */
    long oldest;

    /** The PSN to send next. Going back lowers it. */
    long next;

    /** The first PSN that was never sent. */
    long fresh;

    /** The unanswered requests that only their own responses complete. A READ may be several. */
    private final Ring<Span> awaited = new Ring<>(Span::new);

    private long cost;
    private long charged;

    void start(long psn) {
        oldest = psn;
        next = psn;
        fresh = psn;
    }

    boolean isEmpty() {
        return oldest == next;
    }

    /** What is in flight, whether or not it still counts against the peer's window. */
    long cost() {
        return cost;
    }

    int awaitedCount() {
        return awaited.size();
    }

    /** The first PSN that no plain acknowledgement can cover. */
    long firstAwaited() {
        return awaited.isEmpty() ? Long.MAX_VALUE : Math.max(oldest, awaited.first().start);
    }

    /** The awaited request that holds this PSN. It keeps its bounds, however often it is resent. */
    Span awaitedAt(long psn) {
        long index = awaited.head();
        while (awaited.get(index).end <= psn) {
            index++;
        }
        return awaited.get(index);
    }

    void sent(long end, long addedCost, boolean answered, Peer peer) {
        if (end > fresh) {
            if (answered) {
                Span span = awaited.add();
                span.start = next;
                span.end = end;
            }
            fresh = end;
        }
        next = end;
        cost += addedCost;
        charged += addedCost;
        peer.charge(addedCost);
    }

    /** Frees cost in proportion to PSNs, which needs no record of each packet and is exact once all is acknowledged. */
    void acknowledge(long end, Peer peer) {
        long freed = end >= next ? cost : cost * (end - oldest) / (next - oldest);
        oldest = end;
        next = Math.max(next, end);
        while (!awaited.isEmpty() && awaited.first().end <= end) {
            awaited.remove();
        }
        cost -= freed;
        peer.progressed(freed);
        keepCharged(Math.min(charged, cost), peer);
    }

    void goBack(Peer peer) {
        next = oldest;
        cost = 0;
        giveBack(peer);
    }

    /** Lets the peer's other queue pairs use this one's share. */
    void giveBack(Peer peer) {
        keepCharged(0, peer);
    }

    private void keepCharged(long kept, Peer peer) {
        peer.release(charged - kept);
        charged = kept;
    }

    static final class Span {
        long start;
        long end;
    }
}
