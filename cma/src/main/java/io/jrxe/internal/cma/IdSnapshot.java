package io.jrxe.internal.cma;

import io.jrxe.cma.CmId;
import io.jrxe.cma.PortSpace;
import io.jrxe.internal.wire.Addresses;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.QueuePair;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** An id at one moment. */
public record IdSnapshot(
        @Nullable UdpAddress device,
        PortSpace portSpace,
        CmId.State state,
        @Nullable InetSocketAddress local,
        @Nullable InetSocketAddress remote,
        int qpNumber) {
    /** Under the state lock. */
    static IdSnapshot of(CmIdPrivate id) {
        CmaDevice device = id.cmaDevice;
        QueuePair queuePair = id.queuePair;
        return new IdSnapshot(
                device == null ? null : UdpAddress.of(device.verbsDevice.address()),
                id.portSpace,
                id.state,
                id.local,
                id.remote,
                queuePair == null ? 0 : queuePair.number());
    }

    /** The keys of {@code rdma resource show cm_id}. A wildcard listener has no link. */
    @Override
    public String toString() {
        return "link " + (device == null ? "-/-" : device + "/1")
                + (qpNumber == 0 ? "" : " lqpn " + qpNumber + " qp-type " + portSpace.qpType())
                + " state " + state + " ps " + portSpace
                + (local == null ? "" : " src-addr " + Addresses.show(local))
                + (remote == null ? "" : " dst-addr " + Addresses.show(remote));
    }
}
