package io.jrxe.verbs;

import io.jrxe.internal.transport.qp.QpSnapshot;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A queue pair as {@link Device#queuePairs} saw it ({@code rdma resource show qp}). Immutable. */
public final class QueuePairInfo {
    private final QpSnapshot seen;

    QueuePairInfo(QpSnapshot seen) {
        this.seen = seen;
    }

    /** Its number. */
    public int number() {
        return seen.number;
    }

    /** Its service. */
    public QpType type() {
        return seen.type;
    }

    /** Its state. */
    public QpState state() {
        return seen.state;
    }

    /** The peer's UDP address, or null if it is not connected. */
    public @Nullable InetSocketAddress peer() {
        return seen.peer == null ? null : seen.peer.socketAddress();
    }

    /** The number of the peer's queue pair, if it is connected. */
    public int peerNumber() {
        return seen.peerNumber;
    }

    /** The PSN that the next request will get. */
    public int sendPsn() {
        return seen.sendPsn;
    }

    /** For RC, the oldest PSN that has not been acknowledged. */
    public int unacknowledgedPsn() {
        return seen.unacknowledgedPsn;
    }

    /** The PSN that it expects next. */
    public int receivePsn() {
        return seen.receivePsn;
    }

    /** For RC, the congestion window in bytes, which all queue pairs on its flow, or else to that address, share. Otherwise 0. */
    public long window() {
        return seen.window;
    }

    /** For RC, the smoothed round trip to its peer. Zero until one has been measured. */
    public Duration roundTrip() {
        return Duration.ofNanos(seen.roundTripNs);
    }

    /** How many requests are on its send queue. */
    public int queuedSends() {
        return seen.queuedSends;
    }

    /** How many requests have left its send queue since its last reset, signalled or not. */
    public long completedSends() {
        return seen.completedSends;
    }

    /** How many messages have completed a receive since its last reset. */
    public long completedReceives() {
        return seen.completedReceives;
    }

    /** For RC, how many packets of its SENDs and WRITEs, and how many other requests, it has sent again. */
    public long resentPackets() {
        return seen.resentPackets;
    }

    /** One line on the first failure, in ERR or SQE; otherwise null. */
    public @Nullable String failure() {
        return seen.failure;
    }

    /** One line of keys and values, as {@code rdma resource show} prints them. Later releases may add more. */
    @Override
    public String toString() {
        return seen.toString();
    }
}
