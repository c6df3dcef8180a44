package io.jrxe.cma;

import static java.util.Objects.requireNonNull;

import io.jrxe.internal.Checks;
import io.jrxe.internal.cma.CmInternals;
import io.jrxe.internal.cma.CmaContext;
import io.jrxe.internal.cma.IdEvent;
import io.jrxe.internal.cma.IdOptions;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.Rxe;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Makes and ends connections for one {@link Rxe} (Linux: {@code rdma_cm} on {@code ib_cm}). Thread safe.
 *
 * <p>It takes QP 1 on every device, also on those opened later, so an {@code Rxe} has room for one. It opens devices as
 * its ids need them, and they stay open until they or the {@code Rxe} are closed. Closing the {@code Rxe} closes it.
 */
public final class ConnectionManager implements AutoCloseable {

    static {
        CmInternals.MANAGER.define(manager -> manager.cma);
    }

    private final CmaContext cma;

    private ConnectionManager(Builder builder) {
        cma = new CmaContext(builder.rxe, builder.config, CmId::new);
    }

    /**
     * Makes a manager with the default limits.
     *
     * @throws RdmaException {@code IN_USE} if QP 1 is taken on an open device
     */
    public static ConnectionManager create(Rxe rxe) {
        return builder(rxe).build();
    }

    /** Starts a manager with other limits. */
    public static Builder builder(Rxe rxe) {
        return new Builder(requireNonNull(rxe, "rxe"));
    }

    /** The owner of this manager's devices. */
    public Rxe rxe() {
        return cma.rxe;
    }

    /**
     * Makes an id ({@code rdma_create_id}).
     *
     * @throws RdmaException {@code LIMIT} if 262,144 ids are open
     * @throws IllegalStateException if the manager is closed
     */
    public CmId createId(PortSpace portSpace, CmHandler handler) {
        requireNonNull(portSpace, "portSpace");
        Predicate<IdEvent> adapted = CmId.adapt(handler);
        return (CmId) cma.lock.get(() -> cma.newId(portSpace, adapted, new IdOptions())).handle;
    }

    /**
     * Makes a listener: an id that is {@linkplain CmId#reclassifyForListen reclassified}, {@linkplain CmId#bind bound}
     * and {@linkplain CmId#listen listening}, in that order. If a step fails, no id is left.
     *
     * @throws RdmaException {@code IN_USE} if the port or the address is taken; {@code ADDRESS_NOT_AVAILABLE} if the
     *     address is not this host's
     */
    public CmId listen(PortSpace portSpace, InetSocketAddress address, int backlog, CmHandler handler) {
        CmId id = createId(portSpace, handler);
        id.inner.listenOrClose(address, backlog);
        return id;
    }

    /**
     * Opens a device on each of the host's interface addresses that has none, for a wildcard listener to serve.
     *
     * @return the addresses that could not be opened, each with the cause
     */
    public Map<InetAddress, RdmaException> openHostDevices() {
        return cma.opener.openEverywhere();
    }

    /** Lists the open ids, oldest first, without holding them up ({@code rdma resource show cm_id}). */
    public List<CmIdInfo> ids() {
        return cma.listIds().stream().map(CmIdInfo::new).toList();
    }

    /** Reads a counter. */
    public long counter(CmCounter counter) {
        return cma.lock.get(() -> cma.counter(counter));
    }

    /**
     * Closes every id, as {@link CmId#close} does, and gives QP 1 back. It first waits for what Netty channels on it have
     * written, while their peers make progress. The devices stay open. Harmless a second time.
     */
    @Override
    public void close() {
        cma.close();
    }

    /** The limits of a manager. Not thread safe. A value out of range throws {@link IllegalArgumentException}. */
    public static final class Builder {

        static {
            CmInternals.CONFIG.define(builder -> builder.config);
        }

        private final Rxe rxe;
        private final CmaContext.Config config = new CmaContext.Config();

        private Builder(Rxe rxe) {
            this.rxe = rxe;
        }

        /** Sets how many callbacks can run, or block, at once. The default is 16; idle threads end. */
        public Builder callbackThreads(int count) {
            config.callbackThreads = Checks.range("callback threads", count, 1, 1 << 16);
            return this;
        }

        /** Sets how many requests a device keeps before their peers confirm. More are rejected. The default is 4096. */
        public Builder maxHalfOpen(int count) {
            config.maxHalfOpen = Checks.range("half-open limit", count, 1, CmaContext.MAX_IDS);
            return this;
        }

        /** Sets how many ended connections a device remembers. The oldest makes room. The default is 16384. */
        public Builder maxTimewait(int count) {
            config.maxTimewait = Checks.range("timewait limit", count, 1, CmaContext.MAX_IDS);
            return this;
        }

        /** Sets how long a peer has to answer an accept or a disconnect. The default is 70 s, much as on Linux. */
        public Builder responseTimeout(Duration timeout) {
            if (timeout.isNegative() || timeout.isZero() || timeout.toDays() > 365) {
                throw new IllegalArgumentException("the response timeout must be above 0 and at most a year");
            }
            config.responseTimeout = timeout;
            return this;
        }

        /**
         * Makes the manager.
         *
         * @throws RdmaException {@code IN_USE} if QP 1 is taken on an open device
         */
        public ConnectionManager build() {
            ConnectionManager manager = new ConnectionManager(this);
            manager.cma.start();
            return manager;
        }
    }
}
