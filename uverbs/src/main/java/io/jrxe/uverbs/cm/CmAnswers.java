package io.jrxe.uverbs.cm;

import static io.jrxe.uverbs.abi.QpMask.ACCESS_FLAGS;
import static io.jrxe.uverbs.abi.QpMask.AV;
import static io.jrxe.uverbs.abi.QpMask.DEST_QPN;
import static io.jrxe.uverbs.abi.QpMask.MAX_DEST_RD_ATOMIC;
import static io.jrxe.uverbs.abi.QpMask.MAX_QP_RD_ATOMIC;
import static io.jrxe.uverbs.abi.QpMask.MIN_RNR_TIMER;
import static io.jrxe.uverbs.abi.QpMask.PATH_MTU;
import static io.jrxe.uverbs.abi.QpMask.PKEY_INDEX;
import static io.jrxe.uverbs.abi.QpMask.PORT;
import static io.jrxe.uverbs.abi.QpMask.QKEY;
import static io.jrxe.uverbs.abi.QpMask.RETRY_CNT;
import static io.jrxe.uverbs.abi.QpMask.RNR_RETRY;
import static io.jrxe.uverbs.abi.QpMask.RQ_PSN;
import static io.jrxe.uverbs.abi.QpMask.SQ_PSN;
import static io.jrxe.uverbs.abi.QpMask.STATE;
import static io.jrxe.uverbs.abi.QpMask.TIMEOUT;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.cma.PortSpace;
import io.jrxe.internal.cma.CmInternals;
import io.jrxe.internal.cma.IdEvent;
import io.jrxe.uverbs.abi.Addressing;
import io.jrxe.uverbs.abi.Errno;
import io.jrxe.uverbs.abi.QpMask;
import io.jrxe.uverbs.abi.Struct;
import io.jrxe.verbs.AddressHandle;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.QpAttributes;
import io.jrxe.verbs.QpState;
import java.net.InetSocketAddress;
import java.util.EnumSet;

/** What an id and its events look like to librdmacm. */
final class CmAnswers {
    private static final int DEFAULT_P_KEY = 0xffff,
            EXACTLY = 2,
            RATE_10_GBPS = 3,
            PACKET_LIFETIME = 16,
            HOP_LIMIT = 64;
    /** The library then finds the device by its GUID. */
    private static final int NO_DEVICE_INDEX = -1;

    private CmAnswers() {}

    static void describeRoute(CmId id, Addressing addressing, Struct out) {
        InetSocketAddress local = CmInternals.ID.of(id).local;
        InetSocketAddress remote = CmInternals.ID.of(id).remote;
        Struct path = out.set("ibdev_index", NO_DEVICE_INDEX).nested("ib_route[0]");
        if (local != null) {
            Addressing.writeSocketAddress(local, out.nested("src_addr"));
        }
        if (remote != null) {
            Addressing.writeSocketAddress(remote, out.nested("dst_addr"));
            path.set("dgid", Addressing.gidOf(remote.getAddress()));
        }
        if (id.hasDevice()) {
            out.set("node_guid", addressing.guid()).set("port_num", 1);
            path.set("sgid", Addressing.gidOf(addressing.address())).set("pkey", DEFAULT_P_KEY);
        }
        if (EnumSet.of(CmId.State.ROUTE_RESOLVED, CmId.State.CONNECT, CmId.State.DISCONNECT)
                .contains(id.state())) {
            out.set("num_paths", 1);
            Mtu mtu = id.portSpace() == PortSpace.TCP
                    ? id.pathMtu()
                    : id.device().queryPort().activeMtu();
            path.set("reversible", true)
                    .set("numb_path", 1)
                    .set("hop_limit", HOP_LIMIT)
                    .set("mtu_selector", EXACTLY)
                    .set("mtu", mtu.code())
                    .set("rate_selector", EXACTLY)
                    .set("rate", RATE_10_GBPS)
                    .set("packet_life_time_selector", EXACTLY)
                    .set("packet_life_time", PACKET_LIFETIME);
        }
    }

    static void describeAttributes(CmId id, QpState state, Struct out) {
        Errno.EINVAL.unless(id.hasDevice(), "the id has no device yet");
        QpAttributes attributes = id.queuePairAttributes(state);
        QpMask.describe(state, attributes, out.set("qp_attr_mask", STATE | maskOf(id.portSpace(), state)));
        AddressHandle destination = attributes.destination();
        if (destination != null) {
            Addressing.writePath(destination, out.nested("ah_attr"));
        }
    }

    @SuppressWarnings("EnumOrdinal") // the types are in the order of Linux's numbers
    static void describeEvent(CmEvent event, Struct out) {
        out.set("event", event.type().ordinal()).set("status", event.status());
        boolean datagram = event.id().portSpace() == PortSpace.UDP;
        byte[] privateData = event.privateData();
        Struct parameters = out.nested(datagram ? "param.ud" : "param.conn")
                .set("qp_num", event.qpNumber())
                .set("qkey", event.qKey())
                .set("private_data", privateData)
                .set("private_data_len", privateData.length);
        IdEvent.RemoteEnd peer = CmInternals.PEER.of(event);
        if (!datagram) {
            parameters
                    .set("responder_resources", event.responderResources())
                    .set("initiator_depth", event.initiatorDepth())
                    .set("retry_count", peer.retryCount())
                    .set("rnr_retry_count", peer.qp().rnrRetryCount())
                    .set("flow_control", peer.qp().flowControl())
                    .set("srq", peer.qp().sharedReceiveQueue());
        } else if (peer.address() != null) {
            Addressing.writePath(event.addressHandle(), parameters.nested("ah_attr"));
        }
    }

    private static int maskOf(PortSpace space, QpState state) {
        boolean datagram = space == PortSpace.UDP;
        return switch (state) {
            case INIT -> PKEY_INDEX | PORT | (datagram ? QKEY : ACCESS_FLAGS);
            case RTR ->
                datagram ? 0 : ACCESS_FLAGS | AV | PATH_MTU | DEST_QPN | RQ_PSN | MAX_DEST_RD_ATOMIC | MIN_RNR_TIMER;
            default -> datagram ? SQ_PSN : SQ_PSN | TIMEOUT | RETRY_CNT | RNR_RETRY | MAX_QP_RD_ATOMIC;
        };
    }
}
