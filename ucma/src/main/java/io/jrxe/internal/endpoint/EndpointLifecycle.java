package io.jrxe.internal.endpoint;

import static java.util.Objects.requireNonNull;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.internal.Internals;
import io.jrxe.internal.cma.CmIdPrivate;
import io.jrxe.internal.runtime.CloseOnce;
import io.jrxe.internal.runtime.Scheduler;
import io.jrxe.internal.wire.Addresses;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The life of one id, from its first event to its close.
 *
 * <p>It ends in two steps. {@link #end} stops the queue pair and fails its requests, and may be called from anywhere,
 * since it never waits. {@link #finish} then frees everything.
 */
public final class EndpointLifecycle {
    public final CmId id;
    public final InetSocketAddress peer;
    // These complete on our own threads, so only our own code may depend on them. "ended" is the last step of all.
    public final CompletableFuture<EndpointLifecycle> routed = new CompletableFuture<>();
    public final CompletableFuture<EndpointLifecycle> established = new CompletableFuture<>();
    public final CompletableFuture<RdmaException> ended = new CompletableFuture<>();

    private final EndpointRuntime runtime;
    private final AtomicReference<@Nullable RdmaException> cause = new AtomicReference<>();
    private final CloseOnce finishing;
    private volatile boolean up;
    private volatile byte[] peerData = {};
    private volatile @Nullable DataPath path;
    private volatile Duration keepAlive = Duration.ZERO;
    private volatile Scheduler.@Nullable Timer timer;

    public EndpointLifecycle(EndpointRuntime runtime, CmId id, InetSocketAddress peer) {
        this.runtime = runtime;
        this.id = id;
        this.peer = peer;
        finishing = new CloseOnce(runtime.scheduler);
    }

    public boolean onEvent(CmEvent event) {
        RdmaException failure = event.failure();
        if (event.privateData().length > 0) {
            peerData = event.privateData();
        }
        switch (event.type()) {
            case ADDRESS_RESOLVED -> resolveRoute();
            case ROUTE_RESOLVED -> routed.complete(this);
            case ESTABLISHED -> onEstablished();
            case DISCONNECTED -> end(disconnected("was closed by the peer"));
            default -> {
                if (failure != null) {
                    end(failure);
                }
            }
        }
        return true;
    }

    public byte[] peerData() {
        return peerData.clone();
    }

    public boolean isOpen() {
        return cause.get() == null;
    }

    /** Gives the id its queue pair. Endpoints with an equal {@code peerGroup} share a domain, unless their options name one. */
    public DataPath open(
            EndpointDevice endpointDevice, EndpointConfig options, Object peerGroup, MessageFactory<?> messages) {
        DataPath made = whileOpen(() -> new DataPath(this, endpointDevice, options, peerGroup, messages));
        keepAlive = options.keepAlive();
        path = made;
        RdmaException early = cause.get();
        if (early != null) {
            made.stop(early);
            made.finish();
            throw Promise.rethrown(early);
        }
        return made;
    }

    /** Runs a command on the id, which may be closed under it at any moment: the caller then hears why. */
    public void command(Runnable command) {
        whileOpen(() -> {
            command.run();
            return id;
        });
    }

    public <T> T whileOpen(Supplier<T> action) {
        if (isOpen()) {
            try {
                return action.get();
            } catch (IllegalStateException e) {
                if (isOpen()) {
                    throw e;
                }
            }
        }
        throw Promise.rethrown(requireNonNull(cause.get()));
    }

    public void end(RdmaException why) {
        if (stop(why)) {
            finishLater();
        }
    }

    void finishLater() {
        runtime.later(this::finish);
    }

    public void close() {
        stop(disconnected("is closed"));
        finishPath(); // a callback does not wait for a finish on another thread
        finish();
        id.close();
    }

    private void resolveRoute() {
        try {
            command(id::resolveRoute);
        } catch (RdmaException e) {
            end(e);
        }
    }

    private void onEstablished() {
        up = true;
        requireNonNull(path).start();
        scheduleKeepAlive();
        established.complete(this);
    }

    /** Returns the cause of the connection's end, or null if that is yet to come. Any lock may be held. */
    @Nullable
    RdmaException onQueuePairFailure(RdmaException failure) {
        // Before the connection is up, work is flushed by a refusal, whose event is on its way and says more.
        if (up || failure.reason() == Reason.DISCONNECTED) {
            cause.compareAndSet(
                    null,
                    new RdmaException(
                            failure.reason(),
                            "The connection with " + Addresses.showNamed(peer) + " has ended: "
                                    + failure.getMessage()));
        }
        return cause.get();
    }

    /** Returns whether this was the first cause. Later callers stop the queue pair too, to be sure that it has. */
    private boolean stop(RdmaException why) {
        RdmaException earlier = cause.compareAndExchange(null, why);
        DataPath current = path;
        if (current != null) {
            current.stop(earlier == null ? why : earlier);
        }
        return earlier == null;
    }

    private void finish() {
        finishing.run(() -> {
            RdmaException why = requireNonNull(cause.get());
            cancelKeepAlive();
            finishPath();
            Internals.of(id, CmIdPrivate.class).refCount.abandon();
            ended.complete(why);
        });
    }

    private void finishPath() {
        DataPath current = path;
        if (current != null) {
            current.finish();
        }
    }

    private void scheduleKeepAlive() {
        if (!keepAlive.isZero()) {
            timer = runtime.scheduler.schedule(keepAlive.toNanos(), () -> runtime.later(this::sendKeepAlive));
            if (!isOpen()) {
                cancelKeepAlive();
            }
        }
    }

    private void cancelKeepAlive() {
        Scheduler.Timer current = timer;
        if (current != null) {
            current.cancel();
        }
    }

    private void sendKeepAlive() {
        requireNonNull(path).sendKeepAlive();
        scheduleKeepAlive();
    }

    private RdmaException disconnected(String how) {
        return new RdmaException(Reason.DISCONNECTED, "The connection with " + Addresses.showNamed(peer) + " " + how);
    }
}
