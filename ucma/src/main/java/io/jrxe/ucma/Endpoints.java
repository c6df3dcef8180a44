package io.jrxe.ucma;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.ConnectionManager;
import io.jrxe.cma.PortSpace;
import io.jrxe.internal.Internals;
import io.jrxe.internal.cma.CmInternals;
import io.jrxe.internal.connection.Connection;
import io.jrxe.internal.device.DeviceContext;
import io.jrxe.internal.device.SocketLinks;
import io.jrxe.internal.endpoint.Connector;
import io.jrxe.internal.endpoint.EndpointDevice;
import io.jrxe.internal.endpoint.EndpointRuntime;
import io.jrxe.internal.endpoint.Promise;
import io.jrxe.internal.endpoint.Shutdowns;
import io.jrxe.internal.lockdep.TrackedLock;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.runtime.CloseOnce;
import io.jrxe.internal.runtime.SystemScheduler;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.Rxe;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The easy way in: listens and connects, and opens devices as they are needed (librdmacm: {@code rdma_create_ep}). One
 * is enough for a process. Thread safe.
 *
 * <pre>{@code
 * try (Endpoints rdma = Endpoints.create();
 *         Endpoint server = rdma.connect(new InetSocketAddress("localhost", 7471), timeout)) {
 *     server.send(UTF_8.encode("hello"), timeout);
 *     System.out.println(server.receive(timeout).text());
 * }
 * }</pre>
 *
 * <p>A listener takes the UDP port that has its number, and leaves the TCP port free. Once this is
 * closed, its methods throw {@link IllegalStateException}.
 */
public final class Endpoints implements AutoCloseable {
    /** The callers that share a lane keep about two processors busy. Rows: {@code endpoint callers-16 callers-200}. */
    private static final int CALLER_GROUPS = Math.max(1, Runtime.getRuntime().availableProcessors() / 2);

    private final AtomicInteger clients = new AtomicInteger();
    private final ConnectionManager manager;
    private final Runnable closeOwned;
    private final EndpointRuntime runtime;
    private final Set<Connection> connections = ConcurrentHashMap.newKeySet();
    private final Set<EndpointListener> listeners = ConcurrentHashMap.newKeySet();
    private final CloseOnce closing;
    private final TrackedLock devicesLock;
    private final Map<Device, EndpointDevice> devices = new HashMap<>();
    private final Runnable managerWatch;
    private final Runnable deviceWatch;
    private volatile boolean shuttingDown;

    private Endpoints(ConnectionManager manager, Runnable closeOwned) {
        this.manager = manager;
        this.closeOwned = closeOwned;
        runtime = new EndpointRuntime(manager.rxe());
        closing = new CloseOnce(runtime.scheduler);
        devicesLock = runtime.newLock("endpoint devices");
        deviceWatch = runtime.stack.watch(this::forget);
        try {
            managerWatch = CmInternals.MANAGER.of(manager).onClose(this::closeChildren);
        } catch (IllegalStateException closed) {
            deviceWatch.run();
            throw closed;
        }
    }

    /**
     * Makes an {@link Rxe} and a connection manager of its own, and closes them with itself. If JMX is not running yet,
     * a device's counters appear there a second after it opens.
     */
    public static Endpoints create() {
        // Loading Netty takes a cold JVM as long as all that comes before the first device.
        SystemScheduler.daemons("start").newThread(SocketLinks::loadNetty).start();
        Rxe rxe = Rxe.create();
        Internals.STACK.of(rxe).deferJmx();
        return new Endpoints(ConnectionManager.create(rxe), rxe::close);
    }

    /**
     * Works on your {@link Rxe}, such as one with device options or a simulated host, and closes with it.
     *
     * @throws RdmaException {@code IN_USE} if it has a connection manager on an open device: pass that instead
     */
    public static Endpoints create(Rxe rxe) {
        ConnectionManager manager = ConnectionManager.create(rxe);
        return new Endpoints(manager, manager::close);
    }

    /** Works beside your other ids on this connection manager, and closes with it. */
    public static Endpoints create(ConnectionManager manager) {
        return new Endpoints(manager, () -> {});
    }

    /** {@link #listen(InetSocketAddress, EndpointOptions)} with the default options. */
    public EndpointListener listen(InetSocketAddress address) {
        return listen(address, EndpointOptions.defaults());
    }

    /**
     * Listens on one local address, or with the wildcard on all.
     *
     * @throws RdmaException {@code IN_USE} or {@code ADDRESS_NOT_AVAILABLE}
     */
    public EndpointListener listen(InetSocketAddress address, EndpointOptions options) {
        requireOpen();
        EndpointListener listener = new EndpointListener(this, runtime, address, options);
        listeners.add(listener);
        if (isEnding()) {
            listener.close();
        }
        return listener;
    }

    /** {@link #connect(InetSocketAddress, EndpointOptions, Duration)} with the default options. */
    public Endpoint connect(InetSocketAddress server, Duration timeout) throws InterruptedException {
        return connect(server, EndpointOptions.defaults(), timeout);
    }

    /**
     * Connects to a listener.
     *
     * @throws RdmaException {@code REJECTED} if nothing listens there or the server refuses; {@code UNREACHABLE} if
     *     there is no route, or no answer in time
     * @throws IllegalArgumentException if the address is unresolved or the wildcard
     */
    public Endpoint connect(InetSocketAddress server, EndpointOptions options, Duration timeout)
            throws InterruptedException {
        return Connector.await(connect(runtime.newBlockingCall(timeout), server, options, timeout), timeout, server);
    }

    /** {@link #connect(InetSocketAddress, EndpointOptions, Duration)} as a future, which a cancel gives up. */
    public CompletableFuture<Endpoint> connectAsync(
            InetSocketAddress server, EndpointOptions options, Duration timeout) {
        return connect(runtime.newFuture(options.executor()), server, options, timeout);
    }

    /**
     * Makes an endpoint that {@link Endpoint#connect} will connect. It only probes the way, which the server's program
     * does not see. Use it to register memory or post receives first, or to read the private data of a rejection.
     *
     * @throws RdmaException {@code UNREACHABLE} if there is no route
     */
    public Endpoint prepare(InetSocketAddress server, EndpointOptions options, Duration timeout)
            throws InterruptedException {
        Promise<Endpoint> promise = runtime.newBlockingCall(timeout);
        Connection connection = resolve(server, options, timeout);
        CompletableFuture<Endpoint> made = connection.routed.thenApply(routed -> newClient(routed, options));
        return Connector.await(Connector.follow(promise, connection, made), timeout, server);
    }

    /**
     * The domain for what is meant for everyone: the peer of any endpoint on this device can reach its regions, be it a
     * client or a server, unless that endpoint's options name a domain from elsewhere. Do not close it.
     */
    public ProtectionDomain protectionDomain(Device device) {
        return requireOpen(device).domain;
    }

    /** The connection manager, and through it the {@link Rxe} with its devices, counters and captures. */
    public ConnectionManager connectionManager() {
        return manager;
    }

    /**
     * Closes the listeners, {@linkplain Endpoint#shutdown shuts down} all endpoints at once, and then closes. It is closed
     * however the call ends.
     *
     * @return whether every endpoint finished its requests in time
     */
    public boolean shutdown(Duration timeout) throws InterruptedException {
        try {
            shuttingDown = true;
            List.copyOf(listeners).forEach(EndpointListener::close);
            return Shutdowns.await(Shutdowns.begin(runtime.newPromise(), List.copyOf(connections), timeout), timeout);
        } finally {
            close();
        }
    }

    /** Closes every listener and endpoint, and the shared domains. */
    @Override
    public void close() {
        Cleanup.runAll(this::closeChildren, managerWatch, closeOwned);
    }

    /** In a listener's callback: takes charge of a request's id. */
    Connection adopt(CmEvent request) {
        return track(Connection.ofRequest(request, runtime::later));
    }

    Endpoint newEndpoint(Connection connection, EndpointOptions options, Object peerGroup) {
        return new Endpoint(
                runtime,
                connection,
                connection.whileOpen(() -> endpointDevice(connection.id.device())),
                options,
                peerGroup);
    }

    EndpointDevice requireOpen(Device device) {
        if (device.isClosed()) {
            throw new IllegalStateException("The " + device + " is closed");
        }
        return endpointDevice(device);
    }

    void forget(EndpointListener listener) {
        listeners.remove(listener);
    }

    private Promise<Endpoint> connect(
            Promise<Endpoint> promise, InetSocketAddress server, EndpointOptions options, Duration timeout) {
        Connection connection = resolve(server, options, timeout);
        return Connector.follow(
                promise,
                connection,
                connection.routed.thenCompose(
                        routed -> newClient(routed, options).startConnecting(routed.timeLeft(), new byte[0])));
    }

    /** Connections to one server share a domain, so its regions still serve after a reconnect. */
    private Endpoint newClient(Connection connection, EndpointOptions options) {
        return newEndpoint(connection, options, List.of(connection.peer(), connection.id.peerUdpPort()));
    }

    private Connection resolve(InetSocketAddress server, EndpointOptions options, Duration timeout) {
        requireOpen();
        Connection connection =
                track(Connection.ofClient(manager.createId(PortSpace.TCP, event -> true), runtime::later));
        try {
            Connection.setDriver(connection.id, Math.floorMod(clients.getAndIncrement(), CALLER_GROUPS));
            connection.resolve(server, timeout, options::configure);
        } catch (RuntimeException e) {
            connection.close();
            throw e;
        }
        return connection;
    }

    private Connection track(Connection connection) {
        connections.add(connection);
        var unused = connection.ended.thenRun(() -> connections.remove(connection));
        if (isEnding()) {
            connection.close();
        }
        return connection;
    }

    private EndpointDevice endpointDevice(Device device) {
        return devicesLock.get(() -> {
            requireOpen();
            if (!device.rxe().devices().contains(device)) {
                throw new RdmaException(RdmaException.Reason.DISCONNECTED, "The " + device + " was closed");
            }
            return devices.computeIfAbsent(device, fresh -> new EndpointDevice(runtime, fresh));
        });
    }

    private void forget(DeviceContext device) {
        Optional.ofNullable(devicesLock.<@Nullable EndpointDevice>get(() -> devices.remove((Device) device.handle)))
                .ifPresent(EndpointDevice::onDeviceClosing);
    }

    private void closeChildren() {
        closing.run(() -> {
            deviceWatch.run();
            List.copyOf(listeners).forEach(EndpointListener::close);
            List.copyOf(connections).forEach(Connection::close);
            devicesLock.run(() -> {
                devices.values().forEach(EndpointDevice::close);
                devices.clear();
            });
            runtime.close();
        });
    }

    private boolean isEnding() {
        return shuttingDown || closing.hasBegun();
    }

    private void requireOpen() {
        if (isEnding()) {
            throw new IllegalStateException("These Endpoints are closed");
        }
    }
}
