package io.jrxe.internal.sim;

import io.jrxe.internal.device.Environment;
import io.jrxe.internal.device.RxeContext;
import io.jrxe.internal.host.HostNetwork;
import io.jrxe.internal.host.NetdevState;
import io.jrxe.internal.spi.Link;
import io.jrxe.internal.spi.WildcardSockets;
import io.jrxe.internal.wire.Addresses;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import java.net.InetAddress;
import java.net.InetSocketAddress;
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

    final SimulatedScheduler scheduler;
    private @Nullable RxeContext stack;

    private final Simulator simulator;
    private final Map<UdpAddress, NetdevState> interfaces = new LinkedHashMap<>();
    private final Map<UdpAddress, Integer> routeMtus = new HashMap<>();

    public SimulatedHost(Simulator simulator, List<InetAddress> addresses) {
        this.simulator = simulator;
        addresses.forEach(this::addAddress);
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

    public void addAddress(InetAddress address) {
        int index = interfaces.size();
        interfaces.put(key(address), new NetdevState("sim" + index, index + 1, LINK_MTU, true, true));
    }

    /** Its process dies: the ports are free, and the peers are told nothing. */
    public void kill() {
        simulator.wire.ports.unbindWildcards(this);
        simulator.wire.links.stream()
                .filter(link -> link.host.equals(this))
                .toList()
                .forEach(SimulatedLink::close);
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
        return allAddresses().stream().filter(address -> netdevOf(address).up()).toList();
    }

    List<InetAddress> allAddresses() {
        return interfaces.keySet().stream().map(UdpAddress::address).toList();
    }

    @Override
    public boolean isFree(InetSocketAddress udp) {
        List<InetAddress> addresses = udp.getAddress().isAnyLocalAddress() ? allAddresses() : List.of(udp.getAddress());
        return addresses.stream()
                .allMatch(address -> simulator.wire.ports.isFree(new UdpAddress(address, udp.getPort())));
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
        return open(address, options, true);
    }

    @Override
    public Link openWithoutPort(InetAddress address, DeviceOptions options, NetdevState state) {
        return open(address, options, false);
    }

    /** Like Netty's, they tell the destination of IPv4 packets only. */
    @Override
    public WildcardSockets openWildcards(DeviceOptions options, WildcardSockets.Receiver receiver) {
        return new WildcardSockets() {
            @Override
            public Runnable bind(InetSocketAddress wildcard) {
                return simulator.wire.ports.bindWildcard(SimulatedHost.this, wildcard, packet -> {
                    UdpAddress to = packet.path().destination();
                    var unused = scheduler.schedule(
                            0,
                            () -> receiver.receive(
                                    packet.source(), to.isIpv4() ? to.socketAddress() : wildcard, packet.bytes()));
                });
            }

            @Override
            public void close() {}
        };
    }

    private Link open(InetAddress address, DeviceOptions options, boolean withPort) {
        if (!isLocal(address)) {
            throw new RdmaException(
                    Reason.ADDRESS_NOT_AVAILABLE, address.getHostAddress() + " is not an address of this host");
        }
        int port = options.udpPort() == 0 ? simulator.wire.ports.freePort(address) : options.udpPort();
        return new SimulatedLink(simulator, this, new UdpAddress(address, port), options, withPort);
    }

    /** An {@link InetAddress} would be one key whatever its scope. */
    private static UdpAddress key(InetAddress address) {
        return new UdpAddress(address, 0);
    }
}
