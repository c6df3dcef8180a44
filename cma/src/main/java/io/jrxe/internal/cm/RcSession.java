package io.jrxe.internal.cm;

import static io.jrxe.internal.mad.CmMessage.ABOUT_OTHER;
import static io.jrxe.internal.mad.CmMessage.ABOUT_REP;
import static io.jrxe.internal.mad.CmMessage.ABOUT_REQ;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.cma.CmCounter;
import io.jrxe.internal.mad.Bytes;
import io.jrxe.internal.mad.Capabilities;
import io.jrxe.internal.mad.CmMessage;
import io.jrxe.internal.mad.CmMessage.CmTimeouts;
import io.jrxe.internal.mad.CmMessage.Drep;
import io.jrxe.internal.mad.CmMessage.Dreq;
import io.jrxe.internal.mad.CmMessage.Ids;
import io.jrxe.internal.mad.CmMessage.Mra;
import io.jrxe.internal.mad.CmMessage.QpParameters;
import io.jrxe.internal.mad.CmMessage.Rej;
import io.jrxe.internal.mad.CmMessage.Rep;
import io.jrxe.internal.mad.CmMessage.Req;
import io.jrxe.internal.mad.CmMessage.Rtu;
import io.jrxe.internal.mad.RejectReason;
import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.wire.AddressVector;

/** The state machine of one reliable connection, on either side. */
public final class RcSession extends Session {
    /**
     * What a REQ advertises; our own retries follow {@link RetriedMad}. The peer may take 4 s to answer, as Linux asks.
     * We claim 0.5 s, which is how soon Linux then retries a REP. If we are slower, that retry gets an MRA.
     */
    private static final CmTimeouts TIMEOUTS = new CmTimeouts(20, 17, 15);
    /** 69 s: what our MRA asks for, and the most that a peer's can add. */
    private static final int SERVICE_TIMEOUT = 24;
    /** 134 ms, as Linux rxe. */
    private static final int ACK_DELAY = 15;
    /** How long a DREQ is retried after its id has closed. */
    private static final long ABANDONED_DREQ_NS = SECONDS.toNanos(8);

    private int localQpNumber;
    private int remoteQpNumber;
    private boolean passive;
    private boolean extendedByMra;
    private boolean disconnectWanted;
    private boolean disconnectReported;
    private int dreqCapabilities;
    private boolean peerShutDown;

    RcSession(IbCm ibCm, AddressVector route, Ids ids, SessionListener listener) {
        super(ibCm, route, ids, listener);
    }

    public int localQpNumber() {
        return localQpNumber;
    }

    int remoteQpNumber() {
        return remoteQpNumber;
    }

    void sendReq(IbCm.Offer offer, long timeoutNs) {
        localQpNumber = offer.qp().qpNumber();
        Req request = new Req(
                ids,
                offer.serviceId(),
                ibCm.guid,
                Req.TRANSPORT_RC,
                CmMessage.DEFAULT_P_KEY,
                offer.qp(),
                offer.path(),
                false,
                TIMEOUTS,
                offer.cookie(),
                offer.privateData());
        newRetriedMad(CmState.REQ_SENT, request, timeoutNs, this::requestUnanswered)
                .transmitWhenAdmitted();
    }

    void requestedBy(Req request) {
        passive = true;
        remoteQpNumber = request.qp().qpNumber();
    }

    /** Sends the REP. The queue pair must be ready to receive. */
    public void sendRep(QpParameters qp, Bytes privateData, int capabilities) {
        require(CmState.REQ_RCVD);
        localQpNumber = qp.qpNumber();
        Ids told = capabilities == 0 ? ids : new Ids(Capabilities.inReply(capabilities), ids.local(), ids.remote());
        Rep reply = new Rep(told, ibCm.guid, qp, ACK_DELAY, privateData);
        RetriedMad mad = newRetriedMad(CmState.REP_SENT, reply, ibCm.limits.responseTimeoutNs(), this::giveUp);
        if (isUnproven()) {
            mad.transmitOnce();
        } else {
            mad.transmit();
        }
    }

    /** Sends the RTU. The queue pair must be ready to receive. */
    public void sendRtu() {
        require(CmState.REP_RCVD);
        send(new Rtu(ids));
        enter(CmState.ESTABLISHED);
    }

    /** Treats data, or a DREQ, as the RTU that is lost or late. */
    public void peerIsReady() {
        if (state() == CmState.REP_SENT) {
            enter(CmState.ESTABLISHED);
            listener.established();
            if (disconnectWanted) {
                disconnect();
            }
        }
    }

    @Override
    public void reject(Bytes privateData) {
        int about = switch (state()) {
            case REQ_RCVD -> ABOUT_REQ;
            case REP_RCVD -> ABOUT_REP;
            case REP_SENT, ESTABLISHED -> ABOUT_OTHER;
            default -> throw new IllegalStateException("there is nothing to reject in " + state());
        };
        finishWith(new Rej(ids, about, RejectReason.CONSUMER, Bytes.EMPTY, privateData));
    }

    /** Its DREQ will say so. */
    public void markShutdown() {
        dreqCapabilities = Capabilities.SHUT_DOWN;
    }

    public boolean hasPeerShutDown() {
        return peerShutDown;
    }

    /** Sends a DREQ, or the DREP that is due. After an accept, the DREQ follows the RTU. */
    public void disconnect() {
        switch (state()) {
            case ESTABLISHED -> {
                Dreq request =
                        new Dreq(ibCm.newTransaction(ids.local(), ids.remote(), dreqCapabilities), remoteQpNumber);
                newRetriedMad(CmState.DREQ_SENT, request, ibCm.limits.responseTimeoutNs(), () -> finishDisconnect(true))
                        .transmitWhenAdmitted();
            }
            case DREQ_RCVD -> {
                send(new Drep(ids));
                enter(CmState.TIMEWAIT);
            }
            case REP_SENT -> disconnectWanted = true;
            default -> {}
        }
    }

    /** The peer's process has gone, so nothing more is sent. */
    public void peerLost(String cause) {
        switch (state()) {
            case DREQ_SENT -> finishDisconnect(false);
            case DREQ_RCVD -> enter(CmState.TIMEWAIT);
            case ESTABLISHED -> {
                enter(CmState.TIMEWAIT);
                disconnectReported = true;
                listener.lost(cause, true);
            }
            case TIMEWAIT, IDLE -> {}
            default -> {
                enter(CmState.IDLE);
                listener.lost(cause, false);
            }
        }
    }

    @Override
    public void abandon() {
        listener = SessionListener.NOBODY;
        switch (state()) {
            case REQ_SENT -> withdraw();
            case REQ_RCVD, REP_RCVD, REP_SENT -> reject(Bytes.EMPTY);
            default -> disconnect();
        }
        if (state() == CmState.DREQ_SENT) {
            retriedMad().allowAtMost(ABANDONED_DREQ_NS);
            ibCm.linger(this);
        }
    }

    @Override
    void requestRepeated() {
        super.requestRepeated();
        if (state() == CmState.REQ_RCVD) {
            send(new Mra(ids, ABOUT_REQ, SERVICE_TIMEOUT));
        } else if (state() == CmState.REP_SENT && isUnproven()) {
            retriedMad().transmitOnce();
        }
    }

    @Override
    boolean receive(CmMessage message) {
        if (state() != CmState.REQ_SENT && message.ids().local() != ids.remote()) {
            return false;
        }
        if (message instanceof Rep reply) {
            return !passive && onRep(reply);
        } else if (message instanceof Rtu) {
            return passive && onRtu();
        } else if (message instanceof Mra mra) {
            return onMra(mra);
        } else if (message instanceof Rej reject) {
            return onRej(reject);
        } else if (message instanceof Dreq request) {
            return request.remoteQpNumber() == localQpNumber && onDreq(request);
        } else if (message instanceof Drep && state() == CmState.DREQ_SENT) {
            finishDisconnect(false);
            return true;
        }
        return false;
    }

    @Override
    void timewaitEnded() {
        if (disconnectReported) {
            listener.timewaitEnded();
        }
    }

    /** A standard request on a listener's own port has no cookie. */
    private boolean isUnproven() {
        return route.flow() != null && route.isStandard();
    }

    private boolean onRep(Rep reply) {
        if (state() == CmState.REQ_SENT) {
            return reply.ids().local() != 0 && onFirstRep(reply);
        }
        repeatFinalReply();
        switch (state()) {
            case REP_RCVD -> send(new Mra(ids, ABOUT_REP, SERVICE_TIMEOUT));
            case ESTABLISHED, DREQ_SENT -> send(new Rtu(ids));
            default -> {}
        }
        return true;
    }

    private boolean onFirstRep(Rep reply) {
        ids = new Ids(ids.transaction(), ids.local(), reply.ids().local());
        remoteQpNumber = reply.qp().qpNumber();
        if (ibCm.endStaleConnection(route, remoteQpNumber)) {
            Rej reject = new Rej(ids, ABOUT_REP, RejectReason.STALE_CONNECTION, Bytes.EMPTY, Bytes.EMPTY);
            finishWith(reject);
            listener.rejected(reject);
        } else {
            enter(CmState.REP_RCVD);
            listener.replied(reply);
        }
        return true;
    }

    private boolean onRtu() {
        if (state() == CmState.REP_SENT) {
            peerIsReady();
        } else {
            repeatFinalReply();
        }
        return true;
    }

    /** A REQ keeps the caller's deadline whatever the peer asks for. A REP gets more time, once. */
    private boolean onMra(Mra mra) {
        if (state() == CmState.REP_SENT && mra.about() == ABOUT_REP) {
            if (!extendedByMra) {
                extendedByMra = true;
                retriedMad().allowAtLeast(Nanos.ofTimeCode(Math.min(mra.serviceTimeout(), SERVICE_TIMEOUT)));
            }
            return true;
        }
        boolean ofRequest = state() == CmState.REQ_SENT && mra.about() == ABOUT_REQ;
        if (ofRequest) {
            listener.admitted();
        }
        return ofRequest;
    }

    private boolean onRej(Rej reject) {
        switch (state()) {
            case REQ_SENT, REQ_RCVD, REP_SENT, REP_RCVD -> {
                enter(passive ? CmState.TIMEWAIT : CmState.IDLE);
                listener.rejected(reject);
            }
            // The peer closed before our RTU reached it.
            case ESTABLISHED, DREQ_SENT -> finishDisconnect(false);
            default -> {
                return false;
            }
        }
        return true;
    }

    private boolean onDreq(Dreq request) {
        peerIsReady();
        switch (state()) {
            case ESTABLISHED -> {
                ids = request.ids().swapped();
                peerShutDown = Capabilities.has(request, Capabilities.SHUT_DOWN);
                enter(CmState.DREQ_RCVD);
                reportDisconnect(false);
            }
            case DREQ_SENT -> {
                send(new Drep(request.ids().swapped()));
                finishDisconnect(false);
            }
            case TIMEWAIT -> send(new Drep(request.ids().swapped()));
            case DREQ_RCVD -> ibCm.host.count(CmCounter.DUPLICATE);
            default -> {
                return false;
            }
        }
        return true;
    }

    private void finishDisconnect(boolean timedOut) {
        enter(CmState.TIMEWAIT);
        reportDisconnect(timedOut);
    }

    private void reportDisconnect(boolean timedOut) {
        disconnectReported = true;
        listener.disconnected(timedOut);
    }

    private void withdraw() {
        if (retriedMad().wasSent()) {
            send(new Rej(ids, ABOUT_OTHER, RejectReason.TIMEOUT, Bytes.ofLong(ibCm.guid), Bytes.EMPTY));
        }
        enter(CmState.IDLE);
    }

    private void requestUnanswered() {
        withdraw();
        listener.unreachable();
    }
}
