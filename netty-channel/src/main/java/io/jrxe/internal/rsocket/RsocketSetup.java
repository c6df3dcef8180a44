package io.jrxe.internal.rsocket;

import static java.util.Objects.requireNonNull;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.internal.connection.Connection;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.wire.Addresses;
import io.jrxe.verbs.ProtectionDomain;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.ConnectException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Puts an rsocket on a {@link Connection}, and tells the outcome as a socket would. Commands run on the stack's setup
 * thread and events on the manager's, and no caller waits for either.
 */
public final class RsocketSetup {

    private static final ConnectParameters NO_READS =
            ConnectParameters.defaults().withResponderResources(0).withInitiatorDepth(0);

    /** Fails with an {@link IOException}. Whoever gets the rsocket must close it. */
    public final CompletableFuture<Rsocket> established = new CompletableFuture<>();

    public final RsocketStack stack;

    private final RsocketOptions options;
    private volatile @Nullable Connection connection;
    private volatile @Nullable ConnectionData client;

    public RsocketSetup(RsocketStack stack, RsocketOptions options) {
        this.stack = stack;
        this.options = options;
    }

    /** Gives the address with its port. After a failure it may be tried again. */
    public CompletableFuture<InetSocketAddress> bind(InetSocketAddress local) {
        CompletableFuture<InetSocketAddress> bound = new CompletableFuture<>();
        stack.setup().execute(() -> {
            try {
                CmId id = clientConnection().id;
                id.bind(local);
                bound.complete(id.localAddress());
            } catch (RuntimeException | Error e) {
                bound.completeExceptionally(SocketErrors.of(e));
            }
        });
        return bound;
    }

    /** A timeout of 0 means none. */
    public void connect(InetSocketAddress remote, @Nullable InetSocketAddress local, int timeoutMs, Object eventLoop) {
        Duration timeout = timeoutMs == 0 ? Duration.ofNanos(Nanos.FOREVER / 2) : Duration.ofMillis(timeoutMs);
        stack.setup()
                .execute(() -> attempt(() -> {
                    Connection own = clientConnection();
                    Connection.setDriver(own.id, eventLoop);
                    var unused = own.routed.thenRun(() -> attempt(() -> sendRequest(own)));
                    own.resolve(withoutWildcard(remote), timeout, id -> configure(id, local));
                }));
    }

    /** Gives up, unless the rsocket is established. */
    public void cancel() {
        fail(new ClosedChannelException());
    }

    /** In the listener's callback: takes over a request, for {@link #accept}. */
    void adopt(CmEvent event, ConnectionData request) {
        client = request;
        follow(HeldId.adopt(stack, event.id(), this::fail), Connection.ofRequest(event, stack.setup()));
    }

    void accept() {
        Connection own = requireNonNull(connection);
        attempt(() -> own.command(() -> own.id.accept(open(own))));
    }

    private Connection clientConnection() {
        Connection own = connection;
        if (own == null) {
            HeldId held = HeldId.create(stack, event -> true, this::fail);
            own = Connection.ofClient(held.id, stack.setup());
            follow(held, own);
            own.id.setReuseAddress(options.reuseAddress);
        }
        return own;
    }

    private void follow(HeldId held, Connection own) {
        connection = own;
        var unused = own.ended.thenAccept(cause -> {
            held.close();
            established.completeExceptionally(SocketErrors.of(cause, own.hasTimedOut()));
        });
        if (established.isDone()) {
            own.abandon();
        }
    }

    private void configure(CmId id, @Nullable InetSocketAddress local) {
        id.setTypeOfService(options.typeOfService);
        id.setPeerUdpPort(options.peerUdpPort);
        if (local != null) {
            id.bind(local);
        }
    }

    private void sendRequest(Connection own) {
        own.command(() -> own.id.connect(open(own), own.timeLeft()));
    }

    /** Makes the rsocket, and returns what tells the peer of it. */
    private ConnectParameters open(Connection own) {
        ProtectionDomain domain = own.id.device().createProtectionDomain();
        try (Cleanup cleanup = new Cleanup()) {
            cleanup.add(domain::close);
            Rsocket rsocket = new Rsocket(own, domain, options);
            own.attach(new StreamProtocol(own, domain, rsocket));
            cleanup.dismiss();
            return NO_READS.withPrivateData(rsocket.describe());
        }
    }

    private void attempt(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException | Error e) {
            fail(SocketErrors.of(e));
        }
    }

    /** Once it is established, the rsocket learns of trouble from its queue pair. */
    private void fail(IOException cause) {
        if (established.completeExceptionally(cause)) {
            Optional.ofNullable(connection).ifPresent(Connection::abandon);
        }
    }

    private static InetSocketAddress withoutWildcard(InetSocketAddress remote) {
        InetAddress address = remote.getAddress();
        return address.isAnyLocalAddress()
                ? new InetSocketAddress(
                        address instanceof Inet6Address ? NetUtil.LOCALHOST6 : NetUtil.LOCALHOST4, remote.getPort())
                : remote;
    }

    private final class StreamProtocol implements Connection.Protocol {
        private final Connection own;
        private final ProtectionDomain domain;
        private final Rsocket rsocket;

        StreamProtocol(Connection own, ProtectionDomain domain, Rsocket rsocket) {
            this.own = own;
            this.domain = domain;
            this.rsocket = rsocket;
        }

        /** A stream that has ended by now still has its bytes and its cause to give. */
        @Override
        public void start() {
            try {
                ConnectionData request = client;
                rsocket.start(request != null ? request : ConnectionData.parse(own.peerData()));
            } catch (ProtocolException e) {
                fail(new ConnectException("Cannot use " + Addresses.showNamed(own.peer()) + ": " + e.getMessage()));
                return;
            }
            if (established.complete(rsocket)) {
                var unused = rsocket.ended.thenRunAsync(own::abandon, stack.setup());
            }
        }

        @Override
        public void onDisconnected() {
            rsocket.onDisconnected();
        }

        @Override
        public void finish() {
            domain.close();
            if (!established.isDone() || established.isCompletedExceptionally()) {
                rsocket.reset(); // nobody will read it
            }
        }
    }
}
