package io.jrxe.cma;

import static java.util.Objects.requireNonNull;

import io.jrxe.internal.Checks;
import io.jrxe.internal.cma.CmIdPrivate;
import io.jrxe.internal.cma.CmInternals;
import io.jrxe.internal.cma.IdEvent;
import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.wire.Addresses;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.QpAttributes;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.RdmaException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One end of a connection, a listener, or a datagram endpoint: what a socket is to TCP ({@code rdma_cm_id}).
 *
 * <p>A client calls {@link #resolveAddress}, {@link #resolveRoute}, {@link #createQueuePair} and {@link #connect}, each
 * after the event of the step before. A server gets a new id with each request, and calls {@link #createQueuePair} and
 * {@link #accept}. Every address here is an IP address and a port of the id's {@link PortSpace}, not a UDP port.
 *
 * <p>Thread safe, and only {@link #close} waits. A call in the wrong {@link State} throws {@link IllegalStateException}
 * or, once the device is gone, {@link RdmaException}. A value out of range throws {@link IllegalArgumentException}.
 */
public final class CmId implements AutoCloseable {

    static {
        CmInternals.ID.define(id -> id.inner);
    }

    /** Where an id stands. It may be ahead of the events that have been delivered. */
    public enum State {
        /** New. */
        IDLE,
        /** It has a local address and a port. */
        ADDRESS_BOUND,
        /** Its address is being resolved. */
        ADDRESS_QUERY,
        /** It has a device and a remote address. */
        ADDRESS_RESOLVED,
        /** Its route is being resolved. */
        ROUTE_QUERY,
        /** It can connect. */
        ROUTE_RESOLVED,
        /** It takes requests. */
        LISTEN,
        /** It is connecting or connected, or it failed to connect and cannot be used again. */
        CONNECT,
        /** Its connection has ended. */
        DISCONNECT,
        /** Its device was closed. */
        DEVICE_REMOVAL,
        /** It was closed. */
        CLOSED
    }

    final CmIdPrivate inner;

    CmId(CmIdPrivate inner) {
        this.inner = inner;
    }

    /** The kind of service. */
    public PortSpace portSpace() {
        return inner.portSpace;
    }

    /** Where the id stands now. */
    public State state() {
        return inner.state;
    }

    /** Tells whether {@link #device} has an answer. A wildcard listener has none. */
    public boolean hasDevice() {
        return inner.cmaDevice != null;
    }

    /** The device, once the id is bound to one address, resolved, or made for a request. */
    public Device device() {
        return inner.requireDevice().verbsDevice;
    }

    /** The local address and port, once the id has them ({@code rdma_get_local_addr}). */
    public InetSocketAddress localAddress() {
        return inner.localAddress();
    }

    /** The peer's address and port, once the id has them ({@code rdma_get_peer_addr}). */
    public InetSocketAddress remoteAddress() {
        return inner.remoteAddress();
    }

    /** The UDP port of the peer's device. */
    public int peerUdpPort() {
        return inner.cma.lock.get(() -> inner.options.peerUdpPort);
    }

    /**
     * The path MTU, once the route is resolved or a request for a connection has come. A client's may fall while it
     * connects, to what the server can carry.
     */
    public Mtu pathMtu() {
        return inner.pathMtu();
    }

    /** Tells whether {@link #queuePair} has an answer. */
    public boolean hasQueuePair() {
        return inner.queuePair != null;
    }

    /** The queue pair from {@link #createQueuePair}. */
    public QueuePair queuePair() {
        return inner.present(inner.queuePair, "queue pair");
    }

    /** The caller's own object. A request's id starts with the listener's. */
    public @Nullable Object context() {
        return inner.context;
    }

    /** Sets the caller's own object. */
    public void setContext(@Nullable Object context) {
        inner.context = context;
    }

    /**
     * Sets the handler of later events, as a request's callback does for the new id.
     *
     * @throws IllegalStateException if the id belongs to an event file
     */
    public void setHandler(CmHandler handler) {
        if (inner.events.sink != null) {
            throw new IllegalStateException("the events of " + this + " go to an event file");
        }
        inner.events.handler = adapt(handler);
    }

    /**
     * Lets the id bind a port that others with this option hold ({@code RDMA_OPTION_ID_REUSEADDR}). A listener never
     * shares its port. It can be cleared only before {@link #bind}.
     */
    public void setReuseAddress(boolean reuse) {
        inner.cma.lock.run(() -> {
            if (inner.state == State.LISTEN || !reuse) {
                inner.require("set REUSEADDR on", State.IDLE);
            }
            inner.options.reuseAddress = reuse;
        });
    }

    /** Keeps an IPv6 wildcard from serving IPv4 too ({@code RDMA_OPTION_ID_AFONLY}). Set it before {@link #listen}. */
    public void setAddressFamilyOnly(boolean only) {
        inner.cma.lock.run(() -> {
            inner.require("set AFONLY on", State.IDLE, State.ADDRESS_BOUND);
            inner.options.addressFamilyOnly = only;
        });
    }

    /** Sets the traffic class, 0 to 255 ({@code RDMA_OPTION_ID_TOS}). A connection has its client's, both ways. */
    public void setTypeOfService(int typeOfService) {
        inner.cma.lock.run(() -> inner.options.typeOfService = Checks.range("type of service", typeOfService, 0, 255));
    }

    /**
     * Sets the queue pair's ACK timeout to 4.096 µs × 2<sup>code</sup>, or with 0 to none ({@code
     * RDMA_OPTION_ID_ACK_TIMEOUT}). A client's default is 17 (537 ms), and a server's is what its client asks for. Until an
     * end chooses a timeout or a retry count, a silent peer gets 30 seconds.
     */
    public void setAckTimeout(int code) {
        inner.cma.lock.run(() -> inner.options.ackTimeout = Checks.range("ACK timeout", code, 0, 31));
    }

    /**
     * Sets how long the peer waits when no receive is posted, as a code from 0 to 31 ({@code rdma_set_min_rnr_timer}).
     * The default is 12 (0.64 ms), where Linux has 0 (655 ms).
     */
    public void setMinRnrTimer(int code) {
        inner.cma.lock.run(() -> inner.options.minRnrTimer = Checks.range("RNR timer", code, 0, 31));
    }

    /** Lowers the path MTU that a client offers. Set it before {@link #resolveRoute}. */
    public void setMaxPathMtu(Mtu mtu) {
        inner.cma.lock.run(() -> inner.options.maxPathMtu = requireNonNull(mtu, "mtu"));
    }

    /** Sets the UDP port of a jrxe peer that has chosen one other than 4791. Set it before {@link #resolveAddress}. */
    public void setPeerUdpPort(int port) {
        inner.cma.lock.run(() -> {
            inner.require("set the peer's UDP port on", State.IDLE, State.ADDRESS_BOUND);
            inner.options.peerUdpPort = Checks.range("UDP port", port, 1, 65535);
        });
    }

    /**
     * Moves the id's handler lock, and those of a wildcard's per-device children, to the lock class of listeners. The
     * lock validator then knows that closing this id never waits for a connection's callback.
     *
     * <p><b>It must come first, before {@link #bind} and {@link #listen}</b>, and the id can then only listen. {@link
     * ConnectionManager#listen} does it for you, and so does {@link #listen} on an unused id.
     *
     * @throws IllegalStateException if the id was bound or otherwise used
     */
    public void reclassifyForListen() {
        inner.cma.lock.run(inner::reclassify);
    }

    /**
     * Takes a port, or with port 0 a free one ({@code rdma_bind_addr}). A concrete address also gives the id its
     * device, which is opened if need be.
     *
     * @throws RdmaException {@code IN_USE} if the port is taken, or a UDP port that the device must have; {@code
     *     ADDRESS_NOT_AVAILABLE} if the address is not this host's
     */
    public void bind(InetSocketAddress address) {
        inner.bind(address);
    }

    /**
     * Starts to take requests ({@code rdma_listen}). An unused id is first reclassified, and bound to 0.0.0.0 and a free
     * port. In {@link PortSpace#TCP} it takes the UDP port with its number too. A wildcard serves every address that it
     * covers, later ones too, and opens a device when a client comes to one. But if you have opened devices yourself, it
     * serves those alone.
     *
     * @param backlog how many requests may wait for their callback or reader, at most 1024, which 0 also means; the
     *     peers of further ones keep trying
     * @throws RdmaException {@code IN_USE} if the port is shared or another process has it, or if no device could be opened
     */
    public void listen(int backlog) {
        inner.listen(backlog);
    }

    /**
     * Finds the device that reaches a peer, and opens it if need be ({@code rdma_resolve_addr}). Toward this host, that
     * is a free 127.0.0.x or else a free UDP port. The result is {@code ADDRESS_RESOLVED} or {@code ADDRESS_ERROR}.
     *
     * @param timeout how long to wait for a link that is down
     * @throws IllegalArgumentException if the destination is unresolved, the wildcard, or of another IP version than
     *     the id's device
     */
    public void resolveAddress(InetSocketAddress destination, Duration timeout) {
        inner.cma.lock.run(() -> inner.resolveAddress(Addresses.resolved(destination), Nanos.of(timeout)));
    }

    /** Does {@link #bind}, then {@link #resolveAddress(InetSocketAddress, Duration)}. */
    public void resolveAddress(InetSocketAddress source, InetSocketAddress destination, Duration timeout) {
        bind(source);
        resolveAddress(destination, timeout);
    }

    /**
     * Finds the path MTU, which both the port and the host's route must carry ({@code rdma_resolve_route}). The result
     * is {@code ROUTE_RESOLVED} or {@code ROUTE_ERROR}.
     */
    public void resolveRoute() {
        inner.cma.lock.run(() -> {
            inner.require("resolve the route of", State.ADDRESS_RESOLVED);
            inner.resolver.resolveRoute();
        });
    }

    /**
     * Makes a queue pair that this id drives, and closes with itself ({@code rdma_create_qp}). An RC one is in INIT, so
     * receives can be posted; a UD one is ready to send.
     *
     * @param builder from a protection domain of {@link #device}, for the type of the {@link #portSpace}
     */
    public QueuePair createQueuePair(QueuePair.Builder builder) {
        return inner.adopt(builder.create());
    }

    /**
     * The attributes that take the caller's own queue pair to INIT, RTR or RTS ({@code rdma_init_qp_attr}). For RC, the
     * last two are known from {@code CONNECT_REQUEST} or {@code CONNECT_RESPONSE} on.
     */
    public QpAttributes queuePairAttributes(QpState next) {
        return inner.cma.lock.get(() -> inner.attributes(next));
    }

    /**
     * Asks the peer for a connection, or for the address of its datagram service ({@code rdma_connect}). The result is
     * {@code ESTABLISHED}, {@code CONNECT_RESPONSE}, {@code REJECTED}, {@code CONNECT_ERROR} or, when the timeout has
     * passed, {@code UNREACHABLE}.
     */
    public void connect(ConnectParameters parameters, Duration timeout) {
        inner.cma.lock.run(() -> inner.connect(parameters, Nanos.of(timeout)));
    }

    /**
     * Accepts a request ({@code rdma_accept}). The id's queue pair is ready to send on return. In the TCP port space,
     * {@code ESTABLISHED}, {@code REJECTED} or {@code UNREACHABLE} follows.
     *
     * @throws RdmaException {@code DISCONNECTED} if the peer has given up
     */
    public void accept(ConnectParameters parameters) {
        inner.cma.lock.run(() -> inner.protocol("accept").accept(parameters));
    }

    /**
     * Refuses a request or a {@code CONNECT_RESPONSE}, with reason 28 ({@code rdma_reject}). Close the id afterwards.
     *
     * @param privateData up to 148 bytes, or 136 in the UDP port space
     */
    public void reject(byte... privateData) {
        inner.cma.lock.run(() -> inner.protocol("reject").reject(privateData));
    }

    /**
     * Completes a connection after {@code CONNECT_RESPONSE} ({@code rdma_establish}). No event follows on this side.
     *
     * @throws RdmaException {@code DISCONNECTED} if the peer has given up
     */
    public void establish() {
        inner.cma.lock.run(() -> inner.rcProtocol("establish").establish());
    }

    /**
     * Tells an accepted id that data has reached the caller's own queue pair, which stands in for a lost confirmation
     * ({@code rdma_notify}). Harmless once established. The id's own queue pair needs no such help.
     */
    public void notifyEstablished() {
        inner.cma.lock.run(() -> inner.rcProtocol("notify").dataArrived());
    }

    /**
     * Moves the id's queue pair to the error state, which flushes its work, and tells the peer ({@code
     * rdma_disconnect}). Both sides get one {@code DISCONNECTED}: the peer at once, and this side when the peer
     * disconnects or closes too. Harmless on a connection that has ended, and on a closed id.
     */
    public void disconnect() {
        inner.cma.lock.run(inner::disconnect);
    }

    /**
     * Joins a multicast group, and attaches the id's queue pair ({@code rdma_join_multicast}). The id must be in the UDP
     * port space and have a device. The result is {@code MULTICAST_JOIN} or {@code MULTICAST_ERROR}.
     */
    public void join(InetAddress group) {
        inner.cma.lock.run(() -> inner.join(group, false));
    }

    /** Like {@link #join}, but receives nothing ({@code RDMA_MC_JOIN_FLAG_SENDONLY_FULLMEMBER}). */
    public void joinSendOnly(InetAddress group) {
        inner.cma.lock.run(() -> inner.join(group, true));
    }

    /** Undoes a join, and withdraws its event if no handler has had it ({@code rdma_leave_multicast}). */
    public void leave(InetAddress group) {
        inner.cma.lock.run(() -> {
            inner.requireUsable("leave a group with");
            inner.resolver.leave(group);
        });
    }

    /**
     * Ends the id in any state, with its queue pair and its undelivered requests, and tells the peer ({@code
     * rdma_destroy_id}). Harmless a second time.
     *
     * <p>It waits for the id's running callback, and after it none runs. Inside any callback it does not wait: no new
     * callback of the id begins, and the rest happens once the running ones have returned.
     */
    @Override
    public void close() {
        inner.refCount.close();
    }

    @Override
    public String toString() {
        return inner.toString();
    }

    static Predicate<IdEvent> adapt(CmHandler handler) {
        requireNonNull(handler, "handler");
        return event -> handler.onEvent(new CmEvent(event));
    }
}
