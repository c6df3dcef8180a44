package io.jrxe.internal.transport.rc;

import io.jrxe.internal.queue.Ring;
import io.jrxe.internal.transport.congestion.PeerCongestionWindow;

/** The PSNs that an RC requester has sent and not yet seen acknowledged, and their share of the congestion window. */
final class InFlight {
    /** The oldest unacknowledged PSN. */
    long unackedPsn;

    /** The PSN to send next. Go-back-N lowers it. */
    long nextPsn;

    /** The first PSN that was never sent. */
    long unsentPsn;

    /** The outstanding READs, atomics and FLUSHes, which only their own responses complete. A split READ is several. */
    private final Ring<PsnRange> rdAtomics = new Ring<>(PsnRange::new);

    private long cost;
    private long charged;

    void start(long psn) {
        unackedPsn = psn;
        nextPsn = psn;
        unsentPsn = psn;
    }

    boolean isEmpty() {
        return unackedPsn == nextPsn;
    }

    /** The bytes in flight, whether or not they still count against the congestion window. */
    long cost() {
        return cost;
    }

    int rdAtomicCount() {
        return rdAtomics.size();
    }

    /** The first PSN that no plain acknowledgement can cover. */
    long firstRdAtomicPsn() {
        return rdAtomics.isEmpty() ? Long.MAX_VALUE : Math.max(unackedPsn, rdAtomics.first().start);
    }

    /** The outstanding READ or atomic that holds this PSN. It keeps its bounds, however often it is resent. */
    PsnRange rdAtomicAt(long psn) {
        long index = rdAtomics.head();
        while (rdAtomics.get(index).end <= psn) {
            index++;
        }
        return rdAtomics.get(index);
    }

    void sent(long end, long addedCost, boolean isRdAtomic, PeerCongestionWindow window) {
        if (end > unsentPsn) {
            if (isRdAtomic) {
                PsnRange range = rdAtomics.add();
                range.start = nextPsn;
                range.end = end;
            }
            unsentPsn = end;
        }
        nextPsn = end;
        cost += addedCost;
        charged += addedCost;
        window.charge(addedCost);
    }

    /**
     * Frees bytes in proportion to PSNs, which needs no record of each packet and is exact once all is acknowledged.
     */
    void acknowledge(long end, PeerCongestionWindow window) {
        long freed = end >= nextPsn ? cost : cost * (end - unackedPsn) / (nextPsn - unackedPsn);
        unackedPsn = end;
        nextPsn = Math.max(nextPsn, end);
        while (!rdAtomics.isEmpty() && rdAtomics.first().end <= end) {
            rdAtomics.remove();
        }
        cost -= freed;
        window.onAcked(freed);
        keepCharged(Math.min(charged, cost), window);
    }

    void goBack(PeerCongestionWindow window) {
        nextPsn = unackedPsn;
        cost = 0;
        releaseCwnd(window);
    }

    /** Lets the peer's other queue pairs use this one's share. */
    void releaseCwnd(PeerCongestionWindow window) {
        keepCharged(0, window);
    }

    private void keepCharged(long kept, PeerCongestionWindow window) {
        window.release(charged - kept);
        charged = kept;
    }

    static final class PsnRange {
        long start;
        long end;
    }
}
