package io.jrxe.internal.transport.qp;

import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QpType;
import org.jspecify.annotations.Nullable;

/** A queue pair at one moment. Its requester and responder each fill in their part. */
public final class QpSnapshot {
    public final UdpAddress device;
    public final int number;
    public final QpType type;
    public final QpState state;
    public final @Nullable UdpAddress peer;
    public final int peerNumber;
    public final int pathMtu;
    public final @Nullable String failure;

    public int sendPsn;
    public int unacknowledgedPsn;
    public int receivePsn;
    public long window;
    public long roundTripNs;
    public int queuedSends;
    public long completedSends;
    public long completedReceives;
    public long resentPackets;

    QpSnapshot(Qp qp) {
        device = qp.io.address;
        number = qp.number;
        type = qp.initAttr.type();
        state = qp.state();
        peer = qp.attr.destination == null ? null : qp.attr.destination.destination();
        peerNumber = qp.attr.destinationQp;
        pathMtu = qp.mtu;
        failure = qp.failure();
    }

    /** The keys of {@code rdma resource show qp}, and then our own. */
    @Override
    public String toString() {
        return "link " + device + "/1 lqpn " + number + (peer == null ? "" : " rqpn " + peerNumber) + " type " + type
                + " state " + state + " rq-psn " + receivePsn + " sq-psn " + sendPsn
                + (peer == null ? "" : " dst-addr " + peer + " mtu " + pathMtu)
                + (type != QpType.RC
                        ? ""
                        : " unacked-psn " + unacknowledgedPsn + " window " + window + " rtt-us " + roundTripNs / 1000
                                + " resent-pkts " + resentPackets)
                + " queued " + queuedSends + " sends " + completedSends + " recvs " + completedReceives
                + (failure == null ? "" : " failure \"" + failure + "\"");
    }
}
