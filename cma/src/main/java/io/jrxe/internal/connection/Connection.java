package io.jrxe.internal.connection;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.cma.CmCounter;
import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.internal.cma.CmError;
import io.jrxe.internal.cma.CmIdPrivate;
import io.jrxe.internal.cma.CmInternals;
import io.jrxe.internal.cma.Drain;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.runtime.CloseOnce;
import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.runtime.Scheduler;
import io.jrxe.internal.wire.Addresses;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The life of one id under an endpoint or a stream, from its first event to its close. Thread safe.
 *
 * <p>It ends in two steps. {@link #end} stops the {@link Protocol}, and may be called from anywhere, since it never waits.
 * A task on the executor then frees everything.
 */
public final class Connection {
    /** How long a shutdown waits for the DREP. Linux sends none until its program has heard of the end. */
    private static final long DREP_WAIT_NS = SECONDS.toNanos(1);

    public final CmId id;

    // These complete on our own threads, so only our own code may depend on them. "ended" is the last step of all.
    public final CompletableFuture<Connection> routed = new CompletableFuture<>();
    public final CompletableFuture<Connection> established = new CompletableFuture<>();
    public final CompletableFuture<RdmaException> ended = new CompletableFuture<>();

    private final CmIdPrivate inner;
    private final Scheduler clock;
    private final Executor executor;
    private final AtomicReference<@Nullable RdmaException> cause = new AtomicReference<>();
    private final CloseOnce finishing;
    private final ConnectionCount count;
    private volatile @Nullable InetSocketAddress peer;
    private volatile @Nullable Protocol protocol;
    private volatile byte[] peerData = {};
    private volatile long deadlineNs;
    private volatile boolean up;
    private volatile boolean timedOut;

    /** What runs on a connection's queue pair. It is called with no lock held. */
    public interface Protocol {
        /** The connection is up. */
        void start();

        /** The peer has disconnected, and every completion before that has been handled. {@link #stop} follows. */
        default void onDisconnected() {}

        /** Takes no new work. Completes with whether all earlier work has succeeded, as soon as that is known. */
        default CompletableFuture<Boolean> finishWork(RdmaException refusal) {
            return CompletableFuture.completedFuture(true);
        }

        /** The connection has ended. It may come more than once. */
        default void stop(RdmaException cause) {}

        /** After {@link #stop}: frees the queue pair, whose pending ACKs must leave before the DREQ, and all else. */
        void finish();
    }

    private Connection(CmId id, Executor executor) {
        this.id = id;
        this.executor = executor;
        inner = CmInternals.ID.of(id);
        clock = inner.cma.scheduler;
        finishing = new CloseOnce(clock);
        count = new ConnectionCount(inner.cma);
    }

    /** Takes over a new id, for {@link #resolve}. */
    public static Connection ofClient(CmId id, Executor executor) {
        Connection connection = new Connection(id, executor);
        id.setHandler(connection::onEvent);
        return connection;
    }

    /** Before an id resolves or listens: lets its connections have lanes. Only clients with equal drivers share one. */
    public static void setDriver(CmId id, Object driver) {
        CmIdPrivate inner = CmInternals.ID.of(id);
        inner.cma.lock.run(() -> inner.options.driver = driver);
    }

    /** In a listener's callback: takes over the id of a request. */
    public static Connection ofRequest(CmEvent request, Executor executor) {
        Connection connection = ofClient(request.id(), executor);
        connection.peer = request.id().remoteAddress();
        connection.peerData = request.privateData();
        return connection;
    }

    /** Finds the way to a server, which completes {@link #routed} or ends the connection. It throws only for misuse. */
    public void resolve(InetSocketAddress server, Duration timeout, Consumer<CmId> configure) {
        peer = server;
        deadlineNs = clock.nanoTime() + Nanos.of(timeout);
        step(() -> {
            configure.accept(id);
            id.resolveAddress(server, timeout);
        });
    }

    /** What {@link #resolve} has left of its timeout, for the connect that follows. */
    public Duration timeLeft() {
        return Duration.ofNanos(Math.max(1, deadlineNs - clock.nanoTime()));
    }

    /** Comes before the connect or accept. If the connection has ended by now, it frees the protocol and throws. */
    public void attach(Protocol newProtocol) {
        protocol = newProtocol;
        RdmaException early = cause.get();
        if (early != null) {
            newProtocol.stop(early);
            newProtocol.finish();
            throw rethrown(early);
        }
    }

    /** Known from {@link #resolve} or {@link #ofRequest} on. */
    public InetSocketAddress peer() {
        return requireNonNull(peer);
    }

    /** Known from {@link #routed} or {@link #ofRequest} on. */
    public Lane lane() {
        return inner.lane();
    }

    /** The private data of the peer's request, reply or rejection. */
    public byte[] peerData() {
        return peerData.clone();
    }

    /** Its device's, for a protocol that reports success before the peer has acknowledged. */
    public Drain drain() {
        return inner.requireDevice().drain;
    }

    /** Whether its close is to tell the peer of a failure, by a REJ in place of the DREQ. Any lock may be held. */
    public void setRejectsAtClose(boolean rejects) {
        inner.rejectsAtClose = rejects;
    }

    /** Before the connect or accept: has a jrxe peer learn the longest SEND that this end takes, a power of two. */
    public void tellMessageLimit(int bytes) {
        inner.messageLimit = bytes;
    }

    /** What the peer has told, or else no limit. Any lock may be held. */
    public long peerMessageLimit() {
        return inner.peerMessageLimit;
    }

    public boolean isOpen() {
        return cause.get() == null;
    }

    /** Whether it has ended because the peer did not answer in time. */
    public boolean hasTimedOut() {
        return timedOut;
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
        throw rethrown(requireNonNull(cause.get()));
    }

    /** Each call asks for the finish, since an earlier one may have had no memory to. */
    public void end(RdmaException why) {
        try {
            stop(why);
        } finally {
            finishLater();
        }
    }

    /**
     * Returns the cause of the connection's end, or null if that is yet to come. Any lock may be held. The caller stops
     * the protocol, and {@link #finishLater} must follow.
     */
    public @Nullable RdmaException onQueuePairFailure(RdmaException failure) {
        // Before the connection is up, work is flushed by a refusal, whose event is on its way and says more.
        if (up || failure.reason() == Reason.DISCONNECTED) {
            cause.compareAndSet(
                    null, new RdmaException(failure.reason(), this + " has ended: " + failure.getMessage()));
        }
        return cause.get();
    }

    /** Before an end that nobody wanted: has it counted and logged. Any lock may be held. */
    public void noteLoss(CmCounter kind, String why) {
        if (isOpen()) {
            count.onLoss(kind, why);
        }
    }

    /** Lets the protocol finish its work, tells the peer, and ends. Completes after that, with whether the work was done. */
    public CompletableFuture<Boolean> shutdown(long timeoutNs) {
        Protocol current = protocol;
        CompletableFuture<Boolean> done = current == null
                ? CompletableFuture.completedFuture(true)
                : current.finishWork(new RdmaException(Reason.SHUT_DOWN, this + " is shutting down"));
        if (!done.isDone()) {
            String late = "requests were left " + timeoutNs / 1_000_000 + " ms after its shutdown began";
            after(timeoutNs, () -> {
                noteLoss(CmCounter.LOST_CANCEL, late);
                end(new RdmaException(Reason.TIMED_OUT, this + " has ended: " + late));
            });
        }
        long deadlineNs = clock.nanoTime() + timeoutNs;
        var unused = done.thenRunAsync(() -> disconnect(deadlineNs), executor);
        return ended.thenCompose(cause -> done);
    }

    public void finishLater() {
        executor.execute(this::finish);
    }

    /** Ends it, and frees its queue pair and its port now, without waiting for a callback of its id. */
    public void abandon() {
        stop(disconnected("is closed"));
        finishProtocol(); // a callback does not wait for a finish on another thread
        finish();
    }

    public void close() {
        abandon();
        id.close();
    }

    @Override
    public String toString() {
        InetSocketAddress known = peer;
        return known == null ? "The connection" : "The connection with " + Addresses.showNamed(known);
    }

    /** The same failure with this thread's stack, which is the one that a reader needs. */
    public static RdmaException rethrown(RdmaException failure) {
        return new RdmaException(failure.reason(), String.valueOf(failure.getMessage()), failure.getCause());
    }

    private boolean onEvent(CmEvent event) {
        if (event.privateData().length > 0) {
            peerData = event.privateData();
        }
        try {
            follow(event);
        } catch (RuntimeException | Error e) {
            noteLoss(CmCounter.LOST_ERROR, e.toString());
            end(new RdmaException(Reason.WORK_FAILED, this + " has failed: " + e, e));
        }
        return true;
    }

    private void follow(CmEvent event) {
        RdmaException failure = event.failure();
        switch (event.type()) {
            case ADDRESS_RESOLVED -> step(id::resolveRoute);
            case ROUTE_RESOLVED -> routed.complete(this);
            case ESTABLISHED -> {
                up = true;
                count.onUp();
                requireNonNull(protocol).start();
                established.complete(this);
            }
            case DISCONNECTED -> {
                if (failure != null) {
                    noteLoss(CmCounter.LOST_RESET, String.valueOf(failure.getMessage()));
                }
                Protocol current = protocol;
                if (current != null) {
                    current.onDisconnected();
                }
                end(
                        inner.peerShutDown
                                ? new RdmaException(Reason.SHUT_DOWN, this + " was shut down by the peer")
                                : disconnected("was closed by the peer"));
            }
            default -> {
                if (failure != null) {
                    timedOut |= isOpen() && event.status() == -CmError.ETIMEDOUT;
                    end(failure);
                }
            }
        }
    }

    /** The DREP is waited for, since the program may exit next, and then no lost DREQ would be repeated. */
    private void disconnect(long deadlineNs) {
        RdmaException why = new RdmaException(Reason.SHUT_DOWN, this + " was shut down");
        if (!cause.compareAndSet(null, why)) {
            return;
        }
        long waitNs = 0;
        try {
            stop(why);
            finishProtocol();
            inner.cma.lock.run(() -> inner.rcProtocol("shut down").shutdown());
            waitNs = Math.min(DREP_WAIT_NS, deadlineNs - clock.nanoTime());
        } catch (IllegalStateException | RdmaException notConnected) {
            // Its close tells the peer, if there is one.
        } finally {
            after(Math.max(0, waitNs), this::finish);
        }
    }

    private void after(long delayNs, Runnable task) {
        Scheduler.Timer timer = clock.schedule(delayNs, () -> executor.execute(task));
        var unused = ended.thenRun(timer::cancel);
    }

    private void step(Runnable command) {
        try {
            command(command);
        } catch (RdmaException e) {
            end(e);
        }
    }

    /** The first cause counts. Later callers stop the protocol too, to be sure that it has. */
    private void stop(RdmaException why) {
        RdmaException earlier = cause.compareAndExchange(null, why);
        Protocol current = protocol;
        if (current != null) {
            current.stop(earlier == null ? why : earlier);
        }
    }

    private void finish() {
        finishing.run(() -> Cleanup.runAll(
                this::finishProtocol,
                inner.refCount::abandon,
                () -> count.onEnd(this),
                () -> ended.complete(requireNonNull(cause.get()))));
    }

    private void finishProtocol() {
        Protocol current = protocol;
        if (current != null) {
            current.finish();
        }
    }

    private RdmaException disconnected(String how) {
        return new RdmaException(Reason.DISCONNECTED, this + " " + how);
    }
}
