package io.jrxe.cma;

import static io.jrxe.cma.CmEvent.Type.ADDRESS_RESOLVED;
import static io.jrxe.cma.CmEvent.Type.ROUTE_RESOLVED;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.sim.SimulatedNetwork;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.CompletionQueue;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.Rxe;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.function.UnaryOperator;

/** A simulated host with a connection manager, and a device on its first address. */
final class CmHost {
    static final int PORT = 7471;
    static final Duration TIMEOUT = Duration.ofSeconds(5);
    static final ConnectParameters DEFAULTS = ConnectParameters.defaults();

    final Rxe rxe;
    final ConnectionManager manager;
    final Device device;
    final ProtectionDomain domain;
    final CompletionQueue completions;
    final MemoryRegion memory;

    private final SimulatedNetwork network;

    CmHost(
            SimulatedNetwork network,
            DeviceOptions options,
            UnaryOperator<ConnectionManager.Builder> limits,
            String... addresses) {
        this.network = network;
        rxe = network.newHost(Rxe.builder().deviceOptions(options), addresses);
        manager = limits.apply(ConnectionManager.builder(rxe)).build();
        device = rxe.openDevice(ip(addresses[0]));
        domain = device.createProtectionDomain();
        completions = device.createCompletionQueue(64);
        memory = domain.register(ByteBuffer.allocate(256), Access.LOCAL_WRITE, Access.REMOTE_WRITE, Access.REMOTE_READ);
    }

    static InetAddress ip(String literal) {
        return new InetSocketAddress(literal, 0).getAddress();
    }

    InetSocketAddress address() {
        return new InetSocketAddress(device.address().getAddress(), PORT);
    }

    EventRecorder newId(PortSpace space) {
        EventRecorder side = new EventRecorder(network);
        return side.owning(manager.createId(space, side));
    }

    EventRecorder listen(PortSpace space, InetSocketAddress address, int backlog) {
        EventRecorder side = new EventRecorder(network);
        return side.owning(manager.listen(space, address, backlog, side));
    }

    EventRecorder listen() {
        return listen(PortSpace.TCP, address(), 0);
    }

    /** Takes an id up to the point where it can connect, without a queue pair. */
    EventRecorder route(EventRecorder side, InetSocketAddress server) {
        side.id.resolveAddress(server, TIMEOUT);
        side.next(ADDRESS_RESOLVED);
        side.id.resolveRoute();
        side.next(ROUTE_RESOLVED);
        return side;
    }

    EventRecorder prepare(InetSocketAddress server) {
        return equip(route(newId(PortSpace.TCP), server));
    }

    EventRecorder connect(InetSocketAddress server) {
        EventRecorder side = prepare(server);
        side.id.connect(DEFAULTS, TIMEOUT);
        return side;
    }

    QueuePair.Builder queuePair(QpType type) {
        return domain.queuePair(type).completionQueue(completions).sendDepth(4).receiveDepth(4);
    }

    EventRecorder equip(EventRecorder side) {
        side.id.createQueuePair(queuePair(side.id.portSpace().qpType()));
        return side;
    }

    EventRecorder accept(EventRecorder request) {
        equip(request).id.accept(DEFAULTS);
        return request;
    }

    Completion completion() throws InterruptedException {
        Completion completion = new Completion();
        assertThat(completions.await(completion, TIMEOUT)).isTrue();
        return completion;
    }

    long counter(CmCounter counter) {
        return manager.counter(counter);
    }
}
