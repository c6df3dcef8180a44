package io.jrxe.cma;

import static io.jrxe.cma.CmEvent.Type.ESTABLISHED;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.internal.mad.Mad;
import io.jrxe.internal.mad.Message;
import io.jrxe.sim.SimulatedNetwork;
import io.jrxe.sim.SimulatedPacket;
import io.jrxe.verbs.SendRequest;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/** A server and a client on a simulated network. Closing it checks that nothing is left and nothing was logged. */
final class Fabric implements AutoCloseable {
    record Pair(Side client, Side server) {}

    final SimulatedNetwork network;
    final ErrorLog errors = new ErrorLog();
    final Host server;
    final Host client;

    private final List<Host> hosts = new ArrayList<>();
    private final List<Message> messages = new ArrayList<>();

    Fabric() {
        this(1, builder -> builder);
    }

    Fabric(long seed, UnaryOperator<ConnectionManager.Builder> serverLimits) {
        network = SimulatedNetwork.create(seed);
        server = host(serverLimits, "192.0.2.1", "192.0.2.11", "2001:db8::1");
        client = host(builder -> builder, "192.0.2.2", "2001:db8::2");
        network.observe(packet -> {
            Message message = decode(packet);
            if (message != null) {
                messages.add(message);
            }
        });
    }

    static Message decode(SimulatedPacket packet) {
        return packet.destinationQp() == Mad.QP_NUMBER ? Mad.decode(ByteBuffer.wrap(packet.payload())) : null;
    }

    static Predicate<SimulatedPacket> carrying(Class<? extends Message> kind) {
        return packet -> kind.isInstance(decode(packet));
    }

    Host host(UnaryOperator<ConnectionManager.Builder> limits, String... addresses) {
        Host host = new Host(network, limits, addresses);
        hosts.add(host);
        return host;
    }

    /** The messages of one kind that were sent so far. */
    <M extends Message> List<M> sent(Class<M> kind) {
        return messages.stream().filter(kind::isInstance).map(kind::cast).toList();
    }

    Pair establish(Side listener) {
        Side active = client.connect(server.address());
        Side passive = server.accept(listener.nextRequest());
        active.next(ESTABLISHED);
        passive.next(ESTABLISHED);
        return new Pair(active, passive);
    }

    void assertWrites(Side active) throws InterruptedException {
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
        for (Host host : hosts) {
            assertThat(List.of(CmCounter.HALF_OPEN, CmCounter.TIMEWAIT, CmCounter.TIMERS))
                    .allSatisfy(gauge ->
                            assertThat(host.counter(gauge)).as("%s", gauge).isZero());
        }
    }

    @Override
    public void close() {
        try (errors;
                network) {
            for (Host host : hosts) {
                host.rxe.close();
                assertThat(host.counter(CmCounter.OPEN_IDS)).isZero();
            }
            assertNoSessions();
        }
    }
}
