package io.jrxe.internal.cma;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.internal.Internals;
import io.jrxe.internal.cm.IbCm;
import io.jrxe.internal.cm.RcSession;
import io.jrxe.internal.cm.Session.CmState;
import io.jrxe.internal.mad.Bytes;
import io.jrxe.internal.mad.Capabilities;
import io.jrxe.internal.mad.CmMessage;
import io.jrxe.internal.mad.CmMessage.PathRecord;
import io.jrxe.internal.mad.CmMessage.QpParameters;
import io.jrxe.internal.mad.CmMessage.Rej;
import io.jrxe.internal.mad.CmMessage.Rep;
import io.jrxe.internal.mad.CmMessage.Req;
import io.jrxe.internal.mad.RejectReason;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.Extension;
import io.jrxe.verbs.AddressHandle;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import org.jspecify.annotations.Nullable;

/** Connect, accept and disconnect in the TCP port space. It moves the id's queue pair along with the session. */
public final class RcIdProtocol extends IdProtocol<RcSession> {

    private final int receivePsn;
    private PathRecord path;
    private int maxInitiatorDepth;
    private boolean peerReadsCapabilities;
    private @Nullable NegotiatedQpAttributes negotiated;

    /** On the active side, until the server has answered. */
    private @Nullable Dialer dialer;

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
                id.options.ackTimeoutOr(IdOptions.ACK_TIMEOUT),
                parameters.retryCount());
        RcIdProtocol protocol = new RcIdProtocol(id, path);
        protocol.request(parameters, timeoutNs);
        return protocol;
    }

    static RcIdProtocol forRequest(CmIdPrivate id, RcSession rcSession, Req request) {
        RcIdProtocol protocol = new RcIdProtocol(id, request.path());
        id.pathMtu = Mtu.ofCode(request.path().mtuCode());
        protocol.begin(rcSession);
        protocol.negotiate(request.qp(), request);
        protocol.peerReadsCapabilities = Capabilities.areReadBy(request);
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
        session().sendRep(qp, data, peerReadsCapabilities ? capabilities(agreed.selective()) : 0);
    }

    @Override
    public void reject(byte[] privateData) {
        Bytes data = Bytes.privateData(privateData, Rej.PRIVATE_BYTES, "a reject");
        if (!hasFailed()) {
            require(state() == CmState.REP_RCVD ? CmState.REP_RCVD : CmState.REQ_RCVD, "reject");
            session().reject(data);
        }
    }

    public void establish() {
        require(CmState.REP_RCVD, "establish");
        session().sendRtu();
    }

    public void dataArrived() {
        if (state() == CmState.REP_SENT) {
            session().peerIsReady();
        }
    }

    void disconnect() {
        CmState state = state();
        if (state == CmState.REQ_SENT || state == CmState.REQ_RCVD || state == CmState.REP_RCVD) {
            throw new IllegalStateException("cannot disconnect " + id + ", which is not connected yet: close it");
        }
        id.failQueuePair();
        if (state == CmState.ESTABLISHED) {
            startWaiting();
        }
        if (state != CmState.IDLE) {
            session().disconnect();
        }
    }

    /** Disconnects, and tells a jrxe that this is no failure. */
    public void shutdown() {
        if (state() == CmState.ESTABLISHED || state() == CmState.REP_SENT) {
            session().markShutdown();
        }
        disconnect();
    }

    @Override
    void abandon() {
        if (dialer != null) {
            dialer.end();
        }
        if (id.rejectsAtClose && state() == CmState.ESTABLISHED) {
            session().reject(Bytes.EMPTY);
        }
        super.abandon();
    }

    /** The dialer has its answer, on a session whose REQ offered this path. */
    void onAnswered(RcSession answered, PathRecord offered, Rep reply) {
        dialer = null;
        path = offered;
        id.pathMtu = Mtu.ofCode(offered.mtuCode());
        id.options.peerUdpPort = answered.route.destination().port();
        answered.setListener(this);
        continueWith(answered);
        replied(reply);
    }

    /** The server's host says that no process has the port. */
    void refused(String hint) {
        String message = peerName() + " refused the connection: nothing listens on that port" + hint;
        fail(event(CmEvent.Type.REJECTED), new CmError(RejectReason.INVALID_SERVICE_ID, Reason.REJECTED, message));
    }

    void cannotAsk(RdmaException cause) {
        fail(event(CmEvent.Type.UNREACHABLE), CmError.of("cannot reach " + peerName(), cause));
    }

    @Override
    public void replied(Rep reply) {
        if (id.isClosed()) {
            return; // Its teardown will reject.
        }
        NegotiatedQpAttributes agreed = negotiate(reply.qp(), reply);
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
                .withPeerQp(reply.qp(), 0));
    }

    @Override
    public void established() {
        id.events.post(event(CmEvent.Type.ESTABLISHED));
    }

    @Override
    public void rejected(Rej reject) {

        String message = peerName() + " rejected the connection: " + RejectReason.describe(reject.reason());
        fail(
                event(CmEvent.Type.REJECTED).withPrivateData(reject.privateData()),
                new CmError(reject.reason(), Reason.REJECTED, message));
    }

    @Override
    public void disconnected(boolean timedOut) {
        id.peerShutDown = session().hasPeerShutDown();
        postDisconnected(timedOut ? noAnswer(Reason.TIMED_OUT, "") : null);
    }

    @Override
    public void lost(String cause, boolean established) {
        CmError failure = CmError.reset("the connection with " + peerName() + " was lost: " + cause);
        if (established) {
            postDisconnected(failure);
        } else {
            fail(event(CmEvent.Type.UNREACHABLE), failure);
        }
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
        int capabilities = capabilities(allowsSelective());
        startWaiting();
        dialer = new Dialer(this, new IbCm.Offer(serviceId(), qp, path, data, capabilities, 0), timeoutNs);
        dialer.start(id.resolver.firstProbe);
        id.resolver.endProbe();
    }

    private void postDisconnected(@Nullable CmError failure) {
        if (id.state == CmId.State.CONNECT) {
            id.state = CmId.State.DISCONNECT;
        }
        IdEvent event = event(CmEvent.Type.DISCONNECTED);
        id.events.post(failure == null ? event : event.withError(failure));
    }

    private int capabilities(boolean selective) {
        return (selective ? Capabilities.SELECTIVE_RECOVERY : 0) | Capabilities.ofMessageLimit(id.messageLimit);
    }

    private boolean allowsSelective() {
        return Extension.isAllowedBy(id.requireDevice().verbsDevice.options());
    }

    private QpParameters qpParameters(ConnectParameters parameters, int responderResources, int initiatorDepth) {
        QueuePair own = id.queuePair;
        boolean shared = own == null ? id.options.sharesReceives : own.sharedReceiveQueue() != null;
        return new QpParameters(
                qpNumber(parameters),
                receivePsn,
                responderResources,
                initiatorDepth,
                parameters.rnrRetryCount(),
                false,
                shared);
    }

    private NegotiatedQpAttributes negotiate(QpParameters theirs, CmMessage message) {
        AddressHandle destination = GsiQp.handleOf(session().route).withTrafficClass(path.trafficClass());
        boolean selective = allowsSelective() && Capabilities.has(message, Capabilities.SELECTIVE_RECOVERY);
        id.peerMessageLimit = Capabilities.messageLimit(message);
        int toServe = theirs.initiatorDepth();
        int toIssue = theirs.responderResources();
        negotiated = new NegotiatedQpAttributes(destination, path, theirs, receivePsn, toServe, toIssue, selective)
                .limitedTo(maxReads(), maxInitiatorDepth);
        return negotiated;
    }

    private int maxReads() {
        return id.requireDevice().verbsDevice.limits().maxReads();
    }
}
