package io.jrxe.internal.cma;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.internal.cm.Session;
import io.jrxe.internal.cm.SidrSession;
import io.jrxe.internal.mad.Bytes;
import io.jrxe.internal.mad.CmMessage.SidrRep;
import io.jrxe.internal.mad.CmMessage.SidrReq;
import io.jrxe.verbs.RdmaException.Reason;
import org.jspecify.annotations.Nullable;

/** Connect and accept in the UDP port space, which only tell the client where the service's UD queue pair is. */
final class SidrIdProtocol extends IdProtocol<SidrSession> {
    /** The Q_Key of every datagram service and group ({@code RDMA_UDP_QKEY}). */
    static final int Q_KEY = 0x01234567;

    private @Nullable SidrLookup lookup;

    private SidrIdProtocol(CmIdPrivate id) {
        super(id);
    }

    static SidrIdProtocol connect(CmIdPrivate id, ConnectParameters parameters, long timeoutNs) {
        SidrIdProtocol protocol = new SidrIdProtocol(id);
        protocol.startWaiting();
        protocol.lookup = new SidrLookup(protocol, protocol.requestData(parameters, SidrReq.PRIVATE_BYTES), timeoutNs);
        return protocol;
    }

    static SidrIdProtocol forRequest(CmIdPrivate id, SidrSession sidrSession) {
        SidrIdProtocol protocol = new SidrIdProtocol(id);
        protocol.begin(sidrSession);
        return protocol;
    }

    @Override
    public void accept(ConnectParameters parameters) {
        Bytes data = Bytes.privateData(parameters.privateData(), SidrRep.PRIVATE_BYTES, "an accept");
        require(Session.CmState.REQ_RCVD, "accept");
        session().accept(qpNumber(parameters), Q_KEY, data);
    }

    @Override
    public void reject(byte[] privateData) {
        Bytes data = Bytes.privateData(privateData, SidrRep.PRIVATE_BYTES, "a reject");
        if (!hasFailed()) {
            require(Session.CmState.REQ_RCVD, "reject");
            session().reject(data);
        }
    }

    @Override
    void abandon() {
        if (lookup != null) {
            lookup.end();
        }
        super.abandon();
    }

    @Override
    public void lookedUp(SidrRep reply) {
        if (reply.status() == SidrRep.SUCCESS) {
            id.events.post(event(CmEvent.Type.ESTABLISHED)
                    .withPrivateData(reply.privateData())
                    .withDestination(id.options.handleTo(peer()), reply.qpNumber(), reply.qKey()));
            return;
        }
        String cause = switch (reply.status()) {
            case SidrRep.NO_LISTENER -> "nothing listens on that port";
            case SidrRep.REJECTED -> "its application refused";
            case SidrRep.NO_QP -> "it has no queue pair available";
            default -> "it cannot serve the request";
        };
        String message = peerName() + " refused: " + cause + " (SIDR status " + reply.status() + ")";
        fail(
                event(CmEvent.Type.UNREACHABLE).withPrivateData(reply.privateData()),
                new CmError(reply.status(), Reason.REJECTED, message));
    }
}
