package io.jrxe.internal.cma;

import static io.jrxe.internal.wire.Addresses.show;
import static java.util.Objects.requireNonNullElse;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId.State;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.cma.PortSpace;
import io.jrxe.internal.Checks;
import io.jrxe.internal.cm.RcSession;
import io.jrxe.internal.cm.Session;
import io.jrxe.internal.cm.SessionListener;
import io.jrxe.internal.cm.SidrSession;
import io.jrxe.internal.jfr.FlightEvents;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.mad.CmMessage.Req;
import io.jrxe.internal.mad.CmMessage.Request;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.wire.Addresses;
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
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The state behind a {@code CmId} (Linux: {@code rdma_id_private}), and which command each state allows. It changes
 * only under the state lock, which the caller holds unless a method takes it; what users can read is volatile.
 */
public final class CmIdPrivate {
    private static final InetSocketAddress ANY_IPV4 = new InetSocketAddress(Addresses.ANY_IPV4, 0);
    private static final InetSocketAddress ANY_IPV6 = new InetSocketAddress(Addresses.ANY_IPV6, 0);

    public final CmaContext cma;

    /** The {@code CmId} that users see. */
    public final Object handle;

    public final PortSpace portSpace;
    public final IdOptions options;
    public final IdRefCount refCount;
    public final IdEventQueue events;
    public final AddressResolver resolver;

    public volatile State state = State.IDLE;
    public volatile @Nullable CmaDevice cmaDevice;
    public volatile @Nullable InetSocketAddress local;
    public volatile @Nullable InetSocketAddress remote;
    volatile @Nullable Mtu pathMtu;
    /** What the route carries, whatever the id is to offer. */
    Mtu routeMtu = Mtu.MTU_256;

    volatile @Nullable Lane lane;
    public volatile @Nullable QueuePair queuePair;
    public volatile @Nullable Object context;

    /** Whether its close ends a connection by a REJ, for a peer that would take a DREQ for a clean end. */
    public volatile boolean rejectsAtClose;

    /** The longest SEND that it tells its peer of, or 0. */
    public volatile int messageLimit;

    public volatile long peerMessageLimit = Long.MAX_VALUE;

    /** Whether the peer's DREQ has said that it ends on purpose, with its work done. */
    public volatile boolean peerShutDown;

    @Nullable
    ListenState listenState;

    private @Nullable IdProtocol<?> protocol;

    public CmIdPrivate(CmaContext cma, PortSpace portSpace, Predicate<IdEvent> handler, IdOptions options) {
        this.cma = cma;
        this.portSpace = portSpace;
        this.options = options;
        handle = cma.newHandle.apply(this);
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

    public <T> T present(@Nullable T value, String name) {
        if (value == null) {
            throw new IllegalStateException(this + " has no " + name + " (it is in " + state + ")");
        }
        return value;
    }

    public CmaDevice requireDevice() {
        return present(cmaDevice, "device");
    }

    /** Where its queue pair belongs. It is settled once the route is resolved, or the request has come. */
    public Lane lane() {
        return requireNonNullElse(lane, requireDevice().flows.device.first);
    }

    public InetSocketAddress localAddress() {
        return present(local, "local address");
    }

    public InetSocketAddress remoteAddress() {
        return present(remote, "remote address");
    }

    public Mtu pathMtu() {
        return present(pathMtu, "path MTU");
    }

    void requireOpen(String command) {
        if (isClosed()) {
            throw new IllegalStateException("cannot " + command + " " + this + ": it is closed");
        }
    }

    public void requireUsable(String command) {
        requireOpen(command);
        if (state == State.DEVICE_REMOVAL) {
            throw new RdmaException(Reason.DISCONNECTED, "cannot " + command + " " + this + ": its device was closed");
        }
    }

    public void require(String command, State... allowed) {
        requireUsable(command);
        if (!List.of(allowed).contains(state)) {
            throw new IllegalStateException(
                    "cannot " + command + " " + this + ": it is in " + state + ", not in " + List.of(allowed));
        }
    }

    public void reclassify() {
        if (state != State.IDLE || !tryReclassify()) {
            throw new IllegalStateException("cannot reclassify " + this + ": that must come before bind and listen");
        }
    }

    /** Takes the state lock, after the device is open. */
    public void bind(InetSocketAddress address) {
        Addresses.resolved(address);
        require("bind", State.IDLE);
        CmaDevice chosen = address.getAddress().isAnyLocalAddress() ? null : cma.opener.forBind(this, address);
        cma.lock.run(() -> {
            require("bind", State.IDLE);
            if (chosen != null) {
                chosen.requireOpen();
            }
            options.anyIpVersion = isJdkWildcard(address.getAddress());
            takePort(chosen == null ? address : onLinkOf(chosen, address), null);
            cmaDevice = chosen;
        });
    }

    /** Takes the state lock, before and after any devices are opened. */
    public void listen(int backlog) {
        Checks.range("backlog", backlog, 0, Integer.MAX_VALUE);
        cma.lock.run(() -> {
            require("listen on", State.IDLE, State.ADDRESS_BOUND);
            if (state == State.IDLE) {
                tryReclassify();
                takePort(ANY_IPV4, null);
            }
            checkMayListen();
        });
        ListenerPorts ports = ListenerPorts.open(this);
        cma.lock.run(() -> {
            try (Cleanup cleanup = new Cleanup()) {
                cleanup.add(ports::close);
                checkMayListen();
                options.reuseAddress = false;
                listenState = new ListenState(this, backlog, ports);
                cma.listeners.add(listenState);
                state = State.LISTEN;
                cleanup.dismiss();
            }
        });
    }

    public void listenOrClose(InetSocketAddress address, int backlog) {
        try (Cleanup cleanup = new Cleanup()) {
            cleanup.add(refCount::close);
            cma.lock.run(this::reclassify);
            bind(address);
            listen(backlog);
            cleanup.dismiss();
        }
    }

    public void resolveAddress(InetSocketAddress destination, long timeoutNs) {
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
        resolver.resolveAddress(cmaDevice == null ? destination : onLinkOf(cmaDevice, destination), timeoutNs);
    }

    void settleOn(CmaDevice found) {
        cmaDevice = found;
        local = new InetSocketAddress(found.address(), localAddress().getPort());
    }

    /** Takes the state lock. Closes the queue pair if the id cannot use it. */
    public QueuePair adopt(QueuePair created) {
        try {
            cma.lock.run(() -> prepare(created));
            return created;
        } catch (RuntimeException e) {
            created.close();
            throw e;
        }
    }

    public QpAttributes attributes(QpState next) {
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

    public void connect(ConnectParameters parameters, long timeoutNs) {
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

    public IdProtocol<?> protocol(String command) {
        require(command, State.CONNECT, State.DISCONNECT);
        return present(protocol, "peer");
    }

    public RcIdProtocol rcProtocol(String command) {
        if (protocol(command) instanceof RcIdProtocol protocol) {
            return protocol;
        }
        throw new IllegalStateException("cannot " + command + " " + this + ": it has no connection");
    }

    public void disconnect() {
        if (state != State.CLOSED && state != State.DEVICE_REMOVAL) {
            rcProtocol("disconnect").disconnect();
        }
    }

    public void join(InetAddress group, boolean sendOnly) {
        if (portSpace != PortSpace.UDP) {
            throw new IllegalStateException("only an id of the UDP port space can join a group");
        }
        require("join a group with", State.ADDRESS_BOUND, State.ADDRESS_RESOLVED, State.ROUTE_RESOLVED);
        requireDevice();
        resolver.join(group, sendOnly);
    }

    void deviceRemoved(CmaDevice removed) {
        if (listenState != null) {
            listenState.deviceRemoved(removed);
        }
        if (removed.equals(cmaDevice)) {
            failQueuePair();
            abandonSession();
            if (!isClosed()) {
                state = State.DEVICE_REMOVAL;
                withdraw();
                CmError cause = CmError.noDevice("the device on " + show(removed.address()) + " was closed");
                events.post(new IdEvent(CmEvent.Type.DEVICE_REMOVAL, this).withError(cause));
            }
        }
    }

    /** Gives up the port and any resolution under way. */
    void withdraw() {
        resolver.cancel();
        if (listenState != null) {
            cma.listeners.remove(listenState);
            listenState.ports.close();
        }
        if (local != null) {
            cma.ports.release(this, localAddress().getPort());
        }
    }

    void record(String step, String failure) {
        InetSocketAddress from = local;
        InetSocketAddress to = remote;
        FlightEvents.connection(step, from == null ? "" : show(from), to == null ? "" : show(to), failure);
    }

    void abandonSession() {
        if (protocol != null) {
            if (FlightEvents.areOn()) {
                record("CLOSED", "");
            }
            protocol.abandon();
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

    @Override
    public String toString() {
        InetSocketAddress from = local;
        InetSocketAddress to = remote;
        return portSpace + " id" + (from == null ? "" : " " + show(from)) + (to == null ? "" : " to " + show(to));
    }

    private static InetSocketAddress onLinkOf(CmaDevice cmaDevice, InetSocketAddress address) {
        return new InetSocketAddress(Addresses.seenFrom(cmaDevice.address(), address.getAddress()), address.getPort());
    }

    /** That of {@code new InetSocketAddress(port)}. A 0.0.0.0 that someone has written out means IPv4, as on Linux. */
    @SuppressWarnings("ReferenceEquality")
    private static boolean isJdkWildcard(InetAddress address) {
        return address == new InetSocketAddress(0).getAddress();
    }

    private void checkMayListen() {
        require("listen on", State.ADDRESS_BOUND);
        if (cmaDevice != null && cmaDevice.clientOnly) {
            throw new RdmaException(
                    Reason.IN_USE,
                    "cannot listen on " + show(localAddress()) + ": UDP port "
                            + cma.rxe.deviceOptions().udpPort() + " there is in use by another program or device");
        }
        cma.ports.requireNoConflict(this, localAddress(), false);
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
