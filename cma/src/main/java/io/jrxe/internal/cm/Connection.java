package io.jrxe.internal.cm;

import static io.jrxe.internal.mad.Message.ABOUT_OTHER;
import static io.jrxe.internal.mad.Message.ABOUT_REP;
import static io.jrxe.internal.mad.Message.ABOUT_REQ;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.cma.CmCounter;
import io.jrxe.internal.mad.Bytes;
import io.jrxe.internal.mad.Message;
import io.jrxe.internal.mad.Message.Drep;
import io.jrxe.internal.mad.Message.Dreq;
import io.jrxe.internal.mad.Message.Ids;
import io.jrxe.internal.mad.Message.Mra;
import io.jrxe.internal.mad.Message.Offer;
import io.jrxe.internal.mad.Message.Path;
import io.jrxe.internal.mad.Message.Patience;
import io.jrxe.internal.mad.Message.Rej;
import io.jrxe.internal.mad.Message.Rep;
import io.jrxe.internal.mad.Message.Req;
import io.jrxe.internal.mad.Message.Rtu;
import io.jrxe.internal.mad.RejectReason;
import java.net.InetSocketAddress;

/** The state machine of one reliable connection, on either side. */
public final class Connection extends Session {
    /**
     * The peer may take 4 s to answer, as Linux asks. We promise 0.5 s, because that is how soon Linux then repeats a
     * REP that was lost, or whose RTU was. If we are slower than that, the copy draws an MRA.
     */
    private static final Patience PATIENCE = new Patience(20, 17, 15);
    /** 69 s: what our MRA asks for, and the most that a peer's can add. */
    private static final int SERVICE_TIMEOUT = 24;
    /** 134 ms, as Linux rxe. */
    private static final int ACK_DELAY = 15;
    /** How long a DREQ is repeated when nobody is left to hear the answer. */
    private static final long ABANDONED_DREQ_NS = SECONDS.toNanos(8);

    private int localQpNumber;
    private int remoteQpNumber;
    private boolean passive;
    private boolean extendedByMra;
    private boolean disconnectWanted;
    private boolean disconnectReported;

    Connection(Agent agent, InetSocketAddress peer, Ids ids, Observer observer) {
        super(agent, peer, ids, observer);
    }

    int remoteQpNumber() {
        return remoteQpNumber;
    }

    void request(long serviceId, Offer offer, Path path, Bytes privateData, long timeoutNs) {
        localQpNumber = offer.qpNumber();
        Req request = new Req(
                ids,
                serviceId,
                agent.guid,
                Req.TRANSPORT_RC,
                Message.DEFAULT_P_KEY,
                offer,
                path,
                false,
                PATIENCE,
                privateData);
        ask(State.REQ_SENT, request, timeoutNs, this::requestUnanswered).startInTurn();
    }

    void requestedBy(Req request) {
        passive = true;
        remoteQpNumber = request.offer().qpNumber();
    }

    /** Sends the REP. The queue pair must be ready to receive. */
    public void accept(Offer offer, Bytes privateData) {
        require(State.REQ_RCVD);
        localQpNumber = offer.qpNumber();
        Rep reply = new Rep(ids, agent.guid, offer, ACK_DELAY, privateData);
        ask(State.REP_SENT, reply, agent.limits.responseTimeoutNs(), this::giveUp)
                .start();
    }

    /** Sends the RTU. The queue pair must be ready to receive. */
    public void confirm() {
        require(State.REP_RCVD);
        send(new Rtu(ids));
        enter(State.ESTABLISHED);
    }

    /** Takes anything that only an established peer sends, data included, in place of an RTU that is lost or late. */
    public void peerIsReady() {
        if (state() == State.REP_SENT) {
            enter(State.ESTABLISHED);
            observer.established();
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
            case REP_SENT -> ABOUT_OTHER;
            default -> throw new IllegalStateException("there is nothing to reject in " + state());
        };
        finishWith(new Rej(ids, about, RejectReason.CONSUMER, Bytes.EMPTY, privateData));
    }

    /** Sends a DREQ, or the DREP that is due. After an accept, the DREQ follows the RTU. */
    public void disconnect() {
        switch (state()) {
            case ESTABLISHED -> {
                Dreq request = new Dreq(agent.newTransaction(ids.local(), ids.remote()), remoteQpNumber);
                ask(State.DREQ_SENT, request, agent.limits.responseTimeoutNs(), () -> finishDisconnect(true))
                        .startInTurn();
            }
            case DREQ_RCVD -> {
                send(new Drep(ids));
                enter(State.TIMEWAIT);
            }
            case REP_SENT -> disconnectWanted = true;
            default -> {}
        }
    }

    @Override
    public void abandon() {
        observer = Observer.NOBODY;
        switch (state()) {
            case REQ_SENT -> withdraw();
            case REQ_RCVD, REP_RCVD, REP_SENT -> reject(Bytes.EMPTY);
            default -> disconnect();
        }
        if (state() == State.DREQ_SENT) {
            question().allowAtMost(ABANDONED_DREQ_NS);
            agent.linger(this);
        }
    }

    @Override
    void requestRepeated() {
        super.requestRepeated();
        if (state() == State.REQ_RCVD) {
            send(new Mra(ids, ABOUT_REQ, SERVICE_TIMEOUT));
        }
    }

    @Override
    boolean receive(Message message) {
        if (state() != State.REQ_SENT && message.ids().local() != ids.remote()) {
            return false;
        }
        if (message instanceof Rep reply) {
            return !passive && onReply(reply);
        } else if (message instanceof Rtu) {
            return passive && onReadyToUse();
        } else if (message instanceof Mra mra) {
            return onReceipt(mra);
        } else if (message instanceof Rej reject) {
            return onReject(reject);
        } else if (message instanceof Dreq request) {
            return request.remoteQpNumber() == localQpNumber && onDisconnectRequest(request);
        } else if (message instanceof Drep && state() == State.DREQ_SENT) {
            finishDisconnect(false);
            return true;
        }
        return false;
    }

    @Override
    void timewaitEnded() {
        if (disconnectReported) {
            observer.timewaitEnded();
        }
    }

    private boolean onReply(Rep reply) {
        if (state() == State.REQ_SENT) {
            return reply.ids().local() != 0 && onFirstReply(reply);
        }
        repeatLastWord();
        switch (state()) {
            case REP_RCVD -> send(new Mra(ids, ABOUT_REP, SERVICE_TIMEOUT));
            case ESTABLISHED, DREQ_SENT -> send(new Rtu(ids));
            default -> {}
        }
        return true;
    }

    private boolean onFirstReply(Rep reply) {
        ids = new Ids(ids.transaction(), ids.local(), reply.ids().local());
        remoteQpNumber = reply.offer().qpNumber();
        if (agent.endStaleConnection(peer, remoteQpNumber)) {
            Rej reject = new Rej(ids, ABOUT_REP, RejectReason.STALE_CONNECTION, Bytes.EMPTY, Bytes.EMPTY);
            finishWith(reject);
            observer.rejected(reject);
        } else {
            enter(State.REP_RCVD);
            observer.replied(reply);
        }
        return true;
    }

    private boolean onReadyToUse() {
        if (state() == State.REP_SENT) {
            peerIsReady();
        } else {
            repeatLastWord();
        }
        return true;
    }

    /** A REQ keeps the caller's deadline whatever the peer asks for. A REP gets more time, once. */
    private boolean onReceipt(Mra mra) {
        if (state() == State.REP_SENT && mra.about() == ABOUT_REP) {
            if (!extendedByMra) {
                extendedByMra = true;
                question().allowAtLeast(TimeCode.toNanos(Math.min(mra.serviceTimeout(), SERVICE_TIMEOUT)));
            }
            return true;
        }
        return state() == State.REQ_SENT && mra.about() == ABOUT_REQ;
    }

    private boolean onReject(Rej reject) {
        switch (state()) {
            case REQ_SENT, REQ_RCVD, REP_SENT, REP_RCVD -> {
                enter(passive ? State.TIMEWAIT : State.IDLE);
                observer.rejected(reject);
            }
            // The peer closed before our RTU reached it.
            case ESTABLISHED, DREQ_SENT -> finishDisconnect(false);
            default -> {
                return false;
            }
        }
        return true;
    }

    private boolean onDisconnectRequest(Dreq request) {
        peerIsReady();
        switch (state()) {
            case ESTABLISHED -> {
                ids = request.ids().swapped();
                enter(State.DREQ_RCVD);
                reportDisconnect(false);
            }
            case DREQ_SENT -> {
                send(new Drep(request.ids().swapped()));
                finishDisconnect(false);
            }
            case TIMEWAIT -> send(new Drep(request.ids().swapped()));
            case DREQ_RCVD -> agent.world.count(CmCounter.DUPLICATE);
            default -> {
                return false;
            }
        }
        return true;
    }

    private void finishDisconnect(boolean timedOut) {
        enter(State.TIMEWAIT);
        reportDisconnect(timedOut);
    }

    private void reportDisconnect(boolean timedOut) {
        disconnectReported = true;
        observer.disconnected(timedOut);
    }

    private void withdraw() {
        if (question().wasSent()) {
            send(new Rej(ids, ABOUT_OTHER, RejectReason.TIMEOUT, Bytes.ofLong(agent.guid), Bytes.EMPTY));
        }
        enter(State.IDLE);
    }

    private void requestUnanswered() {
        withdraw();
        observer.unreachable();
    }
}
