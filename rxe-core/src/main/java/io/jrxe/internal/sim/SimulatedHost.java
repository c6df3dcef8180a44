package io.jrxe.internal.sim;

import io.jrxe.internal.device.Environment;
import io.jrxe.internal.device.RxeContext;
import io.jrxe.internal.host.HostNetwork;
import io.jrxe.internal.host.NetdevState;
import io.jrxe.internal.spi.Link;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import java.net.InetAddress;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A machine on the simulated network, with an interface for each of its addresses. */
public final class SimulatedHost implements HostNetwork, Link.Factory {
    private static final int LINK_MTU = 9000;
    private static final int FIRST_EPHEMERAL_PORT = 32768;

    final SimulatedScheduler scheduler;
    private @Nullable RxeContext stack;

    private final Simulator simulator;
    private final Map<InetAddress, NetdevState> interfaces = new LinkedHashMap<>();

    public SimulatedHost(Simulator simulator, List<InetAddress> addresses) {
        this.simulator = simulator;
        for (InetAddress address : addresses) {
            int index = interfaces.size();
            interfaces.put(address, new NetdevState("sim" + index, index + 1, LINK_MTU, true, true));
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
        interfaces.put(address, new NetdevState(old.name(), old.index(), mtu, up, true));
        stack().netdevs.portEvent();
    }

    /** The destination itself if it is ours, or else our first address of its IP version that is up. */
    @Override
    public @Nullable InetAddress sourceFor(InetAddress destination) {
        List<InetAddress> up = addresses();
        return up.contains(destination)
                ? destination
                : up.stream()
                        .filter(address -> address.getClass() == destination.getClass())
                        .findFirst()
                        .orElse(null);
    }

    @Override
    public List<InetAddress> addresses() {
        return interfaces.keySet().stream()
                .filter(address -> netdevOf(address).up())
                .toList();
    }

    @Override
    public boolean isLocal(InetAddress address) {
        return interfaces.containsKey(address);
    }

    @Override
    public NetdevState netdevOf(InetAddress local) {
        return interfaces.getOrDefault(local, NetdevState.ABSENT);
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
}
