package io.jrxe.internal.cm;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.cma.CmCounter;
import io.jrxe.internal.mad.Bytes;
import io.jrxe.internal.mad.CmMessage;
import io.jrxe.internal.mad.CmMessage.Ids;
import io.jrxe.internal.runtime.Scheduler.Timer;
import io.jrxe.internal.wire.AddressVector;
import org.jspecify.annotations.Nullable;

/** One exchange with a peer's CM: what an {@link RcSession} and a {@link SidrSession} have in common. */
public abstract sealed class Session permits RcSession, SidrSession {
    /** Long enough to meet the first two copies of a message whose answer was lost. */
    static final long TIMEWAIT_NS = SECONDS.toNanos(1);

    /** The states of the specification, without those for MRA, which change only a timer. */
    public enum CmState {
        REQ_SENT,
        REQ_RCVD,
        REP_SENT,
        REP_RCVD,
        ESTABLISHED,
        DREQ_SENT,
        DREQ_RCVD,
        TIMEWAIT,
        IDLE
    }

    final IbCm ibCm;

    public final AddressVector route;

    Ids ids;
    SessionListener listener;

    private CmState state = CmState.IDLE;
    private @Nullable RetriedMad retriedMad;
    private @Nullable Timer timer;
    private @Nullable Runnable releaseRoute;
    /** The REJ or SIDR_REP that ended the session, for a peer that did not get it. */
    private @Nullable CmMessage finalReply;

    Session(IbCm ibCm, AddressVector route, Ids ids, SessionListener listener) {
        this.ibCm = ibCm;
        this.route = route;
        this.ids = ids;
        this.listener = listener;
    }

    public final CmState state() {
        return state;
    }

    /** Passes a session on to who is to hear of it from now on. */
    public final void setListener(SessionListener next) {
        listener = next;
    }

    /** Refuses the request or reply that waits for an answer. */
    public abstract void reject(Bytes privateData);

    /** Sends the REJ or DREQ that ends the session for the peer. The listener hears no more. */
    public abstract void abandon();

    /** Handles a message that names this session and comes from its peer, and returns false if it had no use for it. */
    abstract boolean receive(CmMessage message);

    /** Handles a copy of the request that made this session. */
    void requestRepeated() {
        repeatFinalReply();
        if (state == CmState.REQ_RCVD) {
            keepRequest();
        }
    }

    void timewaitEnded() {}

    final void enter(CmState next) {
        if (retriedMad != null) {
            retriedMad.cancel();
            retriedMad = null;
        }
        stopTimer();
        CmState previous = state;
        state = next;
        if (next == CmState.TIMEWAIT) {
            timer = ibCm.host.schedule(TIMEWAIT_NS, this::expire);
        } else if (next == CmState.REQ_RCVD) {
            keepRequest();
        }
        ibCm.moved(this, previous);
        // A flow needs no timewait, since a message that comes too late draws a refusal or a reset.
        boolean needsRoute = next != CmState.IDLE && (next != CmState.TIMEWAIT || route.isStandard());
        Runnable release = releaseRoute;
        if (needsRoute && release == null) {
            releaseRoute = ibCm.host.hold(this);
        } else if (!needsRoute && release != null) {
            releaseRoute = null;
            release.run();
        }
    }

    /** Ends the session now, and sends nothing. */
    final void expire() {
        enter(CmState.IDLE);
        timewaitEnded();
    }

    final void require(CmState wanted) {
        if (state != wanted) {
            throw new IllegalStateException("the connection is in " + state + ", not " + wanted);
        }
    }

    final RetriedMad newRetriedMad(CmState waiting, CmMessage message, long timeoutNs, Runnable onExpiry) {
        enter(waiting);
        retriedMad = new RetriedMad(ibCm, route, message, timeoutNs, onExpiry);
        return retriedMad;
    }

    final RetriedMad retriedMad() {
        if (retriedMad == null) {
            throw new IllegalStateException("no answer is awaited in " + state);
        }
        return retriedMad;
    }

    final void send(CmMessage message) {
        ibCm.host.send(route, message);
    }

    final void finishWith(CmMessage message) {
        finalReply = message;
        send(message);
        enter(CmState.TIMEWAIT);
    }

    final void repeatFinalReply() {
        ibCm.host.count(CmCounter.DUPLICATE);
        if (finalReply != null) {
            send(finalReply);
        }
    }

    final void giveUp() {
        enter(CmState.IDLE);
        listener.unreachable();
    }

    /** A request that nobody answers is kept only while its peer keeps asking, which after an MRA it does rarely. */
    private void keepRequest() {
        stopTimer();
        timer = ibCm.host.schedule(2 * ibCm.limits.responseTimeoutNs(), this::giveUp);
    }

    private void stopTimer() {
        if (timer != null) {
            timer.cancel();
            timer = null;
        }
    }
}
