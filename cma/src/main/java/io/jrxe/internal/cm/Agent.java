package io.jrxe.internal.cm;

import io.jrxe.cma.CmCounter;
import io.jrxe.internal.cm.Session.State;
import io.jrxe.internal.cm.Surroundings.Service;
import io.jrxe.internal.mad.Bytes;
import io.jrxe.internal.mad.IpHeader;
import io.jrxe.internal.mad.Message;
import io.jrxe.internal.mad.Message.Drep;
import io.jrxe.internal.mad.Message.Dreq;
import io.jrxe.internal.mad.Message.Ids;
import io.jrxe.internal.mad.Message.Offer;
import io.jrxe.internal.mad.Message.Path;
import io.jrxe.internal.mad.Message.Rej;
import io.jrxe.internal.mad.Message.Rep;
import io.jrxe.internal.mad.Message.Req;
import io.jrxe.internal.mad.Message.Request;
import io.jrxe.internal.mad.RejectReason;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The CM of one device: it finds the {@link Session} for each message, and answers those that have none.
 *
 * <p>Messages and time come in; messages and {@link Observer} calls go out. It has no socket, thread, clock or lock: its
 * owner makes one call at a time, on it and on its sessions.
 */
public final class Agent {
    public record Limits(int maxHalfOpen, int maxTimewait, long responseTimeoutNs) {}

    /** A number that a peer chose. It is comparable so that a peer cannot make a hash table slow. */
    private record Remote(InetSocketAddress peer, int number) implements Comparable<Remote> {
        @Override
        public int compareTo(Remote other) {
            return Integer.compare(number, other.number);
        }
    }

    final Surroundings world;
    final Limits limits;
    final long guid;
    final Pacer pacer = new Pacer();

    private final InetAddress address;
    private final long transactionPrefix;
    private final Map<Integer, Session> byLocalId = new HashMap<>();
    private final Map<Remote, Session> byRequestId = new HashMap<>();
    private final Map<Remote, Connection> byRemoteQp = new HashMap<>();
    /** Sessions in timewait and abandoned ones that still repeat a DREQ, oldest first. */
    private final Set<Session> lingering = new LinkedHashSet<>();

    private int halfOpen;

    public Agent(InetAddress address, long guid, Limits limits, Surroundings world) {
        this.address = address;
        this.guid = guid;
        this.limits = limits;
        this.world = world;
        this.transactionPrefix = (long) world.random() << Integer.SIZE;
    }

    public Connection connect(
            InetSocketAddress peer,
            long serviceId,
            Offer offer,
            Path path,
            Bytes privateData,
            long timeoutNs,
            Observer observer) {
        Connection connection = new Connection(this, peer, newTransaction(newLocalId(), 0), observer);
        connection.request(serviceId, offer, path, privateData, timeoutNs);
        return connection;
    }

    public Lookup lookUp(InetSocketAddress peer, long serviceId, Bytes privateData, long timeoutNs, Observer observer) {
        Lookup lookup = new Lookup(this, peer, newTransaction(newLocalId(), 0), serviceId, observer);
        lookup.request(privateData, timeoutNs);
        return lookup;
    }

    public void receive(InetSocketAddress source, Message message) {
        if (message instanceof Request request) {
            onRequest(source, request);
            return;
        }
        Ids ids = message.ids();
        // A peer that gives up before our REP reaches it knows only its own id.
        Session session = ids.remote() == 0 && message instanceof Rej
                ? byRequestId.get(new Remote(source, ids.local()))
                : byLocalId.get(ids.remote());
        if (session == null) {
            onStray(source, message);
        } else if (!session.peer.equals(source)) {
            world.count(CmCounter.WRONG_SOURCE);
        } else if (!session.receive(message)) {
            world.count(CmCounter.UNEXPECTED);
        }
    }

    /** Whether some message has yet to be sent for the first time. */
    public boolean hasUnsent() {
        return pacer.hasWaiting();
    }

    /** Sends what is unsent, once, and forgets every session. Their owners must have abandoned them. */
    public void close() {
        pacer.flush();
        List.copyOf(byLocalId.values()).forEach(Session::expire);
    }

    public int halfOpen() {
        return halfOpen;
    }

    public int lingering() {
        return lingering.size();
    }

    Ids newTransaction(int localId, int remoteId) {
        return new Ids(transactionPrefix | Integer.toUnsignedLong(localId), localId, remoteId);
    }

    /** Keeps the tables in step with a session's state. */
    void moved(Session session, State previous) {
        State state = session.state();
        halfOpen += (isHalfOpen(state) ? 1 : 0) - (isHalfOpen(previous) ? 1 : 0);
        if (session instanceof Connection connection) {
            Remote remoteQp = new Remote(session.peer, connection.remoteQpNumber());
            if (state == State.REQ_RCVD || state == State.REP_RCVD) {
                byRemoteQp.put(remoteQp, connection);
            } else if (state == State.TIMEWAIT || state == State.IDLE) {
                byRemoteQp.remove(remoteQp, connection);
            }
        }
        Remote request = new Remote(session.peer, session.ids.remote());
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
            world.count(CmCounter.TIMEWAIT_CUT_SHORT);
            lingering.iterator().next().expire();
        }
    }

    /** A peer that offers a queue pair which is already connected to us has lost the older connection. */
    boolean endStaleConnection(InetSocketAddress peer, int qpNumber) {
        Connection older = byRemoteQp.get(new Remote(peer, qpNumber));
        if (older == null) {
            return false;
        }
        if (older.state() == State.ESTABLISHED) {
            older.disconnect();
        }
        world.count(CmCounter.STALE);
        return true;
    }

    private void onRequest(InetSocketAddress source, Request request) {
        Session known = byRequestId.get(new Remote(source, request.ids().local()));
        if (known != null) {
            known.requestRepeated();
            return;
        }
        if (request instanceof Req req && req.ids().local() == 0) {
            world.count(CmCounter.MALFORMED);
            return;
        }
        if (request instanceof Req req && endStaleConnection(source, req.offer().qpNumber())) {
            refuse(source, request, RejectReason.STALE_CONNECTION);
            return;
        }
        Service service = world.service(request.serviceId(), request instanceof Req);
        if (service == Service.Unavailable.NO_LISTENER) {
            world.count(CmCounter.NO_LISTENER);
            refuse(source, request, RejectReason.NO_LISTENER);
            return;
        }
        IpHeader header = IpHeader.parse(request.privateData());
        int reason = header == null
                ? RejectReason.CONSUMER
                : Admission.check(request, header, source.getAddress(), address, world.mtuCode());
        if (header == null || reason != Admission.ADMITTED) {
            world.count(CmCounter.BAD_REQUEST);
            refuse(source, request, reason);
        } else if (halfOpen >= limits.maxHalfOpen()) {
            world.count(CmCounter.HALF_OPEN_LIMIT);
            refuse(source, request, RejectReason.NO_RESOURCES);
        } else if (service instanceof Service.Listening listener) {
            Session session = admit(source, request);
            session.observer = listener.requested(session, header.source().getPort(), request);
        } else {
            world.count(CmCounter.BACKLOG_FULL); // no answer: the peer's next copy tries again
        }
    }

    private Session admit(InetSocketAddress source, Request request) {
        Ids ids =
                new Ids(request.ids().transaction(), newLocalId(), request.ids().local());
        Session session;
        if (request instanceof Req req) {
            Connection connection = new Connection(this, source, ids, Observer.NOBODY);
            connection.requestedBy(req);
            session = connection;
        } else {
            session = new Lookup(this, source, ids, request.serviceId(), Observer.NOBODY);
        }
        session.enter(State.REQ_RCVD);
        return session;
    }

    private void refuse(InetSocketAddress source, Request request, int reason) {
        world.send(source, Admission.refusal(request, reason, world.mtuCode()));
    }

    /** Lets a peer stop repeating itself about a connection that we have forgotten. */
    private void onStray(InetSocketAddress source, Message message) {
        world.count(CmCounter.UNEXPECTED);
        Ids answer = message.ids().swapped();
        if (message instanceof Dreq) {
            world.send(source, new Drep(answer));
        } else if (message instanceof Rep) {
            world.send(
                    source, new Rej(answer, Message.ABOUT_REP, RejectReason.INVALID_COMM_ID, Bytes.EMPTY, Bytes.EMPTY));
        }
    }

    private int newLocalId() {
        int id;
        do {
            id = world.random();
        } while (id == 0 || byLocalId.containsKey(id));
        return id;
    }

    private static boolean isHalfOpen(State state) {
        return state == State.REQ_RCVD || state == State.REP_SENT;
    }
}
