package io.jrxe.cma;

import static io.jrxe.cma.Arguments.show;

import io.jrxe.internal.cma.LockClasses;
import io.jrxe.internal.host.HostNetwork;
import io.jrxe.internal.lockdep.TrackedLock;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import java.lang.System.Logger.Level;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds the device for an address, and opens one if there is none. Call it without the state lock. */
final class DeviceOpener {
    private static final int LAST_LOOPBACK_HOST = 254;

    private final Hub hub;
    private final HostNetwork host;
    /** Keeps two threads from opening the same address, which would fail one of them. */
    private final TrackedLock opening;

    private volatile boolean openedEverywhere;

    DeviceOpener(Hub hub, HostNetwork host) {
        this.hub = hub;
        this.host = host;
        this.opening = hub.lockdep.newLock(LockClasses.DEVICE_OPENING);
    }

    /** A device on the address that peers can find. */
    Station at(InetAddress address) {
        return findOrOpen(reachable(address::equals), () -> open(address, hub.rxe.deviceOptions()));
    }

    /** Like {@link #at}, for an id that may be a client: if the usual UDP port is taken, a client's device will do. */
    Station anyAt(InetAddress address) {
        try {
            return at(address);
        } catch (RdmaException e) {
            Station client = find(station -> station.address().equals(address));
            if (client == null || e.reason() != Reason.IN_USE) {
                throw e;
            }
            return client;
        }
    }

    /** The device from which to reach a peer: the bound one if there is one, else the one that the routes choose. */
    Station toward(InetAddress destination, int peerUdpPort, @Nullable Station bound) {
        if (bound != null
                && (destination.isMulticastAddress()
                        || !bound.device.queryPort().isActive())) {
            return bound;
        }
        InetAddress source = host.sourceFor(destination);
        if (source == null) {
            throw new RdmaException(Reason.UNREACHABLE, "this host has no route to it");
        } else if (bound != null) {
            if (bound.address().isLoopbackAddress() && !host.isLocal(destination)) {
                throw new RdmaException(Reason.UNREACHABLE, show(bound.address()) + " is a loopback address");
            }
            return bound;
        }
        Station routed = find(station -> station.address().equals(source));
        if (routed != null) {
            return routed;
        } else if (destination.isMulticastAddress()
                || !(destination.isLoopbackAddress() || host.isLocal(destination))) {
            return at(source);
        }
        return findOrOpen(
                station -> station.address().equals(source)
                        || (isLoopback4(station.address()) && isLoopback4(destination)),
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
        failures.values().forEach(e -> Hub.LOG.log(Level.WARNING, "Not listening everywhere: " + e.getMessage()));
    }

    Map<InetAddress, RdmaException> openEverywhere() {
        openedEverywhere = true;
        return openAll(address -> true);
    }

    private boolean hasChosenDevices() {
        opening.lock();
        try {
            return hub.get(
                    () -> hub.stations.all().stream().anyMatch(station -> openedEverywhere || !station.onDemand));
        } finally {
            opening.unlock();
        }
    }

    private Map<InetAddress, RdmaException> openAll(Predicate<InetAddress> wanted) {
        Map<InetAddress, RdmaException> failures = new LinkedHashMap<>();
        for (InetAddress address : host.addresses()) {
            try {
                if (wanted.test(address)) {
                    at(address);
                }
            } catch (RdmaException e) {
                failures.put(address, e);
            }
        }
        return failures;
    }

    private static Predicate<Station> reachable(Predicate<InetAddress> wanted) {
        return station -> !station.clientOnly && wanted.test(station.address());
    }

    private @Nullable Station find(Predicate<Station> fits) {
        return hub.get(
                () -> hub.stations.all().stream().filter(fits).findFirst().orElse(null));
    }

    private Station findOrOpen(Predicate<Station> fits, Supplier<Station> open) {
        opening.lock();
        try {
            Station station = find(fits);
            return station != null ? station : open.get();
        } finally {
            opening.unlock();
        }
    }

    /** Opens a device for a client on the server's own host, and leaves the server's address and port to the server. */
    private Station openBeside(InetSocketAddress server, InetAddress source) {
        DeviceOptions options = hub.rxe.deviceOptions();
        if (options.udpPort() != server.getPort()) {
            Station station = tryOpen(source, options);
            if (station != null) {
                return station;
            }
        }
        for (int last = 2; isLoopback4(server.getAddress()) && last <= LAST_LOOPBACK_HOST; last++) {
            InetAddress candidate = loopback(last);
            if (!host.isLocal(candidate)) {
                break;
            }
            Station station = candidate.equals(server.getAddress()) ? null : tryOpen(candidate, options);
            if (station != null) {
                return station;
            }
        }
        Station station = open(source, options.toBuilder().udpPort(0).build());
        station.clientOnly = options.udpPort() != 0;
        return station;
    }

    private @Nullable Station tryOpen(InetAddress address, DeviceOptions options) {
        try {
            return open(address, options);
        } catch (RdmaException e) {
            if (e.reason() != Reason.IN_USE) {
                throw e;
            }
            return null;
        }
    }

    private Station open(InetAddress address, DeviceOptions options) {
        Device device = hub.rxe.openDevice(address, options);
        try {
            Station station = hub.get(() -> hub.stations.of(device));
            station.onDemand = true;
            return station;
        } catch (RdmaException e) {
            device.close();
            throw e;
        }
    }

    private static boolean isLoopback4(InetAddress address) {
        return address instanceof Inet4Address && address.isLoopbackAddress();
    }

    private static InetAddress loopback(int last) {
        try {
            return InetAddress.getByAddress(new byte[] {127, 0, 0, (byte) last});
        } catch (UnknownHostException e) {
            throw new AssertionError("four bytes are an IPv4 address", e);
        }
    }
}
