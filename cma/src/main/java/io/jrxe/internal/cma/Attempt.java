package io.jrxe.internal.cma;

import io.jrxe.internal.cm.IbCm;
import io.jrxe.internal.cm.RcSession;
import io.jrxe.internal.cm.SessionListener;
import io.jrxe.internal.mad.Capabilities;
import io.jrxe.internal.mad.CmMessage.PathRecord;
import io.jrxe.internal.mad.CmMessage.Rej;
import io.jrxe.internal.mad.CmMessage.Rep;
import io.jrxe.internal.mad.RejectReason;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.Flow;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.RdmaException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A client's request along one route. It asks again for a smaller MTU by itself. Guarded by the state lock. */
final class Attempt implements SessionListener, CmaFlows.Prober {
    private final Dialer dialer;
    private final CmaDevice device;
    private final AddressVector route;
    private final Cleanup holds = new Cleanup();
    private IbCm.Offer offer;
    private @Nullable RcSession session;
    private boolean timedOut;

    /** Why Linux could not answer it, or nothing. */
    String obstacle = "";

    private Attempt(Dialer dialer, IbCm.Offer offer, Function<Attempt, AddressVector> findRoute) {
        this.dialer = dialer;
        this.offer = offer;
        device = dialer.device;
        route = findRoute.apply(this);
    }

    /** On a flow that a listener has answered. The dialer holds that. */
    static Attempt onFlow(Dialer dialer, IbCm.Offer offer, Flow flow) {
        return new Attempt(dialer, offer, attempt -> AddressVector.on(flow));
    }

    /** @param mayBeLinux if not, the device takes no well-known port for it */
    static Attempt standard(Dialer dialer, IbCm.Offer offer, UdpAddress peer, boolean mayBeLinux) {
        return new Attempt(dialer, offer, attempt -> attempt.standardRoute(peer, mayBeLinux));
    }

    boolean isUnderWay() {
        return session != null;
    }

    /** Whether it has had neither a refusal nor a final answer. */
    boolean isUnanswered() {
        return isUnderWay() || timedOut;
    }

    AddressVector route() {
        return route;
    }

    PathRecord path() {
        return offer.path();
    }

    void send() {
        session = device.ibCm.connect(route, offer, dialer.leftNs(), this);
    }

    /** Asks again, as one that has found the listener's own port closed to it. */
    void insist() {
        offer = offer.with(offer.path().mtuCode(), offer.capabilities() & ~Capabilities.PREFERS_FLOW, 0);
        send();
    }

    /** Withdraws the request, if it still stands. Harmless a second time. */
    void end() {
        RcSession ended = takeSession();
        if (ended != null) {
            ended.abandon();
        }
        holds.close();
    }

    @Nullable
    RcSession takeSession() {
        RcSession taken = session;
        session = null;
        return taken;
    }

    @Override
    public void admitted() {
        dialer.commitTo(this);
    }

    @Override
    public void replied(Rep reply) {
        dialer.onReplied(this, reply);
    }

    /** A REP cannot lower the MTU, so the two ends agree by a new REQ. A REJ that names no MTU gets the next one down. */
    @Override
    public void rejected(Rej reject) {
        session = null;
        int offered = offer.path().mtuCode();
        int code = reject.acceptableMtuCode() == 0 ? offered - 1 : reject.acceptableMtuCode();
        if (reject.reason() == RejectReason.INVALID_MTU && code > 0 && code < offered) {
            offer = offer.with(code, offer.capabilities(), offer.cookie());
            send();
        } else {
            dialer.onRejected(this, reject);
        }
    }

    @Override
    public void unreachable() {
        session = null;
        timedOut = true;
        dialer.giveUp();
    }

    @Override
    public void lost(String cause, boolean established) {
        session = null;
        dialer.startAgain();
    }

    @Override
    public void onRefused(boolean reused) {
        if (isUnderWay()) {
            dialer.onRefused(this);
        }
    }

    private AddressVector standardRoute(UdpAddress peer, boolean mayBeLinux) {
        if (dialer.lane == device.flows.device.first && (device.keepsOwnPort || (mayBeLinux && holdOwnPort()))) {
            CmaFlows.HeldFlow watch = device.flows.watch(peer, this);
            if (watch != null) {
                holds.add(() -> watch.release(this));
            }
            return AddressVector.to(peer);
        }
        CmaFlows.HeldFlow held = device.flows.dialStandard(peer, dialer.lane, this);
        holds.add(() -> held.release(this));
        return AddressVector.on(held.flow);
    }

    private boolean holdOwnPort() {
        try {
            holds.add(device.flows.device.holdOwnPort());
            return true;
        } catch (RdmaException e) {
            obstacle = "; Linux or a NIC could not have answered, since " + e.getMessage();
            return false;
        }
    }
}
