package io.jrxe.sim;

import io.jrxe.internal.Internals;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.sim.SimulatedHost;
import io.jrxe.internal.sim.SimulatedWire;
import io.jrxe.internal.sim.Simulator;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.FaultRule;
import io.jrxe.internal.wire.Icrc;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.internal.wire.WirePacket;
import io.jrxe.verbs.Rxe;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Hosts that run the real stack over a network in memory. There are no sockets and no threads, and the same seed gives
 * the same run. Use it, and all that is made from it, from one thread.
 *
 * <p>Time passes only in the {@code run} methods and in blocking waits, which run the simulation until they end. A poll
 * does not advance it.
 *
 * <pre>{@code
 * try (SimulatedNetwork network = SimulatedNetwork.create(42)) {
 *     Rxe client = network.newHost("10.0.0.1");
 *     Rxe server = network.newHost("10.0.0.2");
 *     network.dropOnce(packet -> packet.psn() == 101);
 *     ...
 * }
 * }</pre>
 */
public final class SimulatedNetwork implements AutoCloseable {
    private static final long MAX_EVENTS_UNTIL_QUIET = 50_000_000;

    static {
        Internals.SIMULATOR.define(network -> network.simulator);
    }

    private final Simulator simulator;

    private final SimulatedWire wire;
    private final List<Rxe> stacks = new ArrayList<>();
    private @Nullable SimulatedPacket lastShown;

    private SimulatedNetwork(long seed) {
        simulator = new Simulator(seed);
        wire = simulator.wire;
    }

    /** Makes a network with no hosts and no faults, whose packets take 10 microseconds. */
    public static SimulatedNetwork create(long seed) {
        return new SimulatedNetwork(seed);
    }

    /** Adds a host with these literal IP addresses, each on an interface with MTU 9000, and returns its stack. */
    public Rxe newHost(String... addresses) {
        return newHost(Rxe.builder(), addresses);
    }

    /** Like {@link #newHost(String...)}, with the builder's options, except that JMX is turned off. */
    public Rxe newHost(Rxe.Builder builder, String... addresses) {
        SimulatedHost host = new SimulatedHost(
                simulator, Stream.of(addresses).map(SimulatedNetwork::parse).toList());
        Rxe rxe = Internals.RUN_IN
                .of(builder.jmx(false))
                .apply(host.newEnvironment())
                .build();
        host.start(Internals.STACK.of(rxe));
        stacks.add(rxe);
        return rxe;
    }

    /** Sets the chance that a packet is lost. */
    public SimulatedNetwork loss(double probability) {
        wire.loss = checkProbability(probability);
        return this;
    }

    /** Sets the chance that a packet is sent twice. */
    public SimulatedNetwork duplication(double probability) {
        wire.duplication = checkProbability(probability);
        return this;
    }

    /** Sets the chance that a packet is late by up to four latencies, so that later ones overtake it. */
    public SimulatedNetwork reordering(double probability) {
        return reordering(probability, Duration.ZERO);
    }

    /** Like {@link #reordering(double)}, with each such packet this late, unless that is zero. */
    public SimulatedNetwork reordering(double probability, Duration lateness) {
        wire.reordering = checkProbability(probability);
        wire.latenessNs = Nanos.of(lateness);
        return this;
    }

    /** Sets the chance that one bit of a packet is flipped. */
    public SimulatedNetwork corruption(double probability) {
        wire.corruption = checkProbability(probability);
        return this;
    }

    /** Sets how long a packet takes, one way. */
    public SimulatedNetwork latency(Duration latency) {
        wire.latencyNs = Nanos.of(latency);
        return this;
    }

    /** Sets how much longer a packet may take. Jitter keeps packets in order. */
    public SimulatedNetwork jitter(Duration jitter) {
        wire.jitterNs = Nanos.of(jitter);
        return this;
    }

    /**
     * Sets the rate of the link to each address, which all who send there share. IP and UDP headers count. The default,
     * 0, is no limit.
     */
    public SimulatedNetwork rate(long bitsPerSecond) {
        wire.bitsPerSecond = checkNotNegative("a rate", bitsPerSecond);
        return this;
    }

    /** Sets how much may wait for a link that has a {@link #rate}. A packet that finds more is lost. No limit by default. */
    public SimulatedNetwork queue(long bytes) {
        wire.queueBytes = checkNotNegative("a queue", bytes);
        return this;
    }

    /** Drops the next packet that matches. */
    public Rule dropOnce(Predicate<? super SimulatedPacket> matches) {
        return add(matches, true, 0, 0, false);
    }

    /** Delivers the next packet that matches twice. */
    public Rule duplicateOnce(Predicate<? super SimulatedPacket> matches) {
        return add(matches, true, 2, 0, false);
    }

    /** Delivers the next packet that matches this much later. */
    public Rule delayOnce(Predicate<? super SimulatedPacket> matches, Duration delay) {
        return add(matches, true, 1, Nanos.of(delay), false);
    }

    /** Flips one bit of the next packet that matches, so that its ICRC is wrong. */
    public Rule corruptOnce(Predicate<? super SimulatedPacket> matches) {
        return add(matches, true, 1, 0, true);
    }

    /** Drops every packet that matches. */
    public Rule drop(Predicate<? super SimulatedPacket> matches) {
        return add(matches, false, 0, 0, false);
    }

    /** Shows every packet as it is sent. Like the predicates, the observer must not call into jrxe. */
    public Rule observe(Consumer<? super SimulatedPacket> observer) {
        Consumer<WirePacket> shown = packet -> observer.accept(show(packet));
        wire.observers.add(shown);
        return () -> wire.observers.remove(shown);
    }

    /**
     * Sends a UDP payload of your own making, past all rules and faults. If it is as long as a packet may be, its last
     * four bytes are replaced by a valid ICRC.
     */
    public void inject(InetSocketAddress from, InetSocketAddress to, byte[] packet) {
        UdpAddress source = UdpAddress.of(from);
        UdpAddress destination = UdpAddress.of(to);
        if (source.isIpv4() != destination.isIpv4()) {
            throw new IllegalArgumentException(source + " and " + destination + " are of different IP versions");
        }
        byte[] bytes = packet.clone();
        if (bytes.length >= PacketLayout.BTH_LENGTH + PacketLayout.ICRC_LENGTH
                && bytes.length <= PacketLayout.MAX_PACKET) {
            new Icrc(ByteBuffer.wrap(bytes)).seal(0, bytes.length, source, destination, 0);
        }
        wire.deliver(new WirePacket(source, AddressVector.to(destination), bytes), 0);
    }

    /** Takes the interface of a host's address down or up, and sets its MTU. Its devices get port events. */
    public void setLink(InetAddress address, boolean up, int mtu) {
        List<SimulatedHost> owners =
                simulator.hosts.stream().filter(host -> host.isLocal(address)).toList();
        if (owners.isEmpty()) {
            throw new IllegalArgumentException("no host has the address " + address.getHostAddress());
        }
        owners.forEach(host -> host.setLink(address, up, mtu));
    }

    /** The virtual time since the network was made. */
    public Duration now() {
        return Duration.ofNanos(simulator.timeline.nowNs());
    }

    /** Lets this much time pass. */
    public void run(Duration duration) {
        runUntil(() -> false, duration);
    }

    /** Runs until the condition holds, and returns false if the time ran out first. */
    public boolean runUntil(BooleanSupplier condition, Duration timeout) {
        long deadlineNs = simulator.timeline.nowNs() + Nanos.of(timeout);
        while (!condition.getAsBoolean()) {
            if (!simulator.step(deadlineNs)) {
                simulator.timeline.advanceTo(deadlineNs);
                return false;
            }
        }
        return true;
    }

    /**
     * Runs until no packet is on its way and no timer is set.
     *
     * @throws IllegalStateException if that never happens, as with unlimited RNR retries and no receive
     */
    public void runUntilQuiet() {
        for (long events = 0; simulator.step(Long.MAX_VALUE); events++) {
            if (events == MAX_EVENTS_UNTIL_QUIET) {
                throw new IllegalStateException(this + " is still busy after " + events + " events");
            }
        }
    }

    /** Closes every host's stack. */
    @Override
    public void close() {
        Cleanup.forEach(stacks, Rxe::close);
    }

    @Override
    public String toString() {
        return simulator.toString();
    }

    private Rule add(
            Predicate<? super SimulatedPacket> matches, boolean once, int copies, long latenessNs, boolean corrupts) {
        return wire.faultRules.add(
                new FaultRule(packet -> matches.test(show(packet)), once, copies, latenessNs, corrupts))::run;
    }

    /** Observers and predicates get the same object for one packet. */
    private SimulatedPacket show(WirePacket packet) {
        if (lastShown == null || lastShown.bytes != packet.bytes()) {
            lastShown = new SimulatedPacket(packet);
        }
        return lastShown;
    }

    private static InetAddress parse(String literal) {
        InetAddress address = NetUtil.createInetAddressFromIpAddressString(literal);
        if (address == null) {
            throw new IllegalArgumentException(literal + " is not a literal IP address");
        }
        return address;
    }

    private static double checkProbability(double probability) {
        if (!(probability >= 0 && probability <= 1)) {
            throw new IllegalArgumentException("a probability is 0 to 1, not " + probability);
        }
        return probability;
    }

    private static long checkNotNegative(String what, long value) {
        if (value < 0) {
            throw new IllegalArgumentException(what + " is 0 or more, not " + value);
        }
        return value;
    }

    /** A standing order to the network. The first rule that matches a packet decides its fate, in place of chance. */
    public interface Rule extends AutoCloseable {
        /** Ends the rule. */
        @Override
        void close();
    }
}
