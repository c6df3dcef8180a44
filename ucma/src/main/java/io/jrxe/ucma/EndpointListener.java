package io.jrxe.ucma;

import static io.jrxe.internal.runtime.Logging.LOG;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.cma.PortSpace;
import io.jrxe.internal.connection.Connection;
import io.jrxe.internal.endpoint.AsyncQueue;
import io.jrxe.internal.endpoint.EndpointRuntime;
import io.jrxe.internal.endpoint.Promise;
import io.jrxe.internal.runtime.CloseOnce;
import io.jrxe.internal.runtime.Failures;
import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.wire.Addresses;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Takes clients on a CM port (librdmacm: a passive {@code rdma_create_ep} and {@code rdma_listen}). Get one from {@link
 * Endpoints#listen}. Thread safe. Waits fail with {@link RdmaException}: {@code TIMED_OUT}, which loses no client, or
 * {@code DISCONNECTED} once the listener is closed.
 */
public final class EndpointListener implements AutoCloseable {

    private final Endpoints owner;
    private final EndpointRuntime runtime;
    private final EndpointOptions options;
    private final AsyncQueue<ConnectRequest> requests;
    private final CloseOnce closing;

    /** Stands for its clients, and keeps no closed listener alive. */
    private final Object peerGroup = new Object();

    private final CmId id;
    private final InetSocketAddress address;

    EndpointListener(Endpoints owner, EndpointRuntime runtime, InetSocketAddress wanted, EndpointOptions options) {
        this.owner = owner;
        this.runtime = runtime;
        this.options = options;
        closing = new CloseOnce(runtime.scheduler);
        requests = new AsyncQueue<>(runtime.newLock("endpoint inbox"), options.backlog());
        id = owner.connectionManager().createId(PortSpace.TCP, this::onEvent);
        try {
            id.reclassifyForListen();
            Connection.setDriver(id, peerGroup);
            options.configure(id);
            id.bind(wanted);
            address = id.localAddress();
            id.listen(0);
        } catch (RuntimeException e) {
            id.close();
            throw e;
        }
    }

    /** The IP address and CM port, which was chosen for you if you gave 0. */
    public InetSocketAddress localAddress() {
        return address;
    }

    /**
     * The domain that this listener's endpoints share: register a file here once, for all its clients and no other peer.
     *
     * @throws IllegalStateException for a wildcard listener, which has one on each device: take {@link
     *     Endpoint#protectionDomain} from a request's endpoint
     */
    public ProtectionDomain protectionDomain() {
        if (!id.hasDevice()) {
            throw new IllegalStateException(
                    "The " + this + " has no one device; ask a request's endpoint for its domain");
        }
        return Objects.requireNonNullElseGet(
                options.protectionDomain(),
                () -> owner.requireOpen(id.device()).subdomains.of(peerGroup));
    }

    /** Accepts the next client, whoever it is. One that has given up meanwhile is skipped. */
    public Endpoint accept(Duration timeout) throws InterruptedException {
        long deadlineNs = runtime.scheduler.nanoTime() + Nanos.of(timeout);
        for (Duration left = timeout; ; left = Duration.ofNanos(deadlineNs - runtime.scheduler.nanoTime())) {
            ConnectRequest request = nextRequest(left);
            try (request) {
                return request.accept();
            } catch (RdmaException e) {
                if (e.reason() != Reason.DISCONNECTED && e.reason() != Reason.REJECTED) {
                    throw e;
                }
            }
        }
    }

    /** Takes the next request, for you to look at and answer ({@code rdma_get_request}). */
    public ConnectRequest nextRequest(Duration timeout) throws InterruptedException {
        Promise<ConnectRequest> promise = requests.take(runtime.newBlockingCall(timeout));
        return promise.await(
                Nanos.of(timeout), timeout, within -> "No client came to " + Addresses.showNamed(address) + within);
    }

    /** {@link #nextRequest} as a future. */
    public CompletableFuture<ConnectRequest> nextRequestAsync() {
        return requests.take(runtime.newFuture(options.executor()));
    }

    /**
     * Hands every request to the handler, on the options' executor, until the listener is closed. Several may run at
     * once; {@link EndpointOptions.Builder#executor} says how many. If the handler throws, that is logged, and its request
     * is closed.
     */
    public void serve(Consumer<ConnectRequest> handler) {
        new Server(handler).takeNext();
    }

    /** Frees the port, and rejects the requests that nobody has taken. Accepted endpoints stay open. */
    @Override
    public void close() {
        id.close();
        shut(new RdmaException(Reason.DISCONNECTED, "The " + this + " is closed"));
    }

    @Override
    public String toString() {
        return "listener on " + Addresses.showNamed(address);
    }

    private void shut(RdmaException cause) {
        closing.run(() -> {
            for (ConnectRequest request : requests.shut(cause)) {
                requests.withdraw(request);
                request.close();
            }
            owner.forget(this);
        });
    }

    private boolean onEvent(CmEvent event) {
        if (event.type() == CmEvent.Type.CONNECT_REQUEST) {
            Connection connection = owner.adopt(event);
            ConnectRequest request = new ConnectRequest(owner, connection, options, peerGroup, event);
            if (requests.offer(request)) {
                var unused = connection.ended.thenRun(() -> requests.withdraw(request));
            } else {
                connection.end(new RdmaException(Reason.LIMIT, "The backlog is full"));
            }
            return true;
        }
        RdmaException failure = event.failure();
        if (failure != null) {
            runtime.later(() -> shut(failure));
        }
        return failure == null;
    }

    /** Asks for the next request as it begins on one. No want of memory may break that chain. */
    @SuppressWarnings("UnnecessaryLambda") // made beforehand, for that reason
    private final class Server {
        private final Consumer<ConnectRequest> handler;
        private final Runnable takeNext = this::takeNext;
        private final Runnable takeNextSurely = () -> Failures.retry(takeNext);
        private final Runnable takeNextLater = () -> runtime.later(takeNextSurely);

        Server(Consumer<ConnectRequest> handler) {
            this.handler = handler;
        }

        void takeNext() {
            Promise<ConnectRequest> next = runtime.newFuture(options.executor());
            var unused = next.thenAccept(this::handle);
            var unusedSame = requests.take(next);
        }

        private void handle(ConnectRequest request) {
            Failures.retry(takeNextLater);
            try {
                handler.accept(request);
            } catch (RdmaException e) {
                request.close();
                LOG.log(Level.INFO, "The " + request + " failed: " + e.getMessage());
            } catch (RuntimeException | Error e) {
                request.close();
                LOG.log(Level.ERROR, "The handler of the " + request + " failed", e);
            }
        }
    }
}
