package io.jrxe.internal.cma;

import static io.jrxe.internal.runtime.Logging.LOG;
import static io.jrxe.internal.wire.Addresses.show;
import static io.jrxe.internal.wire.PacketLayout.ROCE_PORT;

import io.jrxe.cma.PortSpace;
import io.jrxe.internal.Internals;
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
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds the device for an address, and opens one if there is none. Call it without the state lock.
 *
 * <p>Connections that have flows need no port of their device's, so theirs opens without one. Datagrams need it, and so does
 * everything if the stack has no flows.
 */
public final class DeviceOpener {
    private static final int LAST_LOOPBACK_HOST = 254;
    /** Anyone can send to ever more addresses of a wildcard, and each device takes a thread and half a megabyte. */
    static final int MAX_DEVICES_FOR_PACKETS = 256;

    private final CmaContext cma;
    private final HostNetwork host;
    private final boolean usesFlows;
    /** Keeps two threads from opening the same address, which would fail one of them. */
    private final TrackedLock opening;
    /** The devices that a packet has opened, oldest first. Used on the thread of the wildcard sockets. */
    private final Set<CmaDevice> forPackets = new LinkedHashSet<>();

    private volatile boolean openedEverywhere;

    DeviceOpener(CmaContext cma, HostNetwork host) {
        this.cma = cma;
        this.host = host;
        usesFlows = CmaDevice.usesFlows(cma.rxe.deviceOptions());
        opening = cma.lockdep.newLock(LockClasses.DEVICE_OPENING);
    }

    /** The device of an id that is bound to this address. */
    CmaDevice forBind(CmIdPrivate id, InetSocketAddress address) {
        InetAddress ip = address.getAddress();
        if (hasFlows(id)) {
            CmaDevice onThatPort = find(cmaDevice -> cmaDevice.isAt(ip) && cmaDevice.hasOwnPort(address.getPort()));
            return onThatPort != null ? onThatPort : forFlows(ip);
        }
        try {
            return withUsualPort(ip);
        } catch (RdmaException e) {
            if (e.reason() == Reason.IN_USE && usesFlows) {
                return withOtherPort(address, e);
            }
            CmaDevice client = id.isReclassified() ? null : find(cmaDevice -> cmaDevice.isAt(ip));
            if (client == null || e.reason() != Reason.IN_USE) {
                throw e;
            }
            return client;
        }
    }

    /** The device from which to reach an id's peer: the bound one if there is one, else the one that the routes choose. */
    CmaDevice toward(CmIdPrivate id, int peerUdpPort) {
        InetAddress destination = id.remoteAddress().getAddress();
        CmaDevice bound = id.cmaDevice != null ? id.cmaDevice : find(each -> each.verbsDevice.equals(cma.onlyDevice));
        if (bound != null) {
            if (!destination.isMulticastAddress()
                    && bound.verbsDevice.queryPort().isActive()) {
                checkRoute(bound.address(), destination);
            }
            return bound;
        }
        InetAddress source = host.sourceFor(destination);
        if (source == null) {
            throw noRoute(destination);
        } else if (hasFlows(id)) {
            return forFlows(source);
        }
        CmaDevice routed = find(cmaDevice -> cmaDevice.keepsOwnPort && cmaDevice.isAt(source));
        if (routed != null) {
            return routed;
        } else if (destination.isMulticastAddress()
                || !(destination.isLoopbackAddress() || host.isLocal(destination))) {
            return forBind(id, new InetSocketAddress(source, 0));
        }
        return findOrOpen(
                cmaDevice -> cmaDevice.keepsOwnPort
                        && (cmaDevice.isAt(source) || (isLoopback4(cmaDevice.address()) && isLoopback4(destination))),
                () -> openBeside(new InetSocketAddress(destination, peerUdpPort), source));
    }

    /** The device for what has come to a wildcard socket. Past the limit, the oldest that has no ids makes room. */
    CmaDevice forPacketTo(InetAddress address) {
        Predicate<CmaDevice> fits = cmaDevice -> cmaDevice.isAt(address) && cmaDevice.hasOwnPort(ROCE_PORT);
        CmaDevice known = find(fits);
        if (known != null) {
            return known;
        }
        forPackets.removeIf(cmaDevice -> cmaDevice.verbsDevice.isClosed());
        if (forPackets.size() >= MAX_DEVICES_FOR_PACKETS) {
            unusedDevice().verbsDevice.close();
        }
        CmaDevice opened = findOrOpen(fits, () -> openWithoutPort(address));
        forPackets.add(opened);
        return opened;
    }

    /** Gives a wildcard listener a device on each of the host's addresses, and logs those that cannot be had. */
    void openForWildcard(CmIdPrivate id, Predicate<InetAddress> wanted) {
        int port = id.localAddress().getPort();
        Map<InetAddress, RdmaException> failures =
                openAll(wanted, address -> forBind(id, new InetSocketAddress(address, port)));
        if (!failures.isEmpty()
                && find(cmaDevice -> !cmaDevice.clientOnly && wanted.test(cmaDevice.address())) == null) {
            throw failures.values().iterator().next();
        }
        failures.values().forEach(e -> LOG.log(Level.WARNING, "Not listening everywhere: " + e.getMessage()));
    }

    /** Devices on those of the host's addresses where nobody has port 4791. */
    List<CmaDevice> openWherePortIsFree(Predicate<InetAddress> wanted) {
        List<CmaDevice> devices = new ArrayList<>();
        openAll(
                wanted.and(address -> host.isFree(new InetSocketAddress(address, ROCE_PORT))),
                address -> devices.add(forFlows(address)));
        return devices;
    }

    public Map<InetAddress, RdmaException> openEverywhere() {
        openedEverywhere = true;
        return openAll(address -> true, this::withUsualPort);
    }

    /** Whether the application has opened devices, which are then all that a wildcard serves. */
    boolean hasChosenDevices() {
        return opening.get(() -> find(cmaDevice -> openedEverywhere || !cmaDevice.onDemand) != null);
    }

    private boolean hasFlows(CmIdPrivate id) {
        return usesFlows && id.portSpace == PortSpace.TCP;
    }

    /** One of the application's own devices comes first, whatever its options are. */
    private CmaDevice forFlows(InetAddress address) {
        return findOrOpen(
                cmaDevice -> cmaDevice.isAt(address) && (cmaDevice.usesFlows || !cmaDevice.onDemand),
                () -> openWithoutPort(address));
    }

    /** A device on the address that standard peers can find. */
    private CmaDevice withUsualPort(InetAddress address) {
        int usual = cma.rxe.deviceOptions().udpPort();
        CmaDevice cmaDevice = findOrOpen(
                each -> each.isAt(address)
                        && (!each.onDemand || each.verbsDevice.options().udpPort() == usual),
                () -> open(address, usual));
        cmaDevice.keepOwnPort();
        return cmaDevice;
    }

    /** For datagrams, where port 4791 is taken: the UDP port with the id's number, which {@link SidrLookup} tries, or a free one. */
    private CmaDevice withOtherPort(InetSocketAddress address, RdmaException why) {
        return findOrOpen(
                cmaDevice -> cmaDevice.isAt(address.getAddress())
                        && (address.getPort() == 0 ? cmaDevice.keepsOwnPort : cmaDevice.hasOwnPort(address.getPort())),
                () -> {
                    CmaDevice cmaDevice = open(address.getAddress(), address.getPort());
                    cma.warnOfStandardPort(address, why);
                    return cmaDevice;
                });
    }

    private void checkRoute(InetAddress source, InetAddress destination) {
        if (source.isLoopbackAddress() && !host.isLocal(destination)) {
            throw new RdmaException(Reason.UNREACHABLE, show(source) + " is a loopback address");
        } else if (!Addresses.scopesAgree(Addresses.scope(source), Addresses.scope(destination))) {
            throw new RdmaException(Reason.UNREACHABLE, show(source) + " is on another link");
        } else if (!host.hasRoute(source, destination)) {
            throw noRoute(destination);
        }
    }

    private static RdmaException noRoute(InetAddress destination) {
        return new RdmaException(
                Reason.UNREACHABLE,
                Addresses.lacksScope(destination)
                        ? Addresses.askForScope(destination)
                        : "this host has no route to it");
    }

    private CmaDevice unusedDevice() {
        Set<CmaDevice> unused = new LinkedHashSet<>(forPackets);
        cma.lock.run(() -> cma.ids.forEach(id -> unused.remove(id.cmaDevice)));
        if (unused.isEmpty()) {
            throw new RdmaException(
                    Reason.LIMIT, MAX_DEVICES_FOR_PACKETS + " of its addresses have connections, which is the limit");
        }
        return unused.iterator().next();
    }

    private Map<InetAddress, RdmaException> openAll(Predicate<InetAddress> wanted, Consumer<InetAddress> open) {
        Map<InetAddress, RdmaException> failures = new LinkedHashMap<>();
        for (InetAddress address : host.addresses()) {
            try {
                if (wanted.test(address)) {
                    open.accept(address);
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
        int usual = cma.rxe.deviceOptions().udpPort();
        CmaDevice cmaDevice = usual == server.getPort() ? null : tryOpen(source, usual);
        for (int last = 2;
                cmaDevice == null && isLoopback4(server.getAddress()) && last <= LAST_LOOPBACK_HOST;
                last++) {
            InetAddress candidate = new InetSocketAddress("127.0.0." + last, 0).getAddress();
            if (!host.isLocal(candidate)) {
                break;
            }
            cmaDevice = candidate.equals(server.getAddress()) ? null : tryOpen(candidate, usual);
        }
        return cmaDevice != null ? cmaDevice : open(source, 0);
    }

    private @Nullable CmaDevice tryOpen(InetAddress address, int udpPort) {
        try {
            return open(address, udpPort);
        } catch (RdmaException e) {
            if (e.reason() != Reason.IN_USE) {
                throw e;
            }
            return null;
        }
    }

    private CmaDevice open(InetAddress address, int udpPort) {
        DeviceOptions usual = cma.rxe.deviceOptions();
        CmaDevice cmaDevice = adopt(
                cma.rxe.openDevice(address, usual.toBuilder().udpPort(udpPort).build()));
        cmaDevice.clientOnly = udpPort == 0 && usual.udpPort() != 0;
        return cmaDevice;
    }

    private CmaDevice openWithoutPort(InetAddress address) {
        return adopt(Internals.OPEN_WITHOUT_PORT.of(cma.rxe).apply(address));
    }

    private CmaDevice adopt(Device device) {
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
