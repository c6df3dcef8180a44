package io.jrxe.internal.rsocket;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectParameters;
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
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Takes one rsocket's id from its bind or request to its close. Commands run on the stack's setup thread and events on
 * the manager's, and no caller waits for either.
 */
public final class RsocketSetup {
    /** A server on this host that has been silent for this long may not be there at all. */
    private static final long PROBE_AFTER_NS = MILLISECONDS.toNanos(100);

    private static final ConnectParameters NO_READS =
            ConnectParameters.defaults().withResponderResources(0).withInitiatorDepth(0);

    /** Fails with an {@link IOException}. Whoever gets the rsocket must close it. */
    public final CompletableFuture<Rsocket> established = new CompletableFuture<>();

    private final RsocketStack stack;
    private final RsocketOptions options;
    private final AtomicBoolean released = new AtomicBoolean();
    private volatile @Nullable HeldId held;
    private volatile @Nullable ProtectionDomain domain;
    private volatile @Nullable Rsocket rsocket;
    private volatile @Nullable ConnectionData client;
    private volatile long deadlineNs;

    public RsocketSetup(RsocketStack stack, RsocketOptions options) {
        this.stack = stack;
        this.options = options;
    }

    /** Gives the address with its port. After a failure it may be tried again. */
    public CompletableFuture<InetSocketAddress> bind(InetSocketAddress local) {
        CompletableFuture<InetSocketAddress> bound = new CompletableFuture<>();
        stack.setup().execute(() -> {
            try {
                CmId id = clientId().id;
                id.bind(local);
                bound.complete(id.localAddress());
            } catch (RuntimeException | Error e) {
                bound.completeExceptionally(SocketErrors.of(e));
            }
        });
        return bound;
    }

    /** A timeout of 0 means none. */
    public void connect(InetSocketAddress remote, @Nullable InetSocketAddress local, int timeoutMs) {
        stack.setup()
                .execute(() -> attempt(() -> {
                    HeldId own = clientId();
                    deadlineNs = own.rxe().scheduler.nanoTime()
                            + (timeoutMs == 0 ? Nanos.FOREVER / 2 : MILLISECONDS.toNanos(timeoutMs));
                    own.id.setTypeOfService(options.typeOfService);
                    own.id.setPeerUdpPort(options.peerUdpPort);
                    if (local != null) {
                        own.id.bind(local);
                    }
                    own.id.resolveAddress(withoutWildcard(remote), timeLeft());
                }));
    }

    /** Gives up, unless the rsocket is established. */
    public void cancel() {
        fail(new ClosedChannelException());
    }

    /** In the listener's callback: takes over a request, for {@link #accept}. */
    void adopt(CmId id, ConnectionData request) {
        client = request;
        held = HeldId.adopt(stack, id, this::onEvent, this::fail);
    }

    void accept() {
        attempt(() -> id().accept(NO_READS.withPrivateData(open().describe())));
    }

    private HeldId clientId() {
        HeldId own = held;
        if (own == null) {
            own = HeldId.create(stack, this::onEvent, this::fail);
            held = own;
            own.id.setReuseAddress(options.reuseAddress);
        }
        if (released.get()) {
            own.close();
        }
        return own;
    }

    private CmId id() {
        return requireNonNull(held).id;
    }

    private boolean onEvent(CmEvent event) {
        attempt(() -> {
            Rsocket current = rsocket;
            IOException failure = SocketErrors.of(event);
            if (event.type() == CmEvent.Type.DISCONNECTED && current != null) {
                current.onDisconnected();
            } else if (failure != null) {
                fail(failure);
            } else if (event.type() == CmEvent.Type.ADDRESS_RESOLVED) {
                id().resolveRoute();
            } else if (event.type() == CmEvent.Type.ROUTE_RESOLVED) {
                id().connect(NO_READS.withPrivateData(open().describe()), timeLeft());
                var unused = requireNonNull(held).rxe().scheduler.schedule(PROBE_AFTER_NS, this::probeLater);
            } else if (event.type() == CmEvent.Type.ESTABLISHED) {
                onEstablished(event, requireNonNull(current));
            }
        });
        return true;
    }

    private Rsocket open() {
        ProtectionDomain own = id().device().createProtectionDomain();
        domain = own;
        if (released.get()) {
            own.close();
        }
        Rsocket opened = new Rsocket(id(), own, options);
        rsocket = opened;
        return opened;
    }

    /** A stream that has ended by now still has its bytes and its cause to give. */
    private void onEstablished(CmEvent event, Rsocket current) {
        try {
            ConnectionData request = client;
            current.start(request != null ? request : ConnectionData.parse(event.privateData()));
        } catch (ProtocolException e) {
            fail(new ConnectException(
                    "Cannot use " + Addresses.showNamed(current.remoteAddress) + ": " + e.getMessage()));
            return;
        }
        if (established.complete(current)) {
            var unused = current.ended.thenRunAsync(this::release, stack.setup());
        }
    }

    private void probeLater() {
        if (!established.isDone()) {
            stack.setup().execute(() -> attempt(this::probe));
        }
    }

    /** No process means no CM to reject us. TCP's users expect a refusal then, not a timeout. */
    private void probe() {
        InetSocketAddress device = new InetSocketAddress(id().remoteAddress().getAddress(), id().peerUdpPort());
        if (!established.isDone()
                && requireNonNull(held).rxe().environment.host().refusesUdp(device)) {
            fail(SocketErrors.refused(
                    "nothing has UDP port " + device.getPort() + " on " + Addresses.showShort(device.getAddress())));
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
            release();
        }
    }

    /** The domain goes first: the ACKs that its queue pair holds must leave before the DREQ. */
    private void release() {
        released.set(true);
        Cleanup.runAll(
                () -> Optional.ofNullable(domain).ifPresent(ProtectionDomain::close),
                () -> Optional.ofNullable(held).ifPresent(HeldId::close));
    }

    private Duration timeLeft() {
        return Duration.ofNanos(
                Math.max(1, deadlineNs - requireNonNull(held).rxe().scheduler.nanoTime()));
    }

    private static InetSocketAddress withoutWildcard(InetSocketAddress remote) {
        InetAddress address = remote.getAddress();
        return address.isAnyLocalAddress()
                ? new InetSocketAddress(
                        address instanceof Inet6Address ? NetUtil.LOCALHOST6 : NetUtil.LOCALHOST4, remote.getPort())
                : remote;
    }
}
