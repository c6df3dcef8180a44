package io.jrxe.internal.cma;

import static io.jrxe.internal.wire.Addresses.show;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.internal.cm.Session;
import io.jrxe.internal.cm.SessionListener;
import io.jrxe.internal.mad.Bytes;
import io.jrxe.internal.mad.CmaHeader;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Joins an id to its CM session: commands go down, events come up. Guarded by the state lock. */
public abstract sealed class IdProtocol<S extends Session> implements SessionListener
        permits RcIdProtocol, SidrIdProtocol {
    final CmIdPrivate id;

    private @Nullable S session;
    private @Nullable CmError ending;
    private long sentAtNs;

    IdProtocol(CmIdPrivate id) {
        this.id = id;
    }

    public abstract void accept(ConnectParameters parameters);

    public abstract void reject(byte[] privateData);

    final S session() {
        if (session == null) {
            throw new IllegalStateException(id + " has not asked its peer yet");
        }
        return session;
    }

    final void begin(S started) {
        session = started;
        startWaiting();
    }

    /** A client that is still looking for its server has no session. */
    final Session.CmState state() {
        return session != null ? session.state() : (hasFailed() ? Session.CmState.IDLE : Session.CmState.REQ_SENT);
    }

    /** Tells the peer that the id has closed. */
    void abandon() {
        if (session != null) {
            session.abandon();
        }
    }

    /** Goes on with the same wait in this session. */
    final void continueWith(S next) {
        session = next;
    }

    final void startWaiting() {
        sentAtNs = id.cma.scheduler.nanoTime();
    }

    /** The peer's IP address and UDP port. */
    final InetSocketAddress peer() {
        return new InetSocketAddress(id.remoteAddress().getAddress(), id.options.peerUdpPort);
    }

    final String peerName() {
        int udpPort = id.options.peerUdpPort;
        return show(id.remoteAddress())
                + (udpPort == PacketLayout.ROCE_PORT || (session != null && !session.route.isStandard())
                        ? ""
                        : " (UDP port " + udpPort + ")");
    }

    final long serviceId() {
        return PortTable.serviceId(id.portSpace, id.remoteAddress().getPort());
    }

    final Bytes requestData(ConnectParameters parameters, int room) {
        Bytes own = Bytes.privateData(parameters.privateData(), room - CmaHeader.BYTES, "a connect");
        return new CmaHeader(id.localAddress(), id.remoteAddress().getAddress()).followedBy(own);
    }

    final int qpNumber(ConnectParameters parameters) {
        QueuePair own = id.queuePair;
        if (own == null && parameters.qpNumber() == 0) {
            throw new IllegalStateException(id + " has no queue pair: create one, or name yours in the parameters");
        }
        return own == null ? parameters.qpNumber() : own.number();
    }

    /** Throws unless the session is in the state: as a failure if the peer is the cause, else as misuse. */
    final void require(Session.CmState wanted, String command) {
        if (ending != null) {
            throw new RdmaException(Reason.DISCONNECTED, "cannot " + command + ": " + ending.message());
        } else if (state() != wanted) {
            throw new IllegalStateException("cannot " + command + " " + id + ", which is in " + state());
        }
    }

    final boolean hasFailed() {
        return ending != null;
    }

    final IdEvent event(CmEvent.Type type) {
        return new IdEvent(type, id);
    }

    /** Ends an attempt that never became a connection. */
    void fail(IdEvent event, CmError failure) {
        ending = failure;
        id.events.post(event.withError(failure));
    }

    final CmError noAnswer(Reason reason, String hint) {
        long waitedMs = TimeUnit.NANOSECONDS.toMillis(id.cma.scheduler.nanoTime() - sentAtNs);
        return CmError.timedOut(reason, "no answer from " + peerName() + " within " + waitedMs + " ms" + hint);
    }

    @Override
    public final void unreachable() {
        unanswered("");
    }

    final void unanswered(String hint) {
        fail(event(CmEvent.Type.UNREACHABLE), noAnswer(Reason.UNREACHABLE, hint));
    }
}
