package io.jrxe.internal.transport.congestion;

/** Decides how much may be on its way to or from one peer, and how fast it leaves. Bytes include the cost of packets. */
public interface CongestionControl {
    long NO_RTT = Long.MAX_VALUE;

    long window();

    /** In bytes a second, or 0 for no pacing. */
    long pacingRate();

    /** How far a turn may exceed the window, in order to end with a full batch. */
    default long slack() {
        return 0;
    }

    /** At a {@link LowRate}, how long a packet may go unanswered. Otherwise 0. */
    default long lowRateOverdueNs() {
        return 0;
    }

    /** Something was sent, and this much is now in flight. */
    default void onSent(long inFlight) {}

    /**
     * Bytes have arrived, in or out of order.
     *
     * @param sentNs when the newest of them left
     * @param rttNs their round trip, or {@link #NO_RTT}
     */
    default void onDelivered(long bytes, long sentNs, long rttNs) {}

    /**
     * Bytes are lost, and will be resent alone.
     *
     * @param certain false if they are only overdue, or an earlier copy may have arrived
     */
    default void onLost(long bytes, long sentNs, boolean certain) {}

    /** A probe has gone unanswered for this long, and the next leaves. */
    default void onProbeLost(long waitedNs) {}

    /** The peer has got a packet twice. */
    default void onDuplicate() {}

    /**
     * All that is in flight will be resent.
     *
     * @param reported a standard peer has told of a loss. It is neither silent nor selective
     */
    default void onGoBack(boolean reported) {}

    /** The next loss will cost no go-back. */
    default void onSelectiveRecovery() {}

    /** Bytes that were thought lost were only late. */
    default void onSpuriousLoss(long bytes) {}

    /** The peer has not answered for several round trips. */
    default void onSilence() {}

    /** A window that never changes. */
    record Fixed(long window) implements CongestionControl {
        @Override
        public long pacingRate() {
            return 0;
        }
    }
}
