package io.jrxe.internal.device;

import static io.jrxe.internal.runtime.Logging.LOG;

import io.jrxe.internal.capture.PcapWriter;
import io.jrxe.internal.host.NetdevMonitor;
import io.jrxe.internal.jmx.BeanRegistration;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.link.epoll.EpollSupport;
import io.jrxe.internal.lockdep.Lockdep;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.runtime.MemoryBudget;
import io.jrxe.internal.runtime.MessageBudget;
import io.jrxe.internal.runtime.Scheduler;
import io.jrxe.internal.transport.io.FaultInjector;
import io.jrxe.internal.wire.FaultRules;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The inside of an {@code Rxe}: its threads, its devices, and who watches and captures them. Its monitor is a leaf. */
public final class RxeContext {
    private static final int STORAGE_THREADS = 4;

    public final Environment environment;
    public final Scheduler scheduler;
    public final Lockdep lockdep;
    public final NetdevMonitor netdevs;
    /** For the bytes of streams that have arrived, or may arrive, and that nobody has read. */
    public final MemoryBudget receiveBudget =
            new MemoryBudget(Runtime.getRuntime().maxMemory() / 4);

    /** For the same in endpoints, which promise nothing ahead. Tests replace it. */
    public volatile MessageBudget messageBudget =
            new MessageBudget(Runtime.getRuntime().maxMemory() / 4);

    private final boolean jmx;

    /** Forces mapped files, for FLUSH. */
    final Scheduler.Pool storage;

    /** Writes the log and the captures, and starts JMX. */
    private final Scheduler.Pool logExecutor;

    private final Set<String> warningsGiven = ConcurrentHashMap.newKeySet();
    private final List<DeviceWatcher> watchers = new CopyOnWriteArrayList<>();
    private final List<PcapWriter> captures = new CopyOnWriteArrayList<>();

    /** A device stays here until its close has ended. */
    final List<DeviceContext> devices = new CopyOnWriteArrayList<>();

    /** The capture that was started through JMX. */
    final AtomicReference<@Nullable PcapWriter> jmxCapture = new AtomicReference<>();

    private final FaultRules outboundFaults = new FaultRules();
    private final FaultRules inboundFaults = new FaultRules();
    private final Scheduler.Timer exitHook;
    private volatile boolean injectsFaults;
    private volatile boolean exiting;
    private volatile boolean defersJmx;
    private final AtomicBoolean hasBean = new AtomicBoolean();
    private volatile Runnable leaveJmx = () -> {};

    // Guarded by the monitor.
    private final Map<Counter, Long> ofClosedDevices = new EnumMap<>(Counter.class);
    private boolean closed;

    public RxeContext(Environment environment, Lockdep lockdep, boolean jmx) {
        this.environment = environment;
        this.lockdep = lockdep;
        this.jmx = jmx && ModuleLayer.boot().findModule("java.management").isPresent();
        scheduler = environment.scheduler();
        netdevs = new NetdevMonitor(environment.host(), scheduler, lockdep);
        logExecutor = scheduler.newPool("log", 1);

        storage = scheduler.newPool("storage", STORAGE_THREADS);
        exitHook = scheduler.atExit(this::onExit);
    }

    /** Lets the beans of later devices come a moment after their open. */
    public void deferJmx() {
        defersJmx = true;
    }

    /** The devices whose close has not begun, oldest first. */
    public List<DeviceContext> openDevices() {
        List<DeviceContext> open = new ArrayList<>(devices);
        open.removeIf(DeviceContext::isClosing);
        return open;
    }

    public DeviceContext open(
            InetAddress address, DeviceOptions options, boolean withPort, Function<DeviceContext, Object> newHandle) {
        checkOpen();
        try (Cleanup cleanup = new Cleanup()) {
            DeviceContext device = new DeviceContext(this, address, options, withPort, newHandle);
            cleanup.add(device::close);
            List<DeviceWatcher> toTell = add(device);
            adopt(device.lanes.first);
            showTotals();
            toTell.forEach(watcher -> watcher.opened(device));
            for (String warning : device.link.features().warnings()) {
                if (warningsGiven.add(warning)) {
                    LOG.log(Level.WARNING, warning);
                }
            }
            cleanup.dismiss();
            return device;
        } catch (RdmaException e) {
            throw e;
        } catch (RuntimeException | Error e) {
            checkOpen();
            // All that is left to go wrong is getting a descriptor, a thread, memory or a class.
            String message = "cannot open a device on " + address.getHostAddress() + ": " + e;
            throw e instanceof LinkageError
                    ? EpollSupport.explain(e, message)
                    : new RdmaException(Reason.LIMIT, message, e);
        }
    }

    /** Tells the watcher of each device that is open now, and of later ones, until the result is run. */
    public Runnable watch(DeviceWatcher watcher) {
        List<DeviceContext> open;
        synchronized (this) {
            checkOpen();
            watchers.add(watcher);
            open = openDevices();
        }
        open.forEach(watcher::opened);
        return () -> watchers.remove(watcher);
    }

    public PcapWriter startCapture(Path file) throws IOException {
        checkOpen();
        long epochNs = TimeUnit.MILLISECONDS.toNanos(System.currentTimeMillis()) - scheduler.nanoTime();
        PcapWriter writer = new PcapWriter(file, logExecutor, () -> epochNs + scheduler.nanoTime());
        try {
            synchronized (this) {
                checkOpen();
                captures.add(writer);
            }
        } catch (IllegalStateException e) {
            writer.close();
            throw e;
        }
        onAllLanes(this::followCaptures);
        return writer;
    }

    public void stopCapture(PcapWriter writer) {
        Cleanup.runAll(writer::close, () -> captures.remove(writer), () -> onAllLanes(this::followCaptures));
    }

    /** The caller will not poll for a while: sends what is held, and lets the loops take over at once. */
    public void aboutToBlock() {
        devices.forEach(DeviceContext::handOver);
    }

    public void close() {
        synchronized (this) {
            closed = true;
        }
        Cleanup.runAll(
                () -> watchers.forEach(DeviceWatcher::rxeClosing),
                () -> Cleanup.forEach(devices, DeviceContext::close),
                () -> Cleanup.forEach(captures, this::stopCapture),
                () -> leaveJmx.run(),
                netdevs::close,
                logExecutor::close,
                exitHook::cancel,
                storage::close,
                scheduler::close);
    }

    /** The shutdown hook. It closes nothing. */
    public void onExit() {
        exiting = true;
        onAllLanes(Lane::onExit); // the ACK of a message that the program has received may still be held
        watchers.forEach(DeviceWatcher::exiting);
        captures.forEach(PcapWriter::drain);
    }

    public boolean isExiting() {
        return exiting;
    }

    /** The rules for what all devices send, or receive. Until this is called, the devices do not look for any. */
    public FaultRules faultRules(boolean outbound) {
        checkOpen();
        injectsFaults = true;
        onAllLanes(this::followFaults);
        return outbound ? outboundFaults : inboundFaults;
    }

    /**
     * Keeps a bean in JMX until the result is run. Without the module {@code java.management} no class of the bean's can
     * load, so it is only an {@code Object} here.
     */
    public Runnable showInJmx(IntFunction<String> names, Supplier<Object> bean) {
        if (!jmx) {
            return () -> {};
        }
        BeanRegistration registration = new BeanRegistration(names, bean);
        if (defersJmx) {
            registration.registerSoon(scheduler, logExecutor);
        } else {
            registration.register();
        }
        return registration::close;
    }

    public void warn(String message, @Nullable Throwable thrown) {
        logExecutor.execute(() -> LOG.log(Level.WARNING, message, thrown));
    }

    /** The monitor orders this with {@link #watch}: a watcher that was told of the device is told of its close. */
    void announceClosing(DeviceContext device) {
        List<DeviceWatcher> toTell;
        synchronized (this) {
            toTell = devices.contains(device) ? List.copyOf(watchers) : List.of();
        }
        toTell.forEach(watcher -> watcher.closing(device));
    }

    /** Over all devices, those that have closed too. */
    synchronized long counter(Counter counter) {
        long sum = ofClosedDevices.getOrDefault(counter, 0L);
        for (DeviceContext device : devices) {
            sum += device.counter(counter);
        }
        return sum;
    }

    synchronized void remove(DeviceContext device) {
        if (devices.remove(device)) {
            for (Counter counter : Counter.values()) {
                ofClosedDevices.merge(counter, device.counter(counter), Long::sum);
            }
        }
    }

    /** Brings a new lane up to date. Later changes find it among its device's. */
    void adopt(Lane lane) {
        lane.run(() -> {
            if (exiting) {
                lane.onExit();
            }
            followCaptures(lane);
            followFaults(lane);
        });
    }

    /** Returns who is to be told. */
    private synchronized List<DeviceWatcher> add(DeviceContext device) {
        checkOpen();
        devices.add(device);
        return List.copyOf(watchers);
    }

    /** From the first device on, so that a stack without one does not start JMX. */
    private void showTotals() {
        if (!hasBean.getAndSet(true)) {
            leaveJmx = showInJmx(number -> "type=Stack,id=\"" + number + '"', () -> Beans.ofStack(this));
            try (Cleanup cleanup = new Cleanup()) {
                cleanup.add(leaveJmx);
                checkOpen();
                cleanup.dismiss();
            }
        }
    }

    private void onAllLanes(Consumer<Lane> action) {
        devices.forEach(device -> device.lanes.forEach(action));
    }

    private void followCaptures(Lane lane) {
        lane.engine.io.setTaps(List.copyOf(captures));
    }

    private void followFaults(Lane lane) {
        if (injectsFaults) {
            lane.engine.io.faults = new FaultInjector(lane.engine.io, outboundFaults, inboundFaults);
        }
    }

    private synchronized void checkOpen() {
        if (closed) {
            throw new IllegalStateException("the Rxe is closed");
        }
    }
}
