package io.jrxe.verbs;

import io.jrxe.internal.DeviceWatcher;
import io.jrxe.internal.Environment;
import io.jrxe.internal.host.NetdevMonitor;
import io.jrxe.internal.work.Cleanup;
import io.jrxe.internal.work.CloseOnce;
import io.jrxe.internal.work.Scheduler;
import io.jrxe.lockdep.LockReport;
import io.jrxe.lockdep.LockValidator;
import io.jrxe.verbs.RdmaException.Reason;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One RDMA stack: it owns its devices, and the threads behind them. Most programs need one. Thread safe.
 *
 * <pre>{@code
 * try (Rxe rxe = Rxe.create()) {
 *     Device device = rxe.openDevice(InetAddress.getByName("127.0.0.1"));
 *     ProtectionDomain domain = device.createProtectionDomain();
 *     ...
 * }
 * }</pre>
 */
public final class Rxe implements AutoCloseable {
    private static final System.Logger LOG = System.getLogger("io.jrxe");
    private static final int STORAGE_THREADS = 4;

    final Environment environment;
    final DeviceRegistry registry = new DeviceRegistry();
    final NetdevMonitor netdevs;
    final boolean jmx;

    /** Writes the log and the captures. */
    final Scheduler.Pool logExecutor;

    /** Forces mapped files, for FLUSH. */
    final Scheduler.Pool storage;

    private final LockValidator validator;
    private final boolean ownsValidator;
    private final DeviceOptions deviceOptions;
    private final Set<String> warningsGiven = ConcurrentHashMap.newKeySet();
    private final CloseOnce closing;

    Rxe(Builder builder, Environment environment) {
        this.environment = environment;
        ownsValidator = builder.validator == null;
        if (builder.validator != null) {
            validator = builder.validator;
        } else {
            validator = Boolean.getBoolean("jrxe.validateLocks") ? LockValidator.create() : LockValidator.disabled();
        }
        deviceOptions = builder.deviceOptions;
        jmx = builder.jmx;
        closing = new CloseOnce(environment.scheduler());
        netdevs = new NetdevMonitor(environment.host(), environment.scheduler(), validator);
        logExecutor = environment.scheduler().newPool("scribe", 1);
        storage = environment.scheduler().newPool("storage", STORAGE_THREADS);
    }

    /** Makes a stack with the defaults. */
    public static Rxe create() {
        return builder().build();
    }

    /** Starts to make a stack. */
    public static Builder builder() {
        return new Builder();
    }

    /** Opens a device with {@link #deviceOptions()}; see {@link #openDevice(InetAddress, DeviceOptions)}. */
    public Device openDevice(InetAddress address) {
        return openDevice(address, deviceOptions);
    }

    /**
     * Opens a device on one local IP address ({@code ibv_open_device}).
     *
     * @throws RdmaException {@code IN_USE} if the UDP port is taken, {@code ADDRESS_NOT_AVAILABLE} if the address is
     *     not local, {@code UNSUPPORTED} if Netty or its native library is not fit, {@code LIMIT} if the process is
     *     short of file descriptors, threads or memory. Nothing stays open then
     * @throws IllegalArgumentException if the address is the wildcard or a group
     */
    public Device openDevice(InetAddress address, DeviceOptions options) {
        if (address.isAnyLocalAddress() || address.isMulticastAddress()) {
            throw new IllegalArgumentException(
                    "a device needs one concrete local address, not " + address.getHostAddress());
        }
        registry.checkOpen();
        try (Cleanup cleanup = new Cleanup()) {
            Device device = new Device(this, address, options);
            cleanup.add(device::close);
            List<DeviceWatcher> watchers = registry.add(device);
            device.followCaptures();
            watchers.forEach(watcher -> watcher.opened(device));
            device.warnings().stream().filter(warningsGiven::add).forEach(warning -> LOG.log(Level.WARNING, warning));
            cleanup.dismiss();
            return device;
        } catch (RdmaException e) {
            throw e;
        } catch (RuntimeException | Error e) {
            registry.checkOpen();
            // All that is left to go wrong is getting a descriptor, a thread, memory or a class.
            throw new RdmaException(
                    e instanceof LinkageError ? Reason.UNSUPPORTED : Reason.LIMIT,
                    "cannot open a device on " + address.getHostAddress() + ": " + e,
                    e);
        }
    }

    /** The open devices, oldest first ({@code ibv_get_device_list}). */
    public List<Device> devices() {
        return registry.devices();
    }

    /** The options of devices that are opened without their own, as a connection manager does. */
    public DeviceOptions deviceOptions() {
        return deviceOptions;
    }

    /** The validator of this stack's locks. Applications can put their own under it. */
    public LockValidator lockValidator() {
        return validator;
    }

    /**
     * Writes the packets of every device, open now or later, to a pcap file until the capture is closed.
     *
     * @throws IOException if the file cannot be created
     */
    public Capture capture(Path file) throws IOException {
        registry.checkOpen();
        return Capture.start(this, file);
    }

    /**
     * Closes all that was made from this stack.
     *
     * @throws IllegalStateException if {@code -Djrxe.validateLocks=true} is set and the validator has reports that
     *     nobody drained; everything is closed even so
     * @throws java.io.UncheckedIOException if a capture could not be written
     */
    @Override
    public void close() {
        closing.run(this::release);
    }

    void warn(String message, @Nullable Throwable thrown) {
        logExecutor.execute(() -> LOG.log(Level.WARNING, message, thrown));
    }

    private void release() {
        Cleanup.runAll(
                () -> registry.close().forEach(DeviceWatcher::rxeClosing),
                () -> closeEach(registry.unreleased(), Device::close),
                () -> closeEach(registry.captures(), Capture::close),
                netdevs::close,
                logExecutor::close,
                storage::close,
                environment.scheduler()::close,
                ownsValidator ? validator::close : () -> {});
        List<LockReport> reports = ownsValidator ? validator.drainReports() : List.of();
        if (!reports.isEmpty()) {
            throw new IllegalStateException("the lock validator reported:\n"
                    + reports.stream().map(LockReport::toString).collect(Collectors.joining("\n")));
        }
    }

    private static <T> void closeEach(List<T> resources, Consumer<T> close) {
        Cleanup.runAll(resources.stream()
                .<Runnable>map(resource -> () -> close.accept(resource))
                .toArray(Runnable[]::new));
    }

    /** Builds an {@link Rxe}. Not thread safe. */
    public static final class Builder {
        private @Nullable LockValidator validator;
        private DeviceOptions deviceOptions = DeviceOptions.defaults();
        private boolean jmx = true;

        private Builder() {}

        /**
         * Puts the stack's locks under this validator, which stays the caller's to drain and close. Without one, the
         * system property {@code jrxe.validateLocks} decides whether locks are checked.
         */
        public Builder lockValidator(LockValidator validator) {
            this.validator = validator;
            return this;
        }

        /** Sets {@link Rxe#deviceOptions()}. */
        public Builder deviceOptions(DeviceOptions options) {
            deviceOptions = options;
            return this;
        }

        /** Whether each device's counters are in JMX, under {@code io.jrxe:type=Device}. On by default. */
        public Builder jmx(boolean jmx) {
            this.jmx = jmx;
            return this;
        }

        /** Makes the stack. */
        public Rxe build() {
            return new Rxe(this, Environment.system());
        }
    }
}
