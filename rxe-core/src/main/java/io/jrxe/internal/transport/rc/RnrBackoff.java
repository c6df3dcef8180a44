package io.jrxe.internal.transport.rc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * Keeps a requester quiet while its peer posts no receives. Without a limit on RNR retries, the wait grows with the time
 * that has been waited. A finite count keeps the wait that the peer asks for, since the two together are a timeout.
 */
final class RnrBackoff {
    /** A late receive is noticed after a further quarter of its lateness at most. */
    private static final int SHARE_OF_WAITED = 4;

    private static final long MAX_WAIT_NS = MILLISECONDS.toNanos(500);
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

    /** How many packets may be unacknowledged. No more is sent in vain than has been taken since the last refusal. */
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
        return unlimited ? Math.max(askedNs, Math.min(MAX_WAIT_NS, (nowNs - firstNakNs) / SHARE_OF_WAITED)) : askedNs;
    }

    void onProgress(long packets) {
        naks = 0;
        acknowledgedSinceNak += packets;
        maxPackets = Math.min(NO_LIMIT, maxPackets + packets);
    }
}
