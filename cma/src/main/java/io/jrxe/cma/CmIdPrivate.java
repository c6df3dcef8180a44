package io.jrxe.cma;

import static io.jrxe.cma.Arguments.show;

import io.jrxe.cma.CmId.State;
import io.jrxe.internal.cm.RcSession;
import io.jrxe.internal.cm.Session;
import io.jrxe.internal.cm.SessionListener;
import io.jrxe.internal.cm.SidrSession;
import io.jrxe.internal.cma.LockClasses;
import io.jrxe.internal.lockdep.TrackedLock;
import io.jrxe.internal.mad.CmMessage.Req;
import io.jrxe.internal.mad.CmMessage.Request;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.QpAttributes;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The state behind a {@link CmId}, and the rules of which command may come when. It changes only under the state lock,
 * which the caller holds unless a method takes it; what users can read is volatile.
 */
final class CmIdPrivate {
    private static final InetSocketAddress ANY_IPV4 = new InetSocketAddress("0.0.0.0", 0);
    private static final InetSocketAddress ANY_IPV6 = new InetSocketAddress("::", 0);

    final CmaContext cma;
    final CmId api;
    final PortSpace portSpace;
    final IdOptions options;
    final IdRefCount refCount;
    final IdEventQueue events;
    final AddressResolver resolver;

    volatile State state = State.IDLE;
    volatile @Nullable CmaDevice cmaDevice;
    volatile @Nullable InetSocketAddress local;
    volatile @Nullable InetSocketAddress remote;
    volatile @Nullable Mtu pathMtu;
    volatile @Nullable QueuePair queuePair;
    volatile @Nullable Object context;

    @Nullable
    ListenState listener;

    private @Nullable IdProtocol<?> protocol;

    CmIdPrivate(CmaContext cma, PortSpace portSpace, CmHandler handler, IdOptions options) {
        this.cma = cma;
        this.portSpace = portSpace;
        this.options = options;
        api = new CmId(this);
        refCount = new IdRefCount(this, cma);
        events = new IdEventQueue(this, cma, handler);
        resolver = new AddressResolver(this, cma);
    }

    boolean isClosed() {
        return state == State.CLOSED;
    }

    boolean isReclassified() {
        return events.handlerLock.lockClass().equals(LockClasses.LISTENER_HANDLER);
    }

    <T> T present(@Nullable T value, String name) {
        if (value == null) {
            throw new IllegalStateException(this + " has no " + name + " (it is in " + state + ")");
        }
        return value;
    }

    CmaDevice requireDevice() {
        return present(cmaDevice, "device");
    }

    InetSocketAddress localAddress() {
        return present(local, "local address");
    }

    InetSocketAddress remoteAddress() {
        return present(remote, "remote address");
    }

    Mtu pathMtu() {
        return present(pathMtu, "path MTU");
    }

    List<TrackedLock> childLocks() {
        return listener == null ? List.of() : listener.childLocks();
    }

    void requireOpen(String command) {
        if (isClosed()) {
            throw new IllegalStateException("cannot " + command + " " + this + ": it is closed");
        }
    }

    void requireUsable(String command) {
        requireOpen(command);
        if (state == State.DEVICE_REMOVAL) {
            throw new RdmaException(Reason.DISCONNECTED, "cannot " + command + " " + this + ": its device was closed");
        }
    }

    void require(String command, State... allowed) {
        requireUsable(command);
        if (!List.of(allowed).contains(state)) {
            throw new IllegalStateException(
                    "cannot " + command + " " + this + ": it is in " + state + ", not in " + List.of(allowed));
        }
    }

    void reclassify() {
        if (state != State.IDLE || !tryReclassify()) {
            throw new IllegalStateException("cannot reclassify " + this + ": that must come before bind and listen");
        }
    }

    /** Takes the state lock, after the device is open. */
    void bind(InetSocketAddress address) {
        require("bind", State.IDLE);
        CmaDevice chosen = address.getAddress().isAnyLocalAddress() ? null : deviceAt(address.getAddress());
        cma.run(() -> {
            require("bind", State.IDLE);
            if (chosen != null) {
                chosen.requireOpen();
            }
            takePort(address, null);
            cmaDevice = chosen;
        });
    }

    /** Takes the state lock, before and after any devices are opened. */
    void listen(int backlog) {
        InetAddress bound = cma.get(() -> {
            require("listen on", State.IDLE, State.ADDRESS_BOUND);
            if (state == State.IDLE) {
                tryReclassify();
                takePort(ANY_IPV4, null);
            }
            return localAddress().getAddress();
        });
        if (bound.isAnyLocalAddress()) {
            cma.opener.openForWildcard(address -> PortTable.covers(bound, options, address));
        }
        cma.run(() -> {
            require("listen on", State.ADDRESS_BOUND);
            if (cmaDevice != null && cmaDevice.clientOnly) {
                throw new RdmaException(
                        Reason.IN_USE,
                        "cannot listen on " + show(localAddress()) + ": UDP port "
                                + cma.rxe.deviceOptions().udpPort() + " there is in use by another program or device");
            }
            cma.ports.requireNoConflict(this, localAddress(), false);
            options.reuseAddress = false;
            listener = new ListenState(this, backlog);
            state = State.LISTEN;
        });
    }

    CmId listenOrClose(InetSocketAddress address, int backlog) {
        try {
            api.reclassifyForListen();
            api.bind(address);
            api.listen(backlog);
            return api;
        } catch (RuntimeException e) {
            api.close();
            throw e;
        }
    }

    void resolveAddress(InetSocketAddress destination, long timeoutNs) {
        require("resolve an address for", State.IDLE, State.ADDRESS_BOUND);
        if (isReclassified()) {
            throw new IllegalStateException(this + " was reclassified, so it can only listen");
        } else if (destination.getAddress().isAnyLocalAddress()) {
            throw new IllegalArgumentException("the destination " + show(destination) + " is a wildcard");
        }
        boolean ipv6 = destination.getAddress() instanceof Inet6Address;
        if (state == State.IDLE) {
            takePort(ipv6 ? ANY_IPV6 : ANY_IPV4, destination);
        } else if (cmaDevice != null && ipv6 != (localAddress().getAddress() instanceof Inet6Address)) {
            throw new IllegalArgumentException(this + " cannot reach " + show(destination) + ", of another IP version");
        }
        resolver.resolveAddress(destination, timeoutNs);
    }

    void settleOn(CmaDevice found) {
        cmaDevice = found;
        local = new InetSocketAddress(found.address(), localAddress().getPort());
    }

    /** Takes the state lock. Closes the queue pair if the id cannot use it. */
    QueuePair adopt(QueuePair created) {
        try {
            cma.run(() -> prepare(created));
            return created;
        } catch (RuntimeException e) {
            created.close();
            throw e;
        }
    }

    QpAttributes attributes(QpState next) {
        boolean datagram = portSpace == PortSpace.UDP;
        return switch (next) {
            case INIT -> datagram ? new QpAttributes().qKey(SidrIdProtocol.Q_KEY) : new QpAttributes().access();
            case RTR ->
                datagram ? new QpAttributes() : rcProtocol("ready").negotiated().toReceive(options);
            case RTS ->
                datagram
                        ? new QpAttributes().sendPsn(0)
                        : rcProtocol("ready").negotiated().toSend(options);
            default -> throw new IllegalArgumentException("an id has attributes for INIT, RTR and RTS, not " + next);
        };
    }

    void connect(ConnectParameters parameters, long timeoutNs) {
        require("connect", State.ROUTE_RESOLVED);
        protocol = portSpace == PortSpace.TCP
                ? RcIdProtocol.connect(this, parameters, timeoutNs)
                : SidrIdProtocol.connect(this, parameters, timeoutNs);
        state = State.CONNECT;
    }

    SessionListener answer(Session session, Request request) {
        protocol = request instanceof Req req
                ? RcIdProtocol.forRequest(this, (RcSession) session, req)
                : SidrIdProtocol.forRequest(this, (SidrSession) session);
        return protocol;
    }

    IdProtocol<?> protocol(String command) {
        require(command, State.CONNECT, State.DISCONNECT);
        return present(protocol, "peer");
    }

    RcIdProtocol rcProtocol(String command) {
        if (protocol(command) instanceof RcIdProtocol protocol) {
            return protocol;
        }
        throw new IllegalStateException("cannot " + command + " " + this + ": it has no connection");
    }

    void disconnect() {
        if (state != State.CLOSED && state != State.DEVICE_REMOVAL) {
            rcProtocol("disconnect").disconnect();
        }
    }

    void join(InetAddress group, boolean sendOnly) {
        if (portSpace != PortSpace.UDP) {
            throw new IllegalStateException("only an id of the UDP port space can join a group");
        }
        require("join a group with", State.ADDRESS_BOUND, State.ADDRESS_RESOLVED, State.ROUTE_RESOLVED);
        requireDevice();
        resolver.join(group, sendOnly);
    }

    void deviceRemoved(CmaDevice removed) {
        if (listener != null) {
            listener.deviceRemoved(removed);
        }
        if (removed.equals(cmaDevice)) {
            failQueuePair();
            abandonSession();
            if (!isClosed()) {
                state = State.DEVICE_REMOVAL;
                withdraw();
                CmError cause = CmError.noDevice("the device on " + show(removed.address()) + " was closed");
                events.post(new CmEvent(CmEvent.Type.DEVICE_REMOVAL, api).failing(cause));
            }
        }
    }

    /** Gives up the port and any resolution under way. */
    void withdraw() {
        resolver.cancel();
        if (local != null) {
            cma.ports.release(this, localAddress().getPort());
        }
    }

    void abandonSession() {
        if (protocol != null) {
            protocol.session().abandon();
            protocol = null;
        }
    }

    void failQueuePair() {
        QueuePair own = queuePair;
        if (own != null && !own.isClosed()) {
            try {
                own.modify(QpState.ERR);
            } catch (IllegalStateException closedMeanwhile) {
                // Its work is over either way.
            }
        }
    }

    void closeQueuePair() {
        QueuePair own = queuePair;
        if (own != null) {
            own.close();
        }
    }

    @Override
    public String toString() {
        return api.toString();
    }

    private CmaDevice deviceAt(InetAddress address) {
        return isReclassified() ? cma.opener.at(address) : cma.opener.anyAt(address);
    }

    private boolean tryReclassify() {
        return isReclassified() || events.handlerLock.tryReclassify(LockClasses.LISTENER_HANDLER);
    }

    private void takePort(InetSocketAddress address, @Nullable InetSocketAddress destination) {
        local = cma.ports.bind(this, address, destination);
        state = State.ADDRESS_BOUND;
    }

    private void prepare(QueuePair created) {
        requireUsable("create a queue pair for");
        if (queuePair != null) {
            throw new IllegalStateException(this + " has a queue pair already");
        } else if (!created.protectionDomain().device().equals(requireDevice().verbsDevice)) {
            throw new IllegalArgumentException("the protection domain is not of the device of " + this);
        } else if (created.type() != portSpace.qpType()) {
            throw new IllegalArgumentException(this + " needs " + portSpace.qpType() + ", not " + created.type());
        }
        created.modify(QpState.INIT, attributes(QpState.INIT));
        if (portSpace == PortSpace.UDP) {
            created.modify(QpState.RTR, attributes(QpState.RTR));
            created.modify(QpState.RTS, attributes(QpState.RTS));
            resolver.attach(created);
        }
        queuePair = created;
    }
}
