package io.jrxe.internal.cma;

import io.jrxe.cma.CmCounter;
import io.jrxe.cma.PortSpace;
import io.jrxe.internal.Internals;
import io.jrxe.internal.cm.IbCm;
import io.jrxe.internal.device.RxeContext;
import io.jrxe.internal.host.HostNetwork;
import io.jrxe.internal.jmx.StackBean;
import io.jrxe.internal.lockdep.Lockdep;
import io.jrxe.internal.lockdep.PseudoLock;
import io.jrxe.internal.lockdep.TrackedLock;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.runtime.CloseOnce;
import io.jrxe.internal.runtime.Listing;
import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.runtime.Scheduler;
import io.jrxe.internal.runtime.WorkQueue;
import io.jrxe.internal.wire.Addresses;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.Rxe;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * The inside of a {@code ConnectionManager}.
 *
 * <p>One state lock guards every id, port table and CM state machine. Nothing blocks and no CM callback runs under it,
 * so MADs, timers and commands never wait for an application. Handler locks only serialise callbacks.
 */
public final class CmaContext {
    public static final int MAX_IDS = 1 << 18;

    final Function<CmIdPrivate, Object> newHandle;
    public final Rxe rxe;
    public final RxeContext stack;
    public final Scheduler scheduler;
    final RandomGenerator random;
    public final Lockdep lockdep;
    public final Tracer tracer;
    final @Nullable Device onlyDevice;
    final IbCm.CmLimits limits;
    /** Runs callbacks, which may block. */
    final WorkQueue eventQueue;
    /** Resolves addresses and routes and joins groups, in order. It runs no callback. */
    final WorkQueue addressQueue;
    /** Takes MADs from the GSI QP. It runs no callback. */
    final Scheduler.Pool madExecutor;

    final PseudoLock references;
    final CallbackScope callbacks = new CallbackScope();
    final PortTable ports;
    final CmaDevices devices;
    public final DeviceOpener opener;
    final Wildcards wildcards;
    final Set<ListenState> listeners = new LinkedHashSet<>();
    final Set<CmIdPrivate> ids = new LinkedHashSet<>();

    public final TrackedLock lock;
    private final Map<CmCounter, Long> counters = new EnumMap<>(CmCounter.class);
    private final Set<Runnable> closeActions = new LinkedHashSet<>();
    private final CloseOnce closing;
    private volatile Runnable leaveJmx = () -> {};
    private boolean closed;

    public CmaContext(Rxe rxe, Config config, Function<CmIdPrivate, Object> newHandle) {
        this.rxe = rxe;
        this.newHandle = newHandle;
        limits = new IbCm.CmLimits(config.maxHalfOpen, config.maxTimewait, Nanos.of(config.responseTimeout));
        tracer = config.tracer;
        onlyDevice = config.onlyDevice;
        stack = Internals.STACK.of(rxe);
        scheduler = stack.scheduler;
        random = stack.environment.random();
        closing = new CloseOnce(scheduler);
        lockdep = stack.lockdep;
        LockClasses.declareOrder(lockdep);
        lock = lockdep.newLock(LockClasses.STATE);
        references = lockdep.newPseudoLock(LockClasses.REFERENCES);
        // An id has one item on each, so neither can fill up.
        eventQueue = new WorkQueue("cm-event", config.callbackThreads, MAX_IDS, scheduler, lockdep);
        addressQueue = new WorkQueue("cm-address", 1, MAX_IDS, scheduler, lockdep);
        madExecutor = scheduler.newPool("cm-message", 1);
        HostNetwork host = stack.environment.host();
        ports = new PortTable(random, host);
        devices = new CmaDevices(this);
        opener = new DeviceOpener(this, host);
        wildcards = new Wildcards(this, host);
    }

    public void start() {
        try {

            leaveJmx = stack.showInJmx(number -> "type=ConnectionManager,id=\"" + number + '"', this::newBean);
            devices.watch();
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    boolean isClosed() {
        lock.assertHeld();
        return closed;
    }

    public CmIdPrivate newId(PortSpace portSpace, Predicate<IdEvent> handler, IdOptions options) {
        requireOpen();
        if (ids.size() >= MAX_IDS) {
            throw new RdmaException(RdmaException.Reason.LIMIT, MAX_IDS + " ids are open, which is the limit");
        }
        CmIdPrivate id = new CmIdPrivate(this, portSpace, handler, options);
        ids.add(id);
        return id;
    }

    public void count(CmCounter counter, long change) {
        lock.assertHeld();
        counters.merge(counter, change, Long::sum);
    }

    /** Logs on another thread, so any lock may be held. */
    void warn(String message) {
        stack.warn(message, null);
    }

    /** Linux and NICs are never on loopback. */
    void warnOfStandardPort(InetSocketAddress unserved, RdmaException why) {
        if (!unserved.getAddress().isLoopbackAddress()) {
            String what =
                    unserved.getAddress().isAnyLocalAddress() ? "port " + unserved.getPort() : Addresses.show(unserved);
            warn("Only jrxe can reach " + what + ", and not Linux or a NIC: " + why.getMessage());
        }
    }

    public long counter(CmCounter counter) {
        return switch (counter) {
            case OPEN_IDS -> ids.size();
            case HALF_OPEN ->
                devices.all().stream().mapToInt(it -> it.ibCm.halfOpen()).sum();
            case TIMEWAIT ->
                devices.all().stream().mapToInt(it -> it.ibCm.lingering()).sum();
            default -> counters.getOrDefault(counter, 0L);
        };
    }

    /** Takes the state lock, for a few ids at a time. */
    public List<IdSnapshot> listIds() {
        return Listing.of(lock::run, () -> List.copyOf(ids), id -> id.isClosed() ? null : IdSnapshot.of(id));
    }

    /** Runs the action, with no lock held, when the manager has closed its ids. Returns what withdraws it. */
    public Runnable onClose(Runnable action) {
        lock.run(() -> {
            requireOpen();
            closeActions.add(action);
        });
        return () -> lock.run(() -> closeActions.remove(action));
    }

    public void close() {
        devices.drain(device -> true);
        IdRefCount.closeAll(lock.get(() -> {
            closed = true;
            return List.copyOf(ids);
        }));
        closing.run(() -> Cleanup.runAll(
                () -> lock.get(() -> List.copyOf(closeActions)).forEach(Runnable::run),
                leaveJmx,
                wildcards::close,
                devices::close,
                eventQueue::close,
                addressQueue::close,
                madExecutor::close));
    }

    private Object newBean() {
        StackBean shown = new StackBean("A jrxe connection manager");
        for (CmCounter counter : CmCounter.values()) {
            shown.counter(counter.name().toLowerCase(Locale.ROOT), () -> lock.get(() -> counter(counter)));
        }
        return shown.listing("ids", "One line for each id", this::listIds);
    }

    void requireOpen() {
        if (isClosed()) {
            throw new IllegalStateException("the connection manager is closed");
        }
    }

    /** What a manager's builder has set. */
    public static final class Config {
        public int callbackThreads = 16;
        public int maxHalfOpen = 4096;
        public int maxTimewait = 16384;
        public Duration responseTimeout = Duration.ofSeconds(70);
        public Tracer tracer = Tracer.NONE;
        /** The one device of every id that is bound to no other, in place of those that the routes would have opened. */
        public @Nullable Device onlyDevice;
    }
}
