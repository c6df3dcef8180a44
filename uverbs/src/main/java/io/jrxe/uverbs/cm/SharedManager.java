package io.jrxe.uverbs.cm;

import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectionManager;
import io.jrxe.cma.PortSpace;
import io.jrxe.internal.cma.CmInternals;
import io.jrxe.internal.host.SystemHostNetwork;
import io.jrxe.uverbs.abi.Addressing;
import io.jrxe.uverbs.abi.Errno;
import io.jrxe.uverbs.file.Call;
import io.jrxe.uverbs.file.Descriptor;
import io.jrxe.uverbs.file.Handles;
import io.jrxe.uverbs.file.OpenFile;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.RdmaException;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;

/**
 * The connection manager that all of a run's programs share, as those of a host share the kernel's: its ids by number,
 * and what an address means here. Used on the server's thread.
 */
public final class SharedManager {
    private static final int MAX_HANDLES = 1 << 18;

    final ConnectionManager manager;
    final Addressing addressing;
    final Handles<UserId> ids = new Handles<>(MAX_HANDLES);
    final Handles<UserId.Join> joins = new Handles<>(MAX_HANDLES);

    /** How many ids have bound each port of each space. */
    private final Map<Service, Integer> bound = new HashMap<>();

    private record Service(PortSpace space, int port, boolean wildcard) {}

    public SharedManager(Device device, Addressing addressing) {
        this.addressing = addressing;
        ConnectionManager.Builder builder = ConnectionManager.builder(device.rxe());
        CmInternals.CONFIG.of(builder).onlyDevice = device;
        manager = builder.build();
    }

    public OpenFile openFile(Call call) throws IOException {
        return new CmFile(this, new Descriptor(call.takeDescriptor()));
    }

    public void close() {
        manager.close();
    }

    /** Returns what to run when the id has closed. */
    Runnable bind(CmId id, InetSocketAddress asked) {
        InetSocketAddress address = toBind(asked);
        boolean wildcard = address.getAddress().isAnyLocalAddress();
        try {
            id.bind(address);
        } catch (RdmaException e) {
            // So Linux tells of a port that is taken, where either address is a wildcard.
            boolean unavailable = e.reason() == RdmaException.Reason.IN_USE
                    && (wildcard || bound.containsKey(new Service(id.portSpace(), address.getPort(), true)));
            throw unavailable ? Errno.EADDRNOTAVAIL.because(String.valueOf(e.getMessage())) : e;
        }
        Service service = new Service(id.portSpace(), id.localAddress().getPort(), wildcard);
        bound.merge(service, 1, Integer::sum);
        return () -> bound.computeIfPresent(service, (same, count) -> count == 1 ? null : count - 1);
    }

    /** Loopback means this host, whichever address its device has. Linux too takes it as a wildcard. */
    private InetSocketAddress toBind(InetSocketAddress asked) {
        InetAddress address = asked.getAddress();
        InetAddress own = addressing.address();
        if (address.isAnyLocalAddress() || address.equals(own)) {
            return asked;
        } else if (!address.isLoopbackAddress()) {
            throw (SystemHostNetwork.canBind(new InetSocketAddress(address, 0)) ? Errno.ENODEV : Errno.EADDRNOTAVAIL)
                    .because("rxe0 is on " + own.getHostAddress() + ", not on " + address.getHostAddress());
        }
        boolean alike = own.isLoopbackAddress() && own.getClass() == address.getClass();
        return new InetSocketAddress(
                alike ? own : addressing.addressOf(new byte[address.getAddress().length]), asked.getPort());
    }

    /**
     * A wildcard means this device, and so does localhost. But 127.0.0.1 may be another device's address too, and
     * leads there if no program of this run has the port.
     */
    InetSocketAddress toReach(PortSpace space, InetSocketAddress asked) {
        InetAddress address = asked.getAddress();
        InetAddress own = addressing.address();
        boolean localhost = address.isLoopbackAddress()
                && (address instanceof Inet6Address || address.getHostAddress().equals("127.0.0.1"));
        boolean ours = address.isAnyLocalAddress()
                || (localhost
                        && (address.getClass() != own.getClass()
                                || bound.containsKey(new Service(space, asked.getPort(), true))
                                || bound.containsKey(new Service(space, asked.getPort(), false))
                                || SystemHostNetwork.canBind(new InetSocketAddress(address, Addressing.ROCE_PORT))));
        return ours ? new InetSocketAddress(own, asked.getPort()) : asked;
    }
}
