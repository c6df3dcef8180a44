package io.jrxe.cma;

import static io.jrxe.cma.CmEvent.Type.ESTABLISHED;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.internal.Internals;
import io.jrxe.internal.mad.CmMessage;
import io.jrxe.internal.mad.Mad;
import io.jrxe.internal.sim.SimulatedWire;
import io.jrxe.sim.SimulatedNetwork;
import io.jrxe.sim.SimulatedPacket;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.SendRequest;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/** A server and a client on a simulated network. Closing it checks that nothing is left and nothing was logged. */
final class CmNetwork implements AutoCloseable {
    record Pair(EventRecorder client, EventRecorder server) {}

    final SimulatedNetwork network;
    final SimulatedWire wire;
    final ErrorLog errors = new ErrorLog();
    final CmHost server;
    final CmHost client;

    private final DeviceOptions options;
    private final List<CmHost> hosts = new ArrayList<>();
    private final List<CmMessage> messages = new ArrayList<>();

    CmNetwork() {
        this(1, builder -> builder);
    }

    CmNetwork(long seed, UnaryOperator<ConnectionManager.Builder> serverLimits) {
        this(seed, serverLimits, DeviceOptions.defaults());
    }

    private CmNetwork(long seed, UnaryOperator<ConnectionManager.Builder> serverLimits, DeviceOptions options) {
        this.options = options;
        network = SimulatedNetwork.create(seed);
        wire = Internals.SIMULATOR.of(network).wire;
        server = host(serverLimits, "192.0.2.1", "192.0.2.11", "2001:db8::1");
        client = host(builder -> builder, "192.0.2.2", "2001:db8::2");
        network.observe(packet -> {
            CmMessage message = decode(packet);
            if (message != null) {
                messages.add(message);
            }
        });
    }

    /** Its hosts have no flows. */
    static CmNetwork standard(UnaryOperator<ConnectionManager.Builder> serverLimits) {
        return new CmNetwork(
                1, serverLimits, DeviceOptions.builder().standardOnly(true).build());
    }

    static CmMessage decode(SimulatedPacket packet) {
        return packet.opcode() == RawMadPeer.UD_SEND_ONLY && packet.destinationQp() == Mad.QP_NUMBER
                ? Mad.decode(ByteBuffer.wrap(packet.payload()))
                : null;
    }

    static Predicate<SimulatedPacket> carrying(Class<? extends CmMessage> kind) {
        return packet -> kind.isInstance(decode(packet));
    }

    CmHost host(UnaryOperator<ConnectionManager.Builder> limits, String... addresses) {
        CmHost host = new CmHost(network, options, limits, addresses);
        hosts.add(host);
        return host;
    }

    /** The messages of one kind that were sent so far. */
    <M extends CmMessage> List<M> sent(Class<M> kind) {
        return messages.stream().filter(kind::isInstance).map(kind::cast).toList();
    }

    Pair establish(EventRecorder listener) {
        EventRecorder active = client.connect(server.address());
        EventRecorder passive = server.accept(listener.nextRequest());
        active.next(ESTABLISHED);
        passive.next(ESTABLISHED);
        return new Pair(active, passive);
    }

    void assertWrites(EventRecorder active) throws InterruptedException {
        int stamp = server.memory.buffer().getInt(0) + 1;
        client.memory.buffer().putInt(0, stamp);
        active.queuePair().post(new SendRequest().write(server.memory.remote()).local(client.memory));
        client.completion().check();
        assertThat(server.memory.buffer().getInt(0)).isEqualTo(stamp);
    }

    /** Runs until every timer of the CM must have ended. */
    void settle() {
        network.run(Duration.ofMinutes(5));
    }

    void assertNoSessions() {
        for (CmHost host : hosts) {
            assertThat(List.of(CmCounter.HALF_OPEN, CmCounter.TIMEWAIT, CmCounter.TIMERS))
                    .allSatisfy(gauge ->
                            assertThat(host.counter(gauge)).as("%s", gauge).isZero());
        }
    }

    @Override
    public void close() {
        try (errors;
                network) {
            for (CmHost host : hosts) {
                host.rxe.close();
                assertThat(host.counter(CmCounter.OPEN_IDS)).isZero();
            }
            assertNoSessions();
        }
    }
}
