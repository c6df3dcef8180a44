package io.jrxe.internal.transport.rc;

/**
 * Keeps a requester quiet while its peer posts no receives. Without a limit on RNR retries, the wait grows with the time
 * that has been waited. A finite count keeps the wait that the peer asks for, since the two together are a timeout.
 */
final class RnrBackoff {
    /** About a second. */
    private static final long MAX_PERIOD_NS = 1 << 30;

    private static final long MIN_PACKETS_AFTER_PROGRESS = 4;
    private static final long NO_LIMIT = Integer.MAX_VALUE;

    /** The RNR NAKs since the last progress. */
    private int naks;

    private long firstNakNs;
    private long acknowledgedSinceNak;
    private long maxPackets = NO_LIMIT;

    int naks() {
        return naks;
    }

    /** How many packets may be unacknowledged: about as many as were taken since the last refusal, so few are wasted. */
    long maxPackets() {
        return maxPackets;
    }

    /** Returns how long to wait. */
    long onNak(long askedNs, boolean unlimited, long nowNs) {
        if (naks++ == 0) {
            firstNakNs = nowNs;
        }
        maxPackets = naks > 1 ? 1 : Math.min(NO_LIMIT, Math.max(MIN_PACKETS_AFTER_PROGRESS, acknowledgedSinceNak));
        acknowledgedSinceNak = 0;
        // Retries fall on multiples of a power of two, so that those of many queue pairs share a wake-up and a batch.
        long periodNs = Long.highestOneBit(Math.min(MAX_PERIOD_NS, (nowNs - firstNakNs) / 2));
        return unlimited && periodNs > askedNs ? askedNs + Math.floorMod(-(nowNs + askedNs), periodNs) : askedNs;
    }

    void onProgress(long packets) {
        naks = 0;
        acknowledgedSinceNak += packets;
        maxPackets = Math.min(NO_LIMIT, maxPackets + packets);
    }
}
