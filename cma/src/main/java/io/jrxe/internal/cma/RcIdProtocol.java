package io.jrxe.internal.cma;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.internal.Internals;
import io.jrxe.internal.cm.RcSession;
import io.jrxe.internal.cm.Session.CmState;
import io.jrxe.internal.mad.Bytes;
import io.jrxe.internal.mad.CmMessage.PathRecord;
import io.jrxe.internal.mad.CmMessage.QpParameters;
import io.jrxe.internal.mad.CmMessage.Rej;
import io.jrxe.internal.mad.CmMessage.Rep;
import io.jrxe.internal.mad.CmMessage.Req;
import io.jrxe.internal.mad.RejectReason;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.verbs.AddressHandle;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Connect, accept and disconnect in the TCP port space. It moves the id's queue pair along with the session. */
public final class RcIdProtocol extends IdProtocol<RcSession> {
    /** 537 ms, as Linux asks for over rxe. */
    private static final int ACK_TIMEOUT = 17;

    private final int receivePsn;
    private PathRecord path;
    private int maxInitiatorDepth;
    private @Nullable NegotiatedQpAttributes negotiated;

    /** On the active side: sends a REQ with the present path, under a new communication id. */
    private @Nullable Supplier<RcSession> offer;

    private RcIdProtocol(CmIdPrivate id, PathRecord path) {
        super(id);
        this.path = path;
        this.receivePsn = id.cma.random.nextInt(1 << 24);
        this.maxInitiatorDepth = maxReads();
    }

    static RcIdProtocol connect(CmIdPrivate id, ConnectParameters parameters, long timeoutNs) {
        PathRecord path = new PathRecord(
                id.localAddress().getAddress(),
                id.remoteAddress().getAddress(),
                id.pathMtu().code(),
                (id.localAddress().getPort() * 31 + id.remoteAddress().getPort()) & 0xFFFFF,
                id.options.typeOfService,
                AddressVector.DEFAULT_HOP_LIMIT,
                id.options.ackTimeoutOr(ACK_TIMEOUT),
                parameters.retryCount());
        RcIdProtocol protocol = new RcIdProtocol(id, path);
        protocol.request(parameters, timeoutNs);
        return protocol;
    }

    static RcIdProtocol forRequest(CmIdPrivate id, RcSession rcSession, Req request) {
        RcIdProtocol protocol = new RcIdProtocol(id, request.path());
        id.pathMtu = Mtu.ofCode(request.path().mtuCode());
        protocol.negotiate(request.qp());
        protocol.begin(rcSession);
        return protocol;
    }

    NegotiatedQpAttributes negotiated() {
        if (negotiated == null) {
            throw new IllegalStateException(id + " has not heard from its peer yet");
        }
        return negotiated;
    }

    @Override
    public void accept(ConnectParameters parameters) {
        Bytes data = Bytes.privateData(parameters.privateData(), Rep.PRIVATE_BYTES, "an accept");
        require(CmState.REQ_RCVD, "accept");
        NegotiatedQpAttributes agreed =
                negotiated().limitedTo(parameters.responderResources(), parameters.initiatorDepth());
        QpParameters qp = qpParameters(parameters, agreed.responderResources(), agreed.initiatorDepth());
        QueuePair own = id.queuePair;
        if (own != null) {
            try {
                Internals.QUEUE_PAIR
                        .of(own)
                        .onFirstPacket(() -> id.cma.madExecutor.execute(() -> id.cma.lock.run(this::dataArrived)));
                agreed.ready(own, id.options);
            } catch (RuntimeException e) {
                session().reject(Bytes.EMPTY);
                throw e;
            }
        }
        negotiated = agreed;
        startWaiting();
        session().sendRep(qp, data);
    }

    @Override
    public void reject(byte[] privateData) {
        Bytes data = Bytes.privateData(privateData, Rej.PRIVATE_BYTES, "a reject");
        if (!hasFailed()) {
            require(session().state() == CmState.REP_RCVD ? CmState.REP_RCVD : CmState.REQ_RCVD, "reject");
            session().reject(data);
        }
    }

    public void establish() {
        require(CmState.REP_RCVD, "establish");
        session().sendRtu();
    }

    public void dataArrived() {
        session().peerIsReady();
    }

    void disconnect() {
        CmState state = session().state();
        if (state == CmState.REQ_SENT || state == CmState.REQ_RCVD || state == CmState.REP_RCVD) {
            throw new IllegalStateException("cannot disconnect " + id + ", which is not connected yet: close it");
        }
        id.failQueuePair();
        if (state == CmState.ESTABLISHED) {
            startWaiting();
        }
        session().disconnect();
    }

    @Override
    public void replied(Rep reply) {
        if (id.isClosed()) {
            return; // Its teardown will reject.
        }
        NegotiatedQpAttributes agreed = negotiate(reply.qp());
        QueuePair own = id.queuePair;
        if (own != null) {
            try {
                agreed.ready(own, id.options);
            } catch (RdmaException | IllegalArgumentException | IllegalStateException e) {
                session().reject(Bytes.EMPTY);
                fail(
                        event(CmEvent.Type.CONNECT_ERROR),
                        CmError.of("cannot connect the queue pair to " + peerName(), e));
                return;
            }
            session().sendRtu();
        }
        id.events.post(event(own == null ? CmEvent.Type.CONNECT_RESPONSE : CmEvent.Type.ESTABLISHED)
                .withPrivateData(reply.privateData())
                .withPeerQp(reply.qp()));
    }

    @Override
    public void established() {
        id.events.post(event(CmEvent.Type.ESTABLISHED));
    }

    @Override
    public void rejected(Rej reject) {
        if (reject.reason() == RejectReason.INVALID_MTU && offerSmallerMtu(reject.acceptableMtuCode())) {
            return;
        }
        String message = peerName() + " rejected the connection: " + RejectReason.describe(reject.reason());
        fail(
                event(CmEvent.Type.REJECTED).withPrivateData(reject.privateData()),
                new CmError(reject.reason(), Reason.REJECTED, message));
    }

    @Override
    public void disconnected(boolean timedOut) {
        if (id.state == CmId.State.CONNECT) {
            id.state = CmId.State.DISCONNECT;
        }
        IdEvent event = event(CmEvent.Type.DISCONNECTED);
        id.events.post(timedOut ? event.withError(noAnswer(Reason.TIMED_OUT)) : event);
    }

    @Override
    public void timewaitEnded() {
        id.events.post(event(CmEvent.Type.TIMEWAIT_EXIT));
    }

    @Override
    void fail(IdEvent event, CmError failure) {
        id.failQueuePair();
        super.fail(event, failure);
    }

    private void request(ConnectParameters parameters, long timeoutNs) {
        Bytes data = requestData(parameters, Req.PRIVATE_BYTES);
        maxInitiatorDepth = Math.min(parameters.initiatorDepth(), maxReads());
        QpParameters qp =
                qpParameters(parameters, Math.min(parameters.responderResources(), maxReads()), maxInitiatorDepth);
        long deadlineNs = id.cma.scheduler.nanoTime() + timeoutNs;
        offer = () -> id.requireDevice()
                .ibCm
                .connect(peer(), serviceId(), qp, path, data, deadlineNs - id.cma.scheduler.nanoTime(), this);
        begin(offer.get());
    }

    /** A REP cannot lower the MTU, so the two ends agree by a new REQ. A REJ that names no MTU gets the next one down. */
    private boolean offerSmallerMtu(int acceptableCode) {
        int code = acceptableCode == 0 ? path.mtuCode() - 1 : acceptableCode;
        if (offer == null || negotiated != null || id.isClosed() || code == 0 || code >= path.mtuCode()) {
            return false;
        }
        path = path.withMtuCode(code);
        id.pathMtu = Mtu.ofCode(code);
        continueWith(offer.get());
        return true;
    }

    private QpParameters qpParameters(ConnectParameters parameters, int responderResources, int initiatorDepth) {
        QueuePair own = id.queuePair;
        boolean shared = own != null && own.sharedReceiveQueue() != null;
        return new QpParameters(
                qpNumber(parameters),
                receivePsn,
                responderResources,
                initiatorDepth,
                parameters.rnrRetryCount(),
                false,
                shared);
    }

    private NegotiatedQpAttributes negotiate(QpParameters theirs) {
        AddressHandle destination = AddressHandle.of(peer()).withTrafficClass(path.trafficClass());
        int toServe = theirs.initiatorDepth();
        int toIssue = theirs.responderResources();
        negotiated = new NegotiatedQpAttributes(destination, path, theirs, receivePsn, toServe, toIssue)
                .limitedTo(maxReads(), maxInitiatorDepth);
        return negotiated;
    }

    private int maxReads() {
        return id.requireDevice().verbsDevice.limits().maxReads();
    }
}
