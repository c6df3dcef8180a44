package io.jrxe.internal.sim;

import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.Flow;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.internal.wire.WirePacket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One NAT that all packets pass. Like Linux's conntrack, it decides at a flow's first packet, and turns the answers back. */
public final class SimulatedNat {
    private static final int FIRST_PORT = 20_000;

    private final Map<InetAddress, InetAddress> masquerades = new HashMap<>();
    private final Map<UdpAddress, Queue<UdpAddress>> services = new HashMap<>();
    /** From a packet's source and destination to what they become. */
    private final Map<Flow, Flow> tracked = new HashMap<>();

    private int nextPort = FIRST_PORT;

    /** What an address sends gets another source address, and a new port. */
    public void masquerade(InetAddress inside, InetAddress outside) {
        masquerades.put(inside, outside);
    }

    /** New flows to the service go to its backends in turn. */
    public void publish(InetSocketAddress service, InetSocketAddress... backends) {
        services.put(
                UdpAddress.of(service),
                new ArrayDeque<>(Stream.of(backends).map(UdpAddress::of).toList()));
    }

    public void forgetFlows() {
        tracked.clear();
    }

    /** Returns null for a packet that may not pass: from outside to a masqueraded address. */
    @Nullable
    WirePacket translate(WirePacket packet) {
        if (masquerades.isEmpty() && services.isEmpty()) {
            return packet;
        }
        Flow sent = new Flow(packet.source(), packet.path().destination(), true);
        Flow seen = tracked.containsKey(sent) ? tracked.get(sent) : track(sent);
        return seen == null
                ? null
                : new WirePacket(
                        seen.local,
                        AddressVector.to(seen.remote)
                                .with(
                                        packet.path().trafficClass(),
                                        packet.path().hopLimit()),
                        packet.bytes());
    }

    private @Nullable Flow track(Flow sent) {
        if (masquerades.containsKey(sent.remote.address())) {
            return null;
        }
        InetAddress outside = masquerades.get(sent.local.address());
        UdpAddress source = outside == null ? sent.local : new UdpAddress(outside, nextPort++);
        UdpAddress destination = sent.remote;
        Queue<UdpAddress> backends = services.get(destination);
        if (backends != null) {
            destination = backends.remove();
            backends.add(destination);
        }
        Flow seen = new Flow(source, destination, true);
        tracked.put(sent, seen);
        tracked.put(
                new Flow(destination, source, true),
                new Flow(/* local= */ sent.remote, /* remote= */ sent.local, true));
        return seen;
    }
}
