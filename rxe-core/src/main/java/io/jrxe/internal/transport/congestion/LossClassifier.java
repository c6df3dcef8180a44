package io.jrxe.internal.transport.congestion;

/**
 * Tells congestion from random loss where a queue is too short to show as delay: congestion ends when the window is cut,
 * and what is still lost then is chance.
 */
final class LossClassifier {
    /** Both rates are of the last thousand packets or so. */
    private static final double MEMORY_BYTES = 4 << 20;

    // So much loss proves nothing: a share of what was sent, and a few packets.
    private static final double HARMLESS_SHARE = 0.002;
    private static final long HARMLESS_BYTES = 12 << 10;

    private static final double MAX_CHANCE = 0.1;

    /** Since the last cut. */
    private Tally recent = new Tally();

    /** While the window was well below what the path had carried. */
    private final Tally random = new Tally();

    private Tally beforeCut = new Tally();

    void add(long lost, long delivered, boolean pathHadRoom) {
        recent.add(lost, delivered);
        if (pathHadRoom) {
            random.add(lost, delivered);
        } else {
            random.lost -= random.lost / 256; // so that in time it is measured again
        }
    }

    boolean isCongested() {
        return exceedsChance(recent);
    }

    void onCut() {
        beforeCut = recent;
        recent = new Tally();
    }

    /** Whether the last cut was for congestion, by what is known now. */
    boolean wasCongested() {
        return exceedsChance(beforeCut);
    }

    private boolean exceedsChance(Tally tally) {
        double chance = random.lost == 0 ? 0 : Math.min(MAX_CHANCE, random.lost / random.total);
        return tally.lost > (2 * chance + HARMLESS_SHARE) * tally.total + HARMLESS_BYTES;
    }

    private static final class Tally {
        double lost;
        double total;

        void add(long lostBytes, long deliveredBytes) {
            double kept = MEMORY_BYTES / (MEMORY_BYTES + lostBytes + deliveredBytes);
            lost = lost * kept + lostBytes;
            total = total * kept + lostBytes + deliveredBytes;
        }
    }
}
