package io.jrxe.tools.common;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectionManager;
import io.jrxe.cma.PortSpace;
import io.jrxe.ucma.EventFile;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.Mtu;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.function.Consumer;

/** The MTU of a route, for the programs that connect by hand. rdma_cm finds it, and sends nothing to do so. */
public final class Routes {
    private Routes() {}

    /** The largest path MTU from a device to a peer; the active MTU if there is no route. It borrows QP 1. */
    public static Mtu pathMtu(Device device, InetAddress peer) throws InterruptedException {
        if (peer.isLoopbackAddress() || !Addresses.sameFamily(device.address().getAddress(), peer)) {
            return device.queryPort().activeMtu();
        }
        try (ConnectionManager manager = ConnectionManager.create(device.rxe())) {
            return pathMtu(manager, device, peer);
        }
    }

    /** Says what to pass, if the route cannot carry the MTU that is in use. Small messages pass all the same. */
    public static void check(Mtu used, Device device, InetAddress peer, Consumer<String> notes)
            throws InterruptedException {
        int carried = pathMtu(device, peer).bytes();
        if (carried < used.bytes()) {
            notes.accept("the route to " + Addresses.text(peer) + " cannot carry an MTU of " + used.bytes()
                    + ": give both ends -m " + carried);
        }
    }

    static Mtu pathMtu(ConnectionManager manager, Device device, InetAddress peer) throws InterruptedException {
        try (EventFile file = EventFile.open(manager)) {
            CmId id = file.createId(PortSpace.TCP);
            id.resolveAddress(
                    new InetSocketAddress(device.address().getAddress(), 0),
                    new InetSocketAddress(peer, 0),
                    Duration.ZERO);
            if (comes(file, CmEvent.Type.ADDRESS_RESOLVED)) {
                id.resolveRoute();
                if (comes(file, CmEvent.Type.ROUTE_RESOLVED)) {
                    return id.pathMtu();
                }
            }
            return device.queryPort().activeMtu();
        }
    }

    private static boolean comes(EventFile file, CmEvent.Type type) throws InterruptedException {
        CmEvent event = file.await(Timeouts.FIRST_ANSWER);
        if (event != null) {
            file.acknowledge(event);
        }
        return event != null && event.type() == type;
    }
}
