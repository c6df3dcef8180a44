package io.jrxe.internal.cma;

import static io.jrxe.internal.wire.PacketLayout.ROCE_PORT;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.cma.PortSpace;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.runtime.Scheduler.Timer;
import io.jrxe.internal.wire.Addresses;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The UDP ports of a listener: the one with the service's number, for flows, and the devices' own, for standard peers. The first
 * must be free. If another process has the second, the listener does without until that is free. Guarded by the state lock.
 */
final class ListenerPorts {

    /** How soon a standard peer is served after the process before has let go of the port. */
    private static final long RETRY_NS = SECONDS.toNanos(1);

    private final CmIdPrivate id;
    private final CmaContext cma;
    private final InetSocketAddress address;
    // What frees each port.
    private final Map<CmaDevice, Runnable> servicePorts = new HashMap<>();
    private final Map<CmaDevice, Runnable> ownPorts = new HashMap<>();
    private final Cleanup wildcards = new Cleanup();
    /** The steps that have found port 4791 taken. */
    private final List<Runnable> missing = new ArrayList<>();

    private @Nullable RdmaException obstacle;
    private @Nullable Timer retry;
    private boolean wantsServicePort;
    /** Whether devices get their ports only when a packet has come to a wildcard socket. */
    private boolean onDemand;

    private boolean closed;

    private ListenerPorts(CmIdPrivate id) {
        this.id = id;
        cma = id.cma;
        address = id.localAddress();
        wantsServicePort = id.portSpace == PortSpace.TCP && address.getPort() != ROCE_PORT;
    }

    /** Takes the state lock, before and after any devices are opened. It takes all that it needs, or throws. */
    static ListenerPorts open(CmIdPrivate id) {
        ListenerPorts ports = new ListenerPorts(id);
        try (Cleanup cleanup = new Cleanup()) {
            cleanup.add(() -> id.cma.lock.run(ports::close));
            ports.take();
            cleanup.dismiss();
        }
        return ports;
    }

    boolean hasServicePort() {
        return wantsServicePort;
    }

    void deviceAdded(CmaDevice device) {
        try {
            if (!onDemand && !ownPorts.containsKey(device) && !servicePorts.containsKey(device)) {
                serve(device);
            }
        } catch (RdmaException e) {
            cma.warn("Not listening everywhere: " + e.getMessage());
        }
    }

    void deviceRemoved(CmaDevice device) {
        Stream.of(servicePorts.remove(device), ownPorts.remove(device))
                .filter(Objects::nonNull)
                .forEach(Runnable::run);
    }

    /** A packet has come to a wildcard socket. Gives the device that port, if it is this listener's, or throws. */
    void onWildcardPacket(CmaDevice device, int port) {
        if (onDemand && covers(device.address())) {
            if (port == ROCE_PORT) {
                takeOwnPort(device);
            } else if (port == address.getPort() && wantsServicePort) {
                takeServicePort(device);
            }
        }
    }

    /** Harmless a second time. */
    void close() {
        closed = true;
        if (retry != null) {
            retry.cancel();
        }
        wildcards.close();
        List.copyOf(servicePorts.keySet()).forEach(this::deviceRemoved);
        List.copyOf(ownPorts.keySet()).forEach(this::deviceRemoved);
    }

    private void take() {
        CmaDevice bound = id.cmaDevice;
        List<CmaDevice> devices = bound != null ? List.of(bound) : takeWildcards();
        devices.forEach(device -> device.flows.device.awaitFreedPorts());
        cma.lock.run(() -> {
            for (CmaDevice device : devices) {
                serve(device);
            }
            RdmaException why = obstacle;
            if (why != null && (!wantsServicePort || (servicePorts.isEmpty() && !onDemand)) && ownPorts.isEmpty()) {
                throw why;
            } else if (why != null) {
                cma.warnOfStandardPort(address, why);
            }
        });
    }

    /** Returns the devices that are to be served from the start. */
    private List<CmaDevice> takeWildcards() {
        DeviceOpener opener = cma.opener;
        // A datagram listener with this number may have had to put its devices on that port.
        if (!opener.hasChosenDevices()
                && covered().stream().noneMatch(device -> !device.usesFlows && device.hasOwnPort(address.getPort()))) {
            onDemand = cma.wildcards.open();
            if (!onDemand) {
                opener.openForWildcard(id, this::covers);
            } else if (cma.lock.get(this::bindWildcards)) {
                return List.of();
            } else if (wantsServicePort) {
                // Another program has port 4791 of some address, which keeps a wildcard from all.
                return opener.openWherePortIsFree(this::covers);
            } else {
                opener.openForWildcard(id, this::covers);
            }
        }
        return covered();
    }

    private List<CmaDevice> covered() {
        return cma.lock.get(() -> cma.devices.all().stream()
                .filter(device -> covers(device.address()))
                .toList());
    }

    /** Returns whether it has port 4791 too. */
    private boolean bindWildcards() {
        wantsServicePort &= CmaDevice.usesFlows(cma.rxe.deviceOptions());
        for (InetAddress wildcard : List.of(Addresses.ANY_IPV4, Addresses.ANY_IPV6)) {
            if (covers(wildcard) && cma.wildcards.hasIpVersionOf(wildcard)) {
                withServicePort(
                        () -> wildcards.add(cma.wildcards.bind(new InetSocketAddress(wildcard, address.getPort()))));
                withStandardPort(() -> wildcards.add(cma.wildcards.bind(new InetSocketAddress(wildcard, ROCE_PORT))));
            }
        }
        return missing.isEmpty();
    }

    private void serve(CmaDevice device) {
        if (device.usesFlows && !onDemand) {
            withServicePort(() -> takeServicePort(device));
        }
        withStandardPort(() -> takeOwnPort(device));
    }

    private void takeServicePort(CmaDevice device) {
        servicePorts.computeIfAbsent(device, absent -> device.flows.device.listen(address.getPort()));
    }

    private void takeOwnPort(CmaDevice device) {
        ownPorts.computeIfAbsent(device, absent -> device.flows.device.holdOwnPort());
    }

    /** If the port needs a privilege that is lacking, 4791 alone serves. */
    private void withServicePort(Runnable step) {
        try {
            if (wantsServicePort) {
                step.run();
            }
        } catch (RdmaException e) {
            if (e.reason() != Reason.ADDRESS_NOT_AVAILABLE || address.getPort() >= Addresses.FIRST_UNPRIVILEGED_PORT) {
                throw e;
            }
            wantsServicePort = false;
        }
    }

    private void withStandardPort(Runnable step) {
        try {
            step.run();
        } catch (RdmaException e) {
            if (e.reason() == Reason.DISCONNECTED) {
                return;
            }
            obstacle = e;
            missing.add(step);
            if (retry == null) {
                retry = cma.scheduler.schedule(RETRY_NS, () -> cma.lock.run(this::retry));
            }
        }
    }

    private void retry() {
        List<Runnable> steps = closed ? List.of() : List.copyOf(missing);
        retry = null;
        missing.clear();
        steps.forEach(this::withStandardPort);
    }

    private boolean covers(InetAddress device) {
        return PortTable.covers(address.getAddress(), id.options, device);
    }
}
