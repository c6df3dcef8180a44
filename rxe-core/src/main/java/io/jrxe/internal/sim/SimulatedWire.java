package io.jrxe.internal.sim;

import io.jrxe.internal.wire.FaultRule;
import io.jrxe.internal.wire.FaultRules;
import io.jrxe.internal.wire.IpHeader;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.internal.wire.WirePacket;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;

/** Carries packets between links, and does to them what the rules and the dice say. */
public final class SimulatedWire {
    /** A reordered packet is late by up to this many latencies. */
    private static final int MAX_LATENESS = 4;

    public final List<Consumer<WirePacket>> observers = new CopyOnWriteArrayList<>();
    public final FaultRules faultRules = new FaultRules();
    public final SimulatedNat nat = new SimulatedNat();
    /** Whether a host says so when nobody has a port, as by ICMP. */
    public boolean refuses = true;

    public double loss;
    public double duplication;
    public double reordering;
    public double corruption;
    public long latencyNs = 10_000;
    public long jitterNs;

    /** How late a reordered packet is, or 0 to leave that to chance. */
    public long latenessNs;

    /** The rate of the link to each address, or 0 for no limit. */
    public long bitsPerSecond;

    public long queueBytes = Long.MAX_VALUE;

    final SimulatedPorts ports = new SimulatedPorts();
    final Set<SimulatedLink> links = new LinkedHashSet<>();

    private final Timeline timeline;
    private final RandomGenerator random;
    private final Predicate<InetAddress> isHost;
    private final Map<InetAddress, Long> busyUntilNs = new HashMap<>();
    private long lastArrivalNs;

    SimulatedWire(Timeline timeline, RandomGenerator random, Predicate<InetAddress> isHost) {
        this.isHost = isHost;
        this.timeline = timeline;
        this.random = random;
    }

    /** How many sockets are open. */
    public int sockets() {
        return ports.count();
    }

    /** Tells the socket that is connected from there to there that nobody has the peer's port. */
    public void refuse(UdpAddress from, UdpAddress to) {
        timeline.schedule(latencyNs, () -> {
            SimulatedPorts.Socket sender = ports.find(from, to);
            if (sender != null) {
                sender.refuse();
            }
        });
    }

    void carry(WirePacket packet) {
        observers.forEach(observer -> observer.accept(packet));
        FaultRule rule = faultRules.ruleFor(packet);
        if (rule != null) {
            impose(rule, packet);
            return;
        }
        for (int copies = happens(duplication) ? 2 : 1; copies > 0; copies--) {
            if (!happens(loss)) {
                transmit(
                        happens(corruption) ? packet.withBitFlipped(random.nextInt(packet.bytes().length * 8)) : packet,
                        happens(reordering) ? lateness() : 0);
            }
        }
    }

    private long lateness() {
        return latenessNs > 0 ? latenessNs : 1 + random.nextLong(MAX_LATENESS * (latencyNs + jitterNs) + 1);
    }

    /** Passes the drop-tail queue of the link to the packet's destination, as at the port of a switch. */
    private void transmit(WirePacket packet, long lateNs) {
        if (bitsPerSecond == 0) {
            deliver(packet, lateNs);
            return;
        }
        UdpAddress to = packet.path().destination();
        double nsPerByte = 8e9 / bitsPerSecond;
        long waitNs = Math.max(0, busyUntilNs.getOrDefault(to.address(), 0L) - timeline.nowNs());
        if (waitNs <= queueBytes * nsPerByte) {
            waitNs += (long) ((IpHeader.length(to) + IpHeader.UDP_LENGTH + packet.bytes().length) * nsPerByte);
            busyUntilNs.put(to.address(), timeline.nowNs() + waitNs);
            timeline.schedule(waitNs, () -> deliver(packet, lateNs));
        }
    }

    /** Jitter keeps packets in order, as a queue on the path would. Only lateness lets others overtake. */
    public void deliver(WirePacket packet, long lateNs) {
        long delayNs = latencyNs + (jitterNs > 0 ? random.nextLong(jitterNs) : 0);
        lastArrivalNs = Math.max(lastArrivalNs, timeline.nowNs() + delayNs);
        timeline.schedule(lastArrivalNs - timeline.nowNs() + lateNs, () -> arrive(packet));
    }

    private void impose(FaultRule rule, WirePacket packet) {
        for (int copy = 0; copy < rule.copies; copy++) {
            transmit(rule.alter(packet), rule.latenessNs);
        }
    }

    private void arrive(WirePacket sent) {
        WirePacket packet = nat.translate(sent);
        if (packet == null) {
            return;
        }
        UdpAddress to = packet.path().destination();
        if (to.isMulticast() && to.port() == PacketLayout.ROCE_PORT) {
            links.stream().filter(link -> link.isIn(to.address())).forEach(link -> link.arrive(packet));
        }
        SimulatedPorts.Socket socket = ports.find(to, packet.source());
        if (socket != null) {
            socket.arrive(packet);
        } else if (refuses && isHost.test(to.address())) {
            refuse(sent.source(), sent.path().destination());
        }
    }

    private boolean happens(double probability) {
        return probability > 0 && random.nextDouble() < probability;
    }
}
