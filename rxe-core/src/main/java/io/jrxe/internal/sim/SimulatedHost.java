package io.jrxe.internal.sim;

import io.jrxe.internal.device.Environment;
import io.jrxe.internal.device.RxeContext;
import io.jrxe.internal.host.HostNetwork;
import io.jrxe.internal.host.NetdevState;
import io.jrxe.internal.spi.Link;
import io.jrxe.internal.wire.Addresses;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A machine on the simulated network, with an interface for each of its addresses. The scope of a link-local address is
 * the number of its link, and the same on every host.
 */
public final class SimulatedHost implements HostNetwork, Link.Factory {
    private static final int LINK_MTU = 9000;
    private static final int FIRST_EPHEMERAL_PORT = 32768;

    final SimulatedScheduler scheduler;
    private @Nullable RxeContext stack;

    private final Simulator simulator;
    private final Map<UdpAddress, NetdevState> interfaces = new LinkedHashMap<>();
    private final Map<UdpAddress, Integer> routeMtus = new HashMap<>();

    public SimulatedHost(Simulator simulator, List<InetAddress> addresses) {
        this.simulator = simulator;
        for (InetAddress address : addresses) {
            int index = interfaces.size();
            interfaces.put(key(address), new NetdevState("sim" + index, index + 1, LINK_MTU, true, true));
        }
        scheduler = new SimulatedScheduler(simulator);
    }

    public Environment newEnvironment() {
        return new Environment(scheduler, simulator.random.split(), this, this);
    }

    /** Joins the network with the stack that was made in its environment. */
    public void start(RxeContext made) {
        stack = made;
        scheduler.validateWith(made.lockdep);
        simulator.hosts.add(this);
    }

    RxeContext stack() {
        return Objects.requireNonNull(stack);
    }

    public void setLink(InetAddress address, boolean up, int mtu) {
        NetdevState old = netdevOf(address);
        interfaces.put(key(address), new NetdevState(old.name(), old.index(), mtu, up, true));
        stack().netdevs.portEvent();
    }

    /** Gives the route to one destination an MTU of its own. */
    public void setRouteMtu(InetAddress destination, int mtu) {
        routeMtus.put(key(destination), mtu);
    }

    int routeMtu(InetAddress source, InetAddress destination) {
        return routeMtus.getOrDefault(key(destination), netdevOf(source).mtu());
    }

    /** The destination itself if it is ours, or else our first address of its IP version and link that is up. */
    @Override
    public @Nullable InetAddress sourceFor(InetAddress destination) {
        return netdevOf(destination).up()
                ? destination
                : addresses().stream()
                        .filter(address -> address.getClass() == destination.getClass()
                                && Addresses.scope(address) == Addresses.scope(destination))
                        .findFirst()
                        .orElse(null);
    }

    @Override
    public List<InetAddress> addresses() {
        return interfaces.keySet().stream()
                .map(UdpAddress::address)
                .filter(address -> netdevOf(address).up())
                .toList();
    }

    @Override
    public boolean isLocal(InetAddress address) {
        return interfaces.containsKey(key(address));
    }

    @Override
    public NetdevState netdevOf(InetAddress local) {
        return interfaces.getOrDefault(key(local), NetdevState.ABSENT);
    }

    @Override
    public Link open(InetAddress address, DeviceOptions options, NetdevState state) {
        if (!isLocal(address)) {
            throw new RdmaException(
                    Reason.ADDRESS_NOT_AVAILABLE, address.getHostAddress() + " is not an address of this host");
        }
        UdpAddress bound = new UdpAddress(address, options.udpPort() == 0 ? FIRST_EPHEMERAL_PORT : options.udpPort());
        while (simulator.wire.isBound(bound)) {
            if (options.udpPort() != 0) {
                throw new RdmaException(
                        Reason.IN_USE, "UDP port " + bound.port() + " on " + address.getHostAddress() + " is in use");
            }
            bound = new UdpAddress(address, bound.port() + 1);
        }
        return new SimulatedLink(simulator, this, bound, options);
    }

    /** An {@link InetAddress} would be one key whatever its scope. */
    private static UdpAddress key(InetAddress address) {
        return new UdpAddress(address, 0);
    }
}
