package io.jrxe.verbs;

import io.jrxe.internal.Internals;
import io.jrxe.internal.device.DeviceContext;
import io.jrxe.internal.device.Environment;
import io.jrxe.internal.device.RxeContext;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.runtime.CloseOnce;
import io.jrxe.lockdep.LockReport;
import io.jrxe.lockdep.LockValidator;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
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

    static {
        Internals.STACK.define(rxe -> rxe.context);
        Internals.OPEN_WITHOUT_PORT.define(rxe -> address -> rxe.open(address, rxe.deviceOptions, false));
    }

    private final RxeContext context;

    private final LockValidator validator;
    private final boolean ownsValidator;
    private final DeviceOptions deviceOptions;

    private final CloseOnce closing;

    private Rxe(Builder builder) {
        ownsValidator = builder.validator == null;
        if (builder.validator != null) {
            validator = builder.validator;
        } else {
            validator = Boolean.getBoolean("jrxe.validateLocks") ? LockValidator.create() : LockValidator.disabled();
        }
        deviceOptions = builder.deviceOptions;
        Environment environment = builder.environment == null ? Environment.system() : builder.environment;
        builder.environment = null; // the stack closes its scheduler
        context = new RxeContext(environment, Internals.LOCKDEP.of(validator), builder.jmx);
        closing = new CloseOnce(context.scheduler);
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
     * Opens a device on one local IP address ({@code ibv_open_device}). A link-local IPv6 address needs its scope.
     *
     * @throws RdmaException {@code IN_USE} if the UDP port is taken, {@code ADDRESS_NOT_AVAILABLE} if the address is
     *     not local, {@code UNSUPPORTED} if Netty or its native library is not fit, {@code LIMIT} if the process is
     *     short of file descriptors, threads or memory. Nothing stays open then
     * @throws IllegalArgumentException if the address is the wildcard or a group
     */
    public Device openDevice(InetAddress address, DeviceOptions options) {
        return open(address, options, true);
    }

    private Device open(InetAddress address, DeviceOptions options, boolean withPort) {
        if (address.isAnyLocalAddress() || address.isMulticastAddress()) {
            throw new IllegalArgumentException(
                    "a device needs one concrete local address, not " + address.getHostAddress());
        }
        Objects.requireNonNull(options, "options");
        return (Device) context.open(address, options, withPort, device -> new Device(this, device)).handle;
    }

    /** The open devices, oldest first ({@code ibv_get_device_list}). */
    public List<Device> devices() {
        List<Device> devices = new ArrayList<>();
        for (DeviceContext device : context.openDevices()) {
            devices.add((Device) device.handle);
        }
        return Collections.unmodifiableList(devices);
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
        return new Capture(context, context.startCapture(file));
    }

    /**
     * Closes all that was made from this stack. It first waits for what its Netty channels have written, while their peers
     * make progress.
     *
     * @throws IllegalStateException if {@code -Djrxe.validateLocks=true} is set and the validator has reports that
     *     nobody drained; everything is closed even so
     * @throws java.io.UncheckedIOException if a capture could not be written
     */
    @Override
    public void close() {
        closing.run(this::release);
    }

    private void release() {
        Cleanup.runAll(context::close, ownsValidator ? validator::close : () -> {});
        List<LockReport> reports = ownsValidator ? validator.drainReports() : List.of();
        if (!reports.isEmpty()) {
            throw new IllegalStateException("the lock validator reported:\n"
                    + reports.stream().map(LockReport::toString).collect(Collectors.joining("\n")));
        }
    }

    /** Builds an {@link Rxe}. Not thread safe. */
    public static final class Builder {

        static {
            Internals.RUN_IN.define(builder -> builder::runIn);
        }

        private @Nullable Environment environment;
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

        /** Whether its devices and its connection manager are in JMX, under {@code io.jrxe}. On by default. */
        public Builder jmx(boolean jmx) {
            this.jmx = jmx;
            return this;
        }

        /** Makes the stack. */
        public Rxe build() {
            return new Rxe(this);
        }

        private Builder runIn(Environment chosen) {
            environment = chosen;
            return this;
        }
    }
}
