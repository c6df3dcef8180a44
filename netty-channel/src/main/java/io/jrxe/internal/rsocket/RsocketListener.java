package io.jrxe.internal.rsocket;

import static io.jrxe.internal.runtime.Logging.LOG;

import io.jrxe.cma.CmEvent;
import io.jrxe.internal.connection.Connection;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.wire.Addresses;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Accepts rsockets, and keeps them until they are taken. While the backlog is full, requests wait unanswered, as TCP's
 * do. Thread safe; its monitor is a leaf.
 */
public final class RsocketListener {
    private static final int MAX_WAITING_REQUESTS = 4096;

    private final RsocketStack stack;
    private final RsocketOptions options;
    private final Runnable onChange;
    private final Queue<Rsocket> accepted = new ArrayDeque<>();
    private final Set<RsocketSetup> waiting = new LinkedHashSet<>();
    private final Set<RsocketSetup> accepting = new HashSet<>();
    private volatile @Nullable HeldId held;
    private volatile @Nullable IOException failure;
    private volatile boolean closed;

    /** @param onChange called on any thread when there is something to {@link #take}, or a {@link #failure} */
    public RsocketListener(RsocketStack stack, RsocketOptions options, Runnable onChange) {
        this.stack = stack;
        this.options = options;
        this.onChange = onChange;
    }

    /** Gives the address with its port. After a failure it may be tried again. */
    public CompletableFuture<InetSocketAddress> bind(InetSocketAddress local) {
        CompletableFuture<InetSocketAddress> bound = new CompletableFuture<>();
        stack.setup().execute(() -> {
            try {
                bound.complete(listen(local));
            } catch (RuntimeException | Error e) {
                bound.completeExceptionally(SocketErrors.of(e));
            }
        });
        return bound;
    }

    public synchronized boolean hasAccepted() {
        return !accepted.isEmpty();
    }

    public @Nullable Rsocket take() {
        Rsocket next;
        boolean othersWait;
        synchronized (this) {
            next = accepted.poll();
            othersWait = !waiting.isEmpty();
        }
        if (othersWait) {
            stack.setup().execute(this::acceptWaiting);
        }
        return next;
    }

    /** Why it listens no more, or null. */
    public @Nullable IOException failure() {
        return failure;
    }

    /** Frees the port, and resets the connections that nobody has taken. */
    public void close() {
        List<RsocketSetup> unfinished = new ArrayList<>();
        List<Rsocket> untaken;
        synchronized (this) {
            closed = true;
            unfinished.addAll(waiting);
            unfinished.addAll(accepting);
            untaken = List.copyOf(accepted);
            accepted.clear();
        }
        Optional.ofNullable(held).ifPresent(HeldId::close);
        unfinished.forEach(RsocketSetup::cancel);
        untaken.forEach(Rsocket::reset);
    }

    /** As with the JDK's sockets, either wildcard serves both IP versions. */
    private InetSocketAddress listen(InetSocketAddress local) {
        if (held != null) {
            throw new IllegalStateException("Already bound");
        }
        HeldId own = HeldId.create(stack, this::onEvent, this::fail);
        try (Cleanup cleanup = new Cleanup()) {
            cleanup.add(own::close);
            own.id.reclassifyForListen();
            Connection.setDriver(own.id, this);
            own.id.bind(local.getAddress().isAnyLocalAddress() ? new InetSocketAddress("::", local.getPort()) : local);
            own.id.listen(0);
            held = own;
            if (!closed) {
                cleanup.dismiss();
            }
            return new InetSocketAddress(
                    local.getAddress(), own.id.localAddress().getPort());
        }
    }

    private boolean onEvent(CmEvent event) {
        if (event.type() == CmEvent.Type.CONNECT_REQUEST) {
            return onRequest(event);
        }
        Optional.ofNullable(event.failure()).map(SocketErrors::of).ifPresent(this::fail);
        return true;
    }

    private boolean onRequest(CmEvent event) {
        RsocketSetup setup = new RsocketSetup(stack, options.forAccepted());
        try {
            setup.adopt(event, ConnectionData.parse(event.privateData()));
        } catch (ProtocolException e) {
            LOG.log(Level.DEBUG, "Refused " + Addresses.show(event.id().remoteAddress()) + ": " + e.getMessage());
            return false;
        }
        boolean admitted;
        synchronized (this) {
            admitted = !closed && waiting.size() < MAX_WAITING_REQUESTS && waiting.add(setup);
        }
        var unused = setup.established.whenComplete((rsocket, failed) -> onSettled(setup, rsocket));
        if (admitted) {
            acceptWaiting();
        } else {
            setup.cancel();
        }
        return true;
    }

    /** Those that are being accepted do not count, or a few silent peers could keep everyone out. */
    private void acceptWaiting() {
        for (RsocketSetup next = nextToAccept(); next != null; next = nextToAccept()) {
            next.accept();
        }
    }

    private synchronized @Nullable RsocketSetup nextToAccept() {
        if (closed || waiting.isEmpty() || accepted.size() >= Math.max(1, options.backlog)) {
            return null;
        }
        RsocketSetup oldest = waiting.iterator().next();
        waiting.remove(oldest);
        accepting.add(oldest);
        return oldest;
    }

    private void onSettled(RsocketSetup setup, @Nullable Rsocket rsocket) {
        boolean kept;
        synchronized (this) {
            waiting.remove(setup);
            accepting.remove(setup);
            kept = rsocket != null && !closed && accepted.add(rsocket);
        }
        if (kept) {
            onChange.run();
        } else if (rsocket != null) {
            rsocket.reset();
        }
    }

    private void fail(IOException cause) {
        failure = cause;
        onChange.run();
    }
}
