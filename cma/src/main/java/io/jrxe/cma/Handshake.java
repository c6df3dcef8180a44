package io.jrxe.cma;

import io.jrxe.internal.Bridge;
import io.jrxe.internal.cm.Connection;
import io.jrxe.internal.cm.Session.State;
import io.jrxe.internal.mad.Bytes;
import io.jrxe.internal.mad.Message.Offer;
import io.jrxe.internal.mad.Message.Path;
import io.jrxe.internal.mad.Message.Rej;
import io.jrxe.internal.mad.Message.Rep;
import io.jrxe.internal.mad.Message.Req;
import io.jrxe.internal.mad.RejectReason;
import io.jrxe.verbs.AddressHandle;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import org.jspecify.annotations.Nullable;

/** Connect, accept and disconnect in the TCP port space. It moves the id's queue pair along with the session. */
final class Handshake extends Conversation<Connection> {
    /** 537 ms, as Linux asks for over rxe. */
    private static final int ACK_TIMEOUT = 17;

    private static final int HOP_LIMIT = 64;

    private final Path path;
    private final int receivePsn;
    private int maxIssued;
    private @Nullable Terms terms;

    private Handshake(Id id, Path path) {
        super(id);
        this.path = path;
        this.receivePsn = id.hub.random.nextInt(1 << 24);
        this.maxIssued = maxReads();
    }

    static Handshake ask(Id id, ConnectParameters parameters, long timeoutNs) {
        Path path = new Path(
                id.localAddress().getAddress(),
                id.remoteAddress().getAddress(),
                id.pathMtu().code(),
                (id.localAddress().getPort() * 31 + id.remoteAddress().getPort()) & 0xFFFFF,
                id.options.typeOfService,
                HOP_LIMIT,
                id.options.ackTimeoutOr(ACK_TIMEOUT),
                parameters.retryCount());
        Handshake handshake = new Handshake(id, path);
        handshake.request(parameters, timeoutNs);
        return handshake;
    }

    static Handshake answer(Id id, Connection connection, Req request) {
        Handshake handshake = new Handshake(id, request.path());
        id.pathMtu = Mtu.ofCode(request.path().mtuCode());
        handshake.agreeWith(request.offer());
        handshake.begin(connection);
        return handshake;
    }

    Terms terms() {
        if (terms == null) {
            throw new IllegalStateException(id + " has not heard from its peer yet");
        }
        return terms;
    }

    @Override
    void accept(ConnectParameters parameters) {
        Bytes data = Arguments.privateData(parameters.privateData(), Rep.PRIVATE_BYTES, "an accept");
        require(State.REQ_RCVD, "accept");
        Terms agreed = terms().limitedTo(parameters.responderResources(), parameters.initiatorDepth());
        Offer offer = offer(parameters, agreed.served(), agreed.issued());
        QueuePair own = id.queuePair;
        if (own != null) {
            try {
                Bridge.get().onFirstPacket(own, () -> id.hub.messages.execute(() -> id.hub.run(this::dataArrived)));
                agreed.ready(own, id.options);
            } catch (RuntimeException e) {
                session().reject(Bytes.EMPTY);
                throw e;
            }
        }
        terms = agreed;
        startWaiting();
        session().accept(offer, data);
    }

    @Override
    void reject(byte[] privateData) {
        Bytes data = Arguments.privateData(privateData, Rej.PRIVATE_BYTES, "a reject");
        if (!hasFailed()) {
            require(session().state() == State.REP_RCVD ? State.REP_RCVD : State.REQ_RCVD, "reject");
            session().reject(data);
        }
    }

    void establish() {
        require(State.REP_RCVD, "establish");
        session().confirm();
    }

    void dataArrived() {
        session().peerIsReady();
    }

    void disconnect() {
        State state = session().state();
        if (state == State.REQ_SENT || state == State.REQ_RCVD || state == State.REP_RCVD) {
            throw new IllegalStateException("cannot disconnect " + id + ", which is not connected yet: close it");
        }
        id.failQueuePair();
        if (state == State.ESTABLISHED) {
            startWaiting();
        }
        session().disconnect();
    }

    @Override
    public void replied(Rep reply) {
        if (id.isClosed()) {
            return; // Its teardown will reject.
        }
        Terms agreed = agreeWith(reply.offer());
        QueuePair own = id.queuePair;
        if (own != null) {
            try {
                agreed.ready(own, id.options);
            } catch (RdmaException | IllegalArgumentException | IllegalStateException e) {
                session().reject(Bytes.EMPTY);
                fail(
                        event(CmEvent.Type.CONNECT_ERROR),
                        Failure.of("cannot connect the queue pair to " + peerName(), e));
                return;
            }
            session().confirm();
        }
        id.mailbox.post(event(own == null ? CmEvent.Type.CONNECT_RESPONSE : CmEvent.Type.ESTABLISHED)
                .carrying(reply.privateData())
                .offering(reply.offer()));
    }

    @Override
    public void established() {
        id.mailbox.post(event(CmEvent.Type.ESTABLISHED));
    }

    @Override
    public void rejected(Rej reject) {
        String message = peerName() + " rejected the connection: " + RejectReason.describe(reject.reason());
        fail(
                event(CmEvent.Type.REJECTED).carrying(reject.privateData()),
                new Failure(reject.reason(), Reason.REJECTED, message));
    }

    @Override
    public void disconnected(boolean timedOut) {
        if (id.state == CmId.State.CONNECT) {
            id.state = CmId.State.DISCONNECT;
        }
        CmEvent event = event(CmEvent.Type.DISCONNECTED);
        id.mailbox.post(timedOut ? event.failing(silence(Reason.TIMED_OUT)) : event);
    }

    @Override
    public void timewaitEnded() {
        id.mailbox.post(event(CmEvent.Type.TIMEWAIT_EXIT));
    }

    @Override
    void fail(CmEvent event, Failure failure) {
        id.failQueuePair();
        super.fail(event, failure);
    }

    private void request(ConnectParameters parameters, long timeoutNs) {
        Bytes data = requestData(parameters, Req.PRIVATE_BYTES);
        maxIssued = Math.min(parameters.initiatorDepth(), maxReads());
        Offer offer = offer(parameters, Math.min(parameters.responderResources(), maxReads()), maxIssued);
        begin(id.requireStation().agent.connect(peer(), serviceId(), offer, path, data, timeoutNs, this));
    }

    private Offer offer(ConnectParameters parameters, int served, int issued) {
        QueuePair own = id.queuePair;
        boolean shared = own != null && own.sharedReceiveQueue() != null;
        return new Offer(qpNumber(parameters), receivePsn, served, issued, parameters.rnrRetryCount(), false, shared);
    }

    private Terms agreeWith(Offer theirs) {
        AddressHandle destination = AddressHandle.of(peer()).withTrafficClass(path.trafficClass());
        terms = new Terms(destination, path, theirs, receivePsn, theirs.initiatorDepth(), theirs.responderResources())
                .limitedTo(maxReads(), maxIssued);
        return terms;
    }

    private int maxReads() {
        return id.requireStation().device.limits().maxReads();
    }
}
