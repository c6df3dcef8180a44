package io.jrxe.internal.transport.rc;

import io.jrxe.internal.queue.Ring;
import io.jrxe.internal.transport.io.IoContext;
import java.util.function.Consumer;

/** The PSNs that an RC requester has sent and not yet seen acknowledged. */
final class InFlight {
    /** The oldest unacknowledged PSN. */
    long unackedPsn;

    /** The responder has executed all before this PSN, though responses to that may be missing. */
    long executedPsn;

    /** The PSN to send next. Go-back-N lowers it. */
    long nextPsn;

    /** The first PSN that was never sent. */
    long unsentPsn;

    /** What the responder has yet to get. A READ request stands for the PSNs of all its responses, and costs nothing. */
    final Scoreboard requests;

    /** The responses that we have yet to get. */
    final Scoreboard responses;

    /** The outstanding READs, atomics and FLUSHes, which only their own responses complete. A split READ is several. */
    private final Ring<PsnRange> rdAtomics = new Ring<>(PsnRange::new);

    InFlight(IoContext io, Runnable onLoss, Consumer<Throwable> abort) {
        requests = new Scoreboard(io, onLoss, abort);
        responses = new Scoreboard(io, onLoss, abort);
    }

    void start(long psn) {
        unackedPsn = psn;
        executedPsn = psn;
        nextPsn = psn;
        unsentPsn = psn;
    }

    boolean isEmpty() {
        return unackedPsn == nextPsn;
    }

    boolean hasHoles() {
        return requests.hasHoles() || responses.hasHoles();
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

    void sent(long end, long cost, boolean isRdAtomic) {
        boolean again = nextPsn < unsentPsn;
        requests.sent(nextPsn, end, isRdAtomic ? 0 : cost, again);
        if (isRdAtomic) {
            responses.sent(nextPsn, end, cost, again);
        }
        if (isRdAtomic && !again) {
            PsnRange range = rdAtomics.add();
            range.start = nextPsn;
            range.end = end;
        }
        nextPsn = end;
        unsentPsn = Math.max(unsentPsn, end);
    }

    void executed(long end) {
        executedPsn = Math.max(executedPsn, end);
        requests.received(Long.MIN_VALUE, executedPsn);
    }

    void acknowledge(long end) {
        unackedPsn = end;
        nextPsn = Math.max(nextPsn, end);
        if (!rdAtomics.isEmpty()) {
            responses.received(Long.MIN_VALUE, end);
        }
        while (!rdAtomics.isEmpty() && rdAtomics.first().end <= end) {
            rdAtomics.remove();
        }
    }

    void goBack() {
        nextPsn = unackedPsn;
        requests.clear();
        responses.clear();
    }

    static final class PsnRange {
        long start;
        long end;
    }
}
