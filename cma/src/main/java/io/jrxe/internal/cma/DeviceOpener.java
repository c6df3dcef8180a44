package io.jrxe.internal.cma;

import static io.jrxe.internal.runtime.Logging.LOG;
import static io.jrxe.internal.wire.Addresses.show;

import io.jrxe.internal.host.HostNetwork;
import io.jrxe.internal.lockdep.TrackedLock;
import io.jrxe.internal.wire.Addresses;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import java.lang.System.Logger.Level;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds the device for an address, and opens one if there is none. Call it without the state lock. */
public final class DeviceOpener {
    private static final int LAST_LOOPBACK_HOST = 254;

    private final CmaContext cma;
    private final HostNetwork host;
    /** Keeps two threads from opening the same address, which would fail one of them. */
    private final TrackedLock opening;

    private volatile boolean openedEverywhere;

    DeviceOpener(CmaContext cma, HostNetwork host) {
        this.cma = cma;
        this.host = host;
        this.opening = cma.lockdep.newLock(LockClasses.DEVICE_OPENING);
    }

    /** A device on the address that peers can find. */
    CmaDevice at(InetAddress address) {
        return findOrOpen(reachable(own -> Addresses.same(own, address)), () -> open(address, cma.rxe.deviceOptions()));
    }

    /** Like {@link #at}, for an id that may be a client: if the usual UDP port is taken, a client's device will do. */
    CmaDevice anyAt(InetAddress address) {
        try {
            return at(address);
        } catch (RdmaException e) {
            CmaDevice client = find(cmaDevice -> cmaDevice.isAt(address));
            if (client == null || e.reason() != Reason.IN_USE) {
                throw e;
            }
            return client;
        }
    }

    /** The device from which to reach a peer: the bound one if there is one, else the one that the routes choose. */
    CmaDevice toward(InetAddress destination, int peerUdpPort, @Nullable CmaDevice bound) {
        if (bound != null
                && (destination.isMulticastAddress()
                        || !bound.verbsDevice.queryPort().isActive())) {
            return bound;
        }
        InetAddress source = host.sourceFor(destination);
        if (source == null) {
            throw new RdmaException(
                    Reason.UNREACHABLE,
                    Addresses.lacksScope(destination)
                            ? Addresses.askForScope(destination)
                            : "this host has no route to it");
        } else if (bound != null) {
            if (bound.address().isLoopbackAddress() && !host.isLocal(destination)) {
                throw new RdmaException(Reason.UNREACHABLE, show(bound.address()) + " is a loopback address");
            } else if (!Addresses.scopesAgree(Addresses.scope(bound.address()), Addresses.scope(destination))) {
                throw new RdmaException(Reason.UNREACHABLE, show(bound.address()) + " is on another link");
            }
            return bound;
        }
        CmaDevice routed = find(cmaDevice -> cmaDevice.isAt(source));
        if (routed != null) {
            return routed;
        } else if (destination.isMulticastAddress()
                || !(destination.isLoopbackAddress() || host.isLocal(destination))) {
            return at(source);
        }
        return findOrOpen(
                cmaDevice -> cmaDevice.isAt(source) || (isLoopback4(cmaDevice.address()) && isLoopback4(destination)),
                () -> openBeside(new InetSocketAddress(destination, peerUdpPort), source));
    }

    /** Gives a wildcard listener the host's addresses, unless the application has chosen its own devices. */
    void openForWildcard(Predicate<InetAddress> wanted) {
        if (hasChosenDevices()) {
            return;
        }
        Map<InetAddress, RdmaException> failures = openAll(wanted);
        if (!failures.isEmpty() && find(reachable(wanted)) == null) {
            throw failures.values().iterator().next();
        }
        failures.values().forEach(e -> LOG.log(Level.WARNING, "Not listening everywhere: " + e.getMessage()));
    }

    public Map<InetAddress, RdmaException> openEverywhere() {
        openedEverywhere = true;
        return openAll(address -> true);
    }

    private boolean hasChosenDevices() {
        return opening.get(() -> cma.lock.get(
                () -> cma.devices.all().stream().anyMatch(cmaDevice -> openedEverywhere || !cmaDevice.onDemand)));
    }

    private Map<InetAddress, RdmaException> openAll(Predicate<InetAddress> wanted) {
        Map<InetAddress, RdmaException> failures = new LinkedHashMap<>();
        for (InetAddress address : host.addresses()) {
            try {
                if (wanted.test(address)) {
                    at(address);
                }
            } catch (RdmaException e) {
                failures.merge(address, e, DeviceOpener::both);
            }
        }
        return failures;
    }

    /** An {@link InetAddress} is one key whatever its scope. */
    private static RdmaException both(RdmaException first, RdmaException second) {
        return new RdmaException(first.reason(), first.getMessage() + "; " + second.getMessage(), first);
    }

    private static Predicate<CmaDevice> reachable(Predicate<InetAddress> wanted) {
        return cmaDevice -> !cmaDevice.clientOnly && wanted.test(cmaDevice.address());
    }

    private @Nullable CmaDevice find(Predicate<CmaDevice> fits) {
        return cma.lock.get(() -> {
            for (CmaDevice cmaDevice : cma.devices.all()) {
                if (fits.test(cmaDevice)) {
                    return cmaDevice;
                }
            }
            return null;
        });
    }

    private CmaDevice findOrOpen(Predicate<CmaDevice> fits, Supplier<CmaDevice> open) {
        return opening.get(() -> {
            CmaDevice cmaDevice = find(fits);
            return cmaDevice != null ? cmaDevice : open.get();
        });
    }

    /** Opens a device for a client on the server's own host, and leaves the server's address and port to the server. */
    private CmaDevice openBeside(InetSocketAddress server, InetAddress source) {
        DeviceOptions options = cma.rxe.deviceOptions();
        if (options.udpPort() != server.getPort()) {
            CmaDevice cmaDevice = tryOpen(source, options);
            if (cmaDevice != null) {
                return cmaDevice;
            }
        }
        for (int last = 2; isLoopback4(server.getAddress()) && last <= LAST_LOOPBACK_HOST; last++) {
            InetAddress candidate = new InetSocketAddress("127.0.0." + last, 0).getAddress();
            if (!host.isLocal(candidate)) {
                break;
            }
            CmaDevice cmaDevice = candidate.equals(server.getAddress()) ? null : tryOpen(candidate, options);
            if (cmaDevice != null) {
                return cmaDevice;
            }
        }
        CmaDevice cmaDevice = open(source, options.toBuilder().udpPort(0).build());
        cmaDevice.clientOnly = options.udpPort() != 0;
        return cmaDevice;
    }

    private @Nullable CmaDevice tryOpen(InetAddress address, DeviceOptions options) {
        try {
            return open(address, options);
        } catch (RdmaException e) {
            if (e.reason() != Reason.IN_USE) {
                throw e;
            }
            return null;
        }
    }

    private CmaDevice open(InetAddress address, DeviceOptions options) {
        Device device = cma.rxe.openDevice(address, options);
        try {
            CmaDevice cmaDevice = cma.lock.get(() -> cma.devices.of(device));
            cmaDevice.onDemand = true;
            return cmaDevice;
        } catch (RdmaException e) {
            device.close();
            throw e;
        }
    }

    private static boolean isLoopback4(InetAddress address) {
        return address instanceof Inet4Address && address.isLoopbackAddress();
    }
}
