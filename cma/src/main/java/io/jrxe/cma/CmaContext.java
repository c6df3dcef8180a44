package io.jrxe.cma;

import io.jrxe.internal.Bridge;
import io.jrxe.internal.Environment;
import io.jrxe.internal.cm.IbCm;
import io.jrxe.internal.cma.CmaAccess.Registration;
import io.jrxe.internal.cma.LockClasses;
import io.jrxe.internal.cma.Tracer;
import io.jrxe.internal.lockdep.Lockdep;
import io.jrxe.internal.lockdep.PseudoLock;
import io.jrxe.internal.lockdep.TrackedLock;
import io.jrxe.internal.work.Cleanup;
import io.jrxe.internal.work.CloseOnce;
import io.jrxe.internal.work.Scheduler;
import io.jrxe.internal.work.WorkQueue;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.Rxe;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * What the parts of one connection manager share.
 *
 * <p>One state lock guards every id, port table and CM state machine. Nothing blocks and no callback runs under it, so
 * messages, timers and commands never wait for an application. Handler locks only keep callbacks in line.
 */
final class CmaContext {
    static final System.Logger LOG = System.getLogger("io.jrxe");
    static final int MAX_IDS = 1 << 18;

    final ConnectionManager manager;
    final Rxe rxe;
    final Scheduler scheduler;
    final RandomGenerator random;
    final Lockdep lockdep;
    final Tracer tracer;
    final IbCm.CmLimits limits;
    /** Runs callbacks, which may block. */
    final WorkQueue eventQueue;
    /** Resolves addresses and routes and joins groups, in order. It runs no callback. */
    final WorkQueue addressQueue;
    /** Takes messages from QP 1. It runs no callback. */
    final Scheduler.Pool messages;

    final PseudoLock references;
    final CallbackScope callbacks = new CallbackScope();
    final PortTable ports;
    final CmaDevices devices;
    final DeviceOpener opener;
    final Set<CmIdPrivate> ids = new LinkedHashSet<>();

    private final TrackedLock state;
    private final Map<CmCounter, Long> counters = new EnumMap<>(CmCounter.class);
    private final Set<Runnable> closeActions = new LinkedHashSet<>();
    private final CloseOnce closing;
    private boolean closed;

    CmaContext(ConnectionManager manager, Rxe rxe, int callbackThreads, IbCm.CmLimits limits, Tracer tracer) {
        Environment environment = Bridge.get().environment(rxe);
        this.manager = manager;
        this.rxe = rxe;
        this.limits = limits;
        this.tracer = tracer;
        scheduler = environment.scheduler();
        random = environment.random();
        closing = new CloseOnce(scheduler);
        lockdep = Lockdep.of(rxe.lockValidator());
        LockClasses.declareOrder(lockdep);
        state = lockdep.newLock(LockClasses.STATE);
        references = lockdep.newPseudoLock(LockClasses.REFERENCES);
        // An id has one item on each, so neither can fill up.
        eventQueue = new WorkQueue("cm-event", callbackThreads, MAX_IDS, scheduler, rxe.lockValidator());
        addressQueue = new WorkQueue("cm-address", 1, MAX_IDS, scheduler, rxe.lockValidator());
        messages = scheduler.newPool("cm-message", 1);
        ports = new PortTable(random);
        devices = new CmaDevices(this);
        opener = new DeviceOpener(this, environment.host());
    }

    void start() {
        try {
            devices.watch();
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    /** Runs the action under the state lock. */
    void run(Runnable action) {
        state.lock();
        try {
            action.run();
        } finally {
            state.unlock();
        }
    }

    /** Runs the action under the state lock. */
    <T extends @Nullable Object> T get(Supplier<T> action) {
        state.lock();
        try {
            return action.get();
        } finally {
            state.unlock();
        }
    }

    void assertLocked() {
        state.assertHeld();
    }

    boolean isClosed() {
        assertLocked();
        return closed;
    }

    CmIdPrivate newId(PortSpace portSpace, CmHandler handler, IdOptions options) {
        requireOpen();
        if (ids.size() >= MAX_IDS) {
            throw new RdmaException(RdmaException.Reason.LIMIT, MAX_IDS + " ids are open, which is the limit");
        }
        CmIdPrivate id = new CmIdPrivate(this, portSpace, handler, options);
        ids.add(id);
        return id;
    }

    void count(CmCounter counter, long change) {
        assertLocked();
        counters.merge(counter, change, Long::sum);
    }

    long counter(CmCounter counter) {
        return switch (counter) {
            case OPEN_IDS -> ids.size();
            case HALF_OPEN -> devices.sum(IbCm::halfOpen);
            case TIMEWAIT -> devices.sum(IbCm::lingering);
            default -> counters.getOrDefault(counter, 0L);
        };
    }

    Registration onClose(Runnable action) {
        run(() -> {
            requireOpen();
            closeActions.add(action);
        });
        return () -> run(() -> closeActions.remove(action));
    }

    void close() {
        IdRefCount.closeAll(get(() -> {
            closed = true;
            return List.copyOf(ids);
        }));
        closing.run(() -> Cleanup.runAll(
                () -> get(() -> List.copyOf(closeActions)).forEach(Runnable::run),
                devices::close,
                eventQueue::close,
                addressQueue::close,
                messages::close));
    }

    private void requireOpen() {
        if (isClosed()) {
            throw new IllegalStateException("the connection manager is closed");
        }
    }
}
