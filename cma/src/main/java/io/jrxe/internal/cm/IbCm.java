package io.jrxe.internal.cm;

import io.jrxe.cma.CmCounter;
import io.jrxe.internal.cm.IbCmHost.Service;
import io.jrxe.internal.cm.Session.CmState;
import io.jrxe.internal.mad.Bytes;
import io.jrxe.internal.mad.Capabilities;
import io.jrxe.internal.mad.CmMessage;
import io.jrxe.internal.mad.CmMessage.Drep;
import io.jrxe.internal.mad.CmMessage.Dreq;
import io.jrxe.internal.mad.CmMessage.Ids;
import io.jrxe.internal.mad.CmMessage.PathRecord;
import io.jrxe.internal.mad.CmMessage.QpParameters;
import io.jrxe.internal.mad.CmMessage.Rej;
import io.jrxe.internal.mad.CmMessage.Rep;
import io.jrxe.internal.mad.CmMessage.Req;
import io.jrxe.internal.mad.CmMessage.Request;
import io.jrxe.internal.mad.CmaHeader;
import io.jrxe.internal.mad.RejectReason;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.Addresses;
import io.jrxe.internal.wire.Flow;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The CM of one device (Linux: {@code ib_cm}): it finds the {@link Session} for each MAD, and answers those that have
 * none.
 *
 * <p>MADs and time come in; MADs and {@link SessionListener} calls go out. It has no socket, thread, clock or lock: its
 * owner makes one call at a time, on it and on its sessions.
 */
public final class IbCm {
    public record CmLimits(int maxHalfOpen, int maxTimewait, long responseTimeoutNs) {}

    /** What a client says in its REQ. */
    public record Offer(
            long serviceId, QpParameters qp, PathRecord path, Bytes privateData, int capabilities, int cookie) {
        public Offer with(int mtuCode, int newCapabilities, int newCookie) {
            return new Offer(serviceId, qp, path.withMtuCode(mtuCode), privateData, newCapabilities, newCookie);
        }
    }

    /** A number that a peer chose. It is comparable so that a peer cannot make a hash table slow. */
    private record Remote(AddressVector route, int number) implements Comparable<Remote> {
        @Override
        public int compareTo(Remote other) {
            return Integer.compare(number, other.number);
        }

        // The generated equals and hashCode take a cold JVM tens of milliseconds to link.
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Remote that && number == that.number && isSameRoute(route, that.route);
        }

        @Override
        public int hashCode() {
            return route.destination().socketAddress().hashCode() * 31 + number;
        }
    }

    final IbCmHost host;
    final CmLimits limits;
    final long guid;
    final OutstandingMadLimiter limiter = new OutstandingMadLimiter();

    private final InetAddress address;
    private final Map<Integer, Session> byLocalId = new HashMap<>();
    private final Map<Remote, Session> byRequestId = new HashMap<>();
    private final Map<Remote, RcSession> byRemoteQp = new HashMap<>();
    /** Sessions in timewait and abandoned ones that still repeat a DREQ, oldest first. */
    private final Set<Session> lingering = new LinkedHashSet<>();

    private int halfOpen;

    public IbCm(InetAddress address, long guid, CmLimits limits, IbCmHost host) {
        this.address = address;
        this.guid = guid;
        this.limits = limits;
        this.host = host;
    }

    public RcSession connect(AddressVector route, Offer offer, long timeoutNs, SessionListener listener) {
        RcSession rcSession =
                new RcSession(this, route, newTransaction(newLocalId(), 0, offer.capabilities()), listener);
        rcSession.sendReq(offer, timeoutNs);
        return rcSession;
    }

    public SidrSession lookUp(
            AddressVector route, long serviceId, Bytes privateData, long timeoutNs, SessionListener listener) {
        SidrSession sidrSession = new SidrSession(this, route, newTransaction(newLocalId(), 0, 0), serviceId, listener);
        sidrSession.request(privateData, timeoutNs);
        return sidrSession;
    }

    /** A REQ may offer a path MTU up to {@code mtuCode}. */
    public void receive(AddressVector source, CmMessage message, int mtuCode) {
        if (message instanceof Request request) {
            onRequest(source, request, mtuCode);
            return;
        }
        Ids ids = message.ids();
        // A peer that gives up before our REP reaches it knows only its own id.
        Session session = ids.remote() == 0 && message instanceof Rej
                ? byRequestId.get(new Remote(source, ids.local()))
                : byLocalId.get(ids.remote());
        if (session == null) {
            onStray(source, message);
        } else if (!isSameRoute(session.route, source)) {
            host.count(CmCounter.WRONG_SOURCE);
        } else if (!session.receive(message)) {
            host.count(CmCounter.UNEXPECTED);
        }
    }

    /** Whether some message has yet to be sent for the first time. */
    public boolean hasUnsent() {
        return limiter.hasWaiting();
    }

    /** Sends what is unsent, once, and forgets every session. Their owners must have abandoned them. */
    public void close() {
        limiter.flush();
        List.copyOf(byLocalId.values()).forEach(Session::expire);
    }

    public int halfOpen() {
        return halfOpen;
    }

    public int lingering() {
        return lingering.size();
    }

    Ids newTransaction(int localId, int remoteId, int capabilities) {
        return new Ids(Capabilities.inRequest(localId, capabilities), localId, remoteId);
    }

    /** Keeps the tables in step with a session's state. */
    void moved(Session session, CmState previous) {
        CmState state = session.state();
        halfOpen += (isHalfOpen(state) ? 1 : 0) - (isHalfOpen(previous) ? 1 : 0);
        if (session instanceof RcSession rcSession) {
            Remote remoteQp = new Remote(session.route, rcSession.remoteQpNumber());
            if (state == CmState.REQ_RCVD || state == CmState.REP_RCVD) {
                byRemoteQp.put(remoteQp, rcSession);
            } else if (state == CmState.TIMEWAIT || state == CmState.IDLE) {
                byRemoteQp.remove(remoteQp, rcSession);
            }
        }
        Remote request = new Remote(session.route, session.ids.remote());
        switch (state) {
            case REQ_SENT -> byLocalId.put(session.ids.local(), session);
            case REQ_RCVD -> {
                byLocalId.put(session.ids.local(), session);
                byRequestId.put(request, session);
            }
            case TIMEWAIT -> linger(session);
            case IDLE -> {
                byLocalId.remove(session.ids.local(), session);
                byRequestId.remove(request, session);
                lingering.remove(session);
            }
            default -> {}
        }
    }

    void linger(Session session) {
        if (lingering.add(session) && lingering.size() > limits.maxTimewait()) {
            host.count(CmCounter.TIMEWAIT_CUT_SHORT);
            lingering.iterator().next().expire();
        }
    }

    /** A peer that offers a queue pair which is already connected to us has lost the older connection. */
    boolean endStaleConnection(AddressVector route, int qpNumber) {
        RcSession older = byRemoteQp.get(new Remote(route, qpNumber));
        if (older == null) {
            return false;
        }
        if (older.state() == CmState.ESTABLISHED) {
            older.disconnect();
        }
        host.count(CmCounter.STALE);
        return true;
    }

    private void onRequest(AddressVector source, Request request, int mtuCode) {
        Session known = byRequestId.get(new Remote(source, request.ids().local()));
        if (known != null) {
            known.requestRepeated();
            return;
        }
        Flow arrival = source.flow();
        if (arrival != null && !(request instanceof Req)) {
            host.count(CmCounter.BAD_REQUEST); // no answer, since the look-up may be answered on port 4791
            return;
        }
        if (request instanceof Req req && req.ids().local() == 0) {
            host.count(CmCounter.MALFORMED);
            return;
        }
        Flow flow = source.isStandard() ? null : arrival;
        if (flow != null && !(request instanceof Req req && host.isProven(flow, req.cookie()))) {
            host.count(CmCounter.BAD_REQUEST);
            refuse(source, request, RejectReason.INVALID_COMM_ID, mtuCode);
            return;
        }
        // A late copy of a REQ that offered too much must not end the connection that its successor made.
        if (request instanceof Req req
                && req.path().mtuCode() <= mtuCode
                && endStaleConnection(source, req.qp().qpNumber())) {
            refuse(source, request, RejectReason.STALE_CONNECTION, mtuCode);
            return;
        }
        // A listener's port leads to no other listener. On a flow, a NAT may have changed the port that the request
        // names.
        long serviceId =
                arrival == null ? request.serviceId() : (request.serviceId() & ~0xFFFFL) | arrival.local.port();
        Service service = flow == null && serviceId != request.serviceId()
                ? Service.Unavailable.NO_LISTENER
                : host.service(serviceId, request instanceof Req);
        if (service == Service.Unavailable.NO_LISTENER) {
            host.count(CmCounter.NO_LISTENER);
            refuse(source, request, RejectReason.INVALID_SERVICE_ID, mtuCode);
            return;
        }
        if (flow == null
                && Capabilities.has(request, Capabilities.PREFERS_FLOW)
                && service instanceof Service.Listening listener
                && listener.hasOwnPort()) {
            refuse(source, request, RejectReason.REDIRECT, mtuCode);
            return;
        }
        CmaHeader header = CmaHeader.parse(request.privateData());
        int reason =
                header == null ? RejectReason.CONSUMER : Admission.check(request, header, source, address, mtuCode);
        if (header == null || reason != Admission.ADMITTED) {
            host.count(CmCounter.BAD_REQUEST);
            refuse(source, request, reason, mtuCode);
        } else if (halfOpen >= limits.maxHalfOpen()) {
            host.count(CmCounter.HALF_OPEN_LIMIT);
            refuse(source, request, RejectReason.NO_RESOURCES, mtuCode);
        } else if (service instanceof Service.Listening listener) {
            Session session = admit(source, request);
            session.listener = listener.requested(session, header, request);
        } else {
            host.count(CmCounter.BACKLOG_FULL); // no answer: the peer's next copy tries again
        }
    }

    private Session admit(AddressVector source, Request request) {
        Ids ids =
                new Ids(request.ids().transaction(), newLocalId(), request.ids().local());
        Session session;
        if (request instanceof Req req) {
            RcSession rcSession = new RcSession(this, source, ids, SessionListener.NOBODY);
            rcSession.requestedBy(req);
            session = rcSession;
        } else {
            session = new SidrSession(this, source, ids, request.serviceId(), SessionListener.NOBODY);
        }
        session.enter(CmState.REQ_RCVD);
        return session;
    }

    private void refuse(AddressVector source, Request request, int reason, int mtuCode) {
        host.send(source, Admission.refusal(request, reason, mtuCode));
    }

    /** Answers a DREQ or REP for a connection that we have forgotten, so that the peer stops retrying. */
    private void onStray(AddressVector source, CmMessage message) {
        host.count(CmCounter.UNEXPECTED);
        Ids answer = message.ids().swapped();
        if (message instanceof Dreq) {
            host.send(source, new Drep(answer));
        } else if (message instanceof Rep) {
            host.send(
                    source,
                    new Rej(answer, CmMessage.ABOUT_REP, RejectReason.INVALID_COMM_ID, Bytes.EMPTY, Bytes.EMPTY));
        }
    }

    private int newLocalId() {
        int id;
        do {
            id = host.random();
        } while (id == 0 || byLocalId.containsKey(id));
        return id;
    }

    private static boolean isSameRoute(AddressVector one, AddressVector other) {
        return Objects.equals(one.flow(), other.flow())
                && Addresses.same(
                        one.destination().socketAddress(), other.destination().socketAddress());
    }

    private static boolean isHalfOpen(CmState state) {
        return state == CmState.REQ_RCVD || state == CmState.REP_SENT;
    }
}
