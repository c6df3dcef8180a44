package io.jrxe.tools.common;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.cma.ConnectionManager;
import io.jrxe.cma.PortSpace;
import io.jrxe.ucma.EventFile;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.Mtu;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** rdma_cm as a sequence of blocking calls: an event file whose events are sorted by id. For one thread. */
public final class Cm implements AutoCloseable {
    // Only a peer that has begun to answer can outlast the deadline of a connect.
    private static final Duration OUTCOME = Timeouts.SILENCE;

    private final Host host;
    private final ConnectionManager manager;
    private final EventFile file;
    private final Deque<CmEvent> requests = new ArrayDeque<>();
    private final Map<CmId, Deque<CmEvent>> unread = new HashMap<>();

    private Cm(Host host, ConnectionManager manager) {
        this.host = host;
        this.manager = manager;
        file = EventFile.open(manager);
    }

    public static Cm open(Host host) {
        return new Cm(host, host.own(ConnectionManager.create(host.rxe())));
    }

    /** Moves ids to an event file of their own. Closing the result closes them. */
    public Cm migrate(List<CmId> ids) {
        Cm other = new Cm(host, manager);
        for (CmId id : ids) {
            other.file.migrate(id);
            other.unread(id).addAll(unread(id));
            unread.remove(id);
        }
        return other;
    }

    Host host() {
        return host;
    }

    public ConnectionManager manager() {
        return manager;
    }

    public CmId listen(PortSpace space, int port) {
        return file.listen(space, listenAddress(port), 0);
    }

    /** The address that the user chose, or else the wildcard. */
    public InetSocketAddress listenAddress(int port) {
        Failure.requireRange("-p", port, 0, DeviceFlags.MAX_PORT);
        InetAddress chosen = host.chosenAddress(null);

        return new InetSocketAddress(chosen == null ? Addresses.ANY_IPV6 : chosen, port);
    }

    /** Tells the user, and scripts that wait to start a client, that the server is ready. */
    public void announce(CmId listener) {
        announce(listener.localAddress().getPort());
    }

    public void announce(int port) {
        String devices = host.rxe().devices().stream()
                .map(device -> Addresses.text(device.address()))
                .collect(Collectors.joining(", "));
        host.note("listening on rdma_cm port " + port + " at " + (devices.isEmpty() ? "every address" : devices));
    }

    /** Waits for a connection request, for as long as it takes. */
    public CmId awaitClient() throws InterruptedException {
        while (requests.isEmpty()) {
            sort(file.await(Timeouts.SILENCE));
        }
        return requests.remove().id();
    }

    /** Waits for one more request from a client that has connected before. */
    public CmId awaitClientAgain(Peer client) throws InterruptedException {
        long deadline = System.nanoTime() + Timeouts.SILENCE.toNanos();
        while (requests.isEmpty()) {
            if (client.hasLeft()) {
                throw Timeouts.departure(client);
            }
            if (System.nanoTime() - deadline > 0) {
                throw Timeouts.silence(client, Timeouts.SILENCE);
            }
            sort(requests.isEmpty() ? file.await(Timeouts.GLANCE) : null);
        }
        return requests.remove().id();
    }

    /** An id that has a device from which the destination can be reached. */
    public CmId resolveAddress(PortSpace space, InetSocketAddress destination, Consumer<CmId> options)
            throws InterruptedException {
        CmId id = file.createId(space);
        id.setPeerUdpPort(host.serverUdpPort());
        options.accept(id);
        InetAddress source = host.chosenAddress(destination.getAddress());

        if (source == null) {
            id.resolveAddress(destination, Timeouts.FIRST_ANSWER);
        } else {

            id.resolveAddress(new InetSocketAddress(source, 0), destination, Timeouts.FIRST_ANSWER);
        }
        await(id, CmEvent.Type.ADDRESS_RESOLVED);
        return id;
    }

    /** An id that is ready to connect, once it has a queue pair. */
    public CmId resolve(PortSpace space, String server, int port, Consumer<CmId> options) throws InterruptedException {
        Failure.requireRange("-p", port, 1, DeviceFlags.MAX_PORT);
        CmId id = resolveAddress(space, new InetSocketAddress(host.resolve(server), port), options);
        id.resolveRoute();
        await(id, CmEvent.Type.ROUTE_RESOLVED);
        return id;
    }

    /** Connects, with room for so many messages of this size each way. */
    public CmConnection connect(CmId resolved, int depth, int size, ConnectParameters parameters)
            throws InterruptedException {
        CmConnection connection = new CmConnection(this, resolved, depth, size);
        tryConnect(resolved, parameters).expect(CmEvent.Type.ESTABLISHED);
        return connection;
    }

    /** A device on this address whose own UDP port is open, as datagrams and queue pairs that are connected by hand need. */
    public Device deviceWithPort(InetAddress local) {
        CmId id = file.createId(PortSpace.UDP);
        id.bind(new InetSocketAddress(local, 0));
        return id.device();
    }

    /** What the route to an id's peer carries. A connection that Linux asked for may have a larger MTU. */
    public Mtu routeMtu(CmId id) throws InterruptedException {
        return Routes.pathMtu(manager, id.device(), id.remoteAddress().getAddress());
    }

    /** Returns the outcome, which may be a refusal. */
    public CmEvent tryConnect(CmId id, ConnectParameters parameters) throws InterruptedException {
        id.connect(parameters, Timeouts.FIRST_ANSWER);
        return next(id);
    }

    public void accept(CmId id, ConnectParameters parameters) throws InterruptedException {
        id.accept(parameters);
        if (id.portSpace() == PortSpace.TCP) {
            await(id, CmEvent.Type.ESTABLISHED);
        }
    }

    public CmEvent await(CmId id, CmEvent.Type type) throws InterruptedException {
        return next(id).expect(type);
    }

    /** Whether a connection has been ended, by either side. Never blocks. */
    public boolean hasEnded(CmId established) {
        return hasEvent(established);
    }

    /** Gives the peer so long to disconnect, and answers it. Returns whether it did. */
    public boolean awaitDisconnects(List<CmId> ids, Duration timeout) throws InterruptedException {
        long deadline = System.nanoTime() + timeout.toNanos();
        boolean all = true;
        for (CmId id : ids) {
            all &= awaitAny(id, deadline);
            id.disconnect();
        }
        return all;
    }

    /** Disconnects, and gives the peer a moment to answer. */
    public void disconnect(List<CmId> ids) throws InterruptedException {
        ids.forEach(CmId::disconnect);
        awaitDisconnects(ids, Timeouts.CLOSE);
    }

    @Override
    public void close() {
        file.close();
    }

    private CmEvent next(CmId id) throws InterruptedException {
        if (!awaitAny(id, System.nanoTime() + OUTCOME.toNanos())) {
            throw Timeouts.silence(Peer.unwatched(Addresses.text(id.remoteAddress())), OUTCOME);
        }
        return unread(id).remove();
    }

    private boolean awaitAny(CmId id, long deadline) throws InterruptedException {
        while (!hasEvent(id)) {
            long leftNs = deadline - System.nanoTime();
            if (leftNs <= 0) {
                return false;
            }
            sort(file.await(Duration.ofNanos(leftNs)));
        }
        return true;
    }

    private boolean hasEvent(CmId id) {
        for (CmEvent event = file.poll(); event != null; event = file.poll()) {
            sort(event);
        }
        return !unread(id).isEmpty();
    }

    private void sort(@Nullable CmEvent event) {
        if (event == null) {
            return;
        }
        file.acknowledge(event);
        switch (event.type()) {
            case CONNECT_REQUEST -> requests.add(event);
            case TIMEWAIT_EXIT, ADDRESS_CHANGE -> {}
            default -> unread(event.id()).add(event);
        }
    }

    private Deque<CmEvent> unread(CmId id) {
        return unread.computeIfAbsent(id, first -> new ArrayDeque<>());
    }
}
