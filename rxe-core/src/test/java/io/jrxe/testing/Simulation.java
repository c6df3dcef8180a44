package io.jrxe.testing;

import static io.jrxe.testing.Side.ip;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.internal.Internals;
import io.jrxe.internal.device.Environment;
import io.jrxe.internal.spi.Link;
import io.jrxe.sim.SimulatedNetwork;
import io.jrxe.sim.SimulatedPacket;
import io.jrxe.verbs.AddressHandle;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.Rxe;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;

/**
 * The base of tests on the simulated network. Side {@link #a} is connected to a second real side ({@link #pair}), or to
 * a peer that the test plays packet by packet ({@link #script}). Probes are off unless a test turns them on.
 */
public abstract class Simulation {
    protected static final InetSocketAddress PEER = new InetSocketAddress("10.0.0.9", 4791);
    protected static final int PEER_QP = 0x99;

    /** A few round trips, and shorter than any timer. */
    private static final Duration MOMENT = Duration.ofNanos(60_000);

    protected final Log log = new Log();
    protected final SimulatedNetwork network = SimulatedNetwork.create(1);
    protected final DeviceOptions.Builder options = DeviceOptions.builder().probes(false);
    protected final QpSetup setup = new QpSetup();

    /** What was sent, by anyone, since the last look. */
    protected final List<SimulatedPacket> wire = new ArrayList<>();

    protected final SimulatedNetwork.Rule recording = network.observe(wire::add);
    /** The UDP port that the scripted peer sends from. Linux uses another than it listens on, and jrxe the same. */
    protected int peerPort = 0xC123;

    protected Side a;
    protected Side b;

    @AfterEach
    protected void closeNetwork() {
        log.close();
        network.close();
    }

    protected Device device(String address) {
        return network.newHost(address).openDevice(ip(address), options.build());
    }

    /** A device on an altered link. The network does not know its stack, and so never tells it that polling has ended. */
    protected Device device(String address, UnaryOperator<Link> alter) {
        Rxe host = network.newHost(address);
        Environment world = Internals.STACK.of(host).environment;
        Link.Factory links = (ip, chosen, state) -> alter.apply(world.links().open(ip, chosen, state));
        return Internals.RUN_IN
                .of(Rxe.builder().jmx(false).lockValidator(host.lockValidator()))
                .apply(new Environment(world.scheduler(), world.random(), world.host(), links))
                .build()
                .openDevice(ip(address), options.build());
    }

    /** A link whose every call goes through the alteration. */
    protected static Link altered(Link link, Alteration alteration) {
        return (Link) Proxy.newProxyInstance(
                Link.class.getClassLoader(), new Class<?>[] {Link.class}, (self, method, arguments) -> {
                    try {
                        return alteration.apply(method.getName(), arguments, () -> method.invoke(link, arguments));
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                });
    }

    protected interface Alteration {
        Object apply(String method, Object[] arguments, Callable<Object> call) throws Exception;
    }

    protected void pair(QpType type) {
        a = new Side(device("10.0.0.1"), type);
        b = new Side(device("10.0.0.2"), type);
        Side.connect(a, b, setup);
    }

    protected void script(QpType type) {
        a = toPeer(new Side(device("10.0.0.1"), type), QpState.RTS);
    }

    protected Side toPeer(Side side, QpState state) {
        side.advance(state, AddressHandle.of(PEER), PEER_QP, setup);
        return side;
    }

    /** The scripted peer sends these to {@link #a}. */
    protected void play(Frame... frames) {
        play(a, frames);
    }

    protected void play(Side to, Frame... frames) {
        inject(to, frames);
        settle();
    }

    /** Like {@link #play}, but lets no time pass. */
    protected void inject(Side to, Frame... frames) {
        for (Frame frame : frames) {
            network.inject(
                    new InetSocketAddress(PEER.getAddress(), peerPort),
                    to.device.address(),
                    frame.encode(to.qp.number(), to.qp.type() == QpType.UC));
        }
    }

    protected void settle() {
        network.run(MOMENT);
    }

    /** All that was sent since the last look. */
    protected List<Frame> sent() {
        List<Frame> frames =
                wire.stream().map(packet -> Frame.decode(packet.bytes())).toList();
        wire.clear();
        return frames;
    }

    /** Asserts all that was sent since the last look, and returns it. */
    protected List<Frame> expect(String... packets) {
        settle();
        List<Frame> frames = sent();
        assertThat(frames).map(Frame::toString).containsExactly(packets);
        return frames;
    }

    protected void expectSilence() {
        expect();
    }

    /** Asserts silence until just before this much time has passed, and then these packets. */
    protected void expectAfter(Duration delay, String... packets) {
        network.run(delay.minus(MOMENT.multipliedBy(4)));
        expectSilence();
        network.run(MOMENT.multipliedBy(2));
        expect(packets);
    }
}
