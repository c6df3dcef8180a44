package io.jrxe.cma;

import io.jrxe.verbs.Access;
import io.jrxe.verbs.CompletionQueue;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.Rxe;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/** One JVM's end of {@link TwoJvmTest}, on loopback. As a program it is the server. */
final class Node implements AutoCloseable {
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    final Rxe rxe = Rxe.create();
    /** No half-open connection expires during a test, however slow the machine. */
    final ConnectionManager manager =
            ConnectionManager.builder(rxe).responseTimeout(Duration.ofHours(1)).build();

    final Device device = deviceOf(manager);
    final ProtectionDomain domain = device.createProtectionDomain();
    final CompletionQueue completions = device.createCompletionQueue(16384);
    final MemoryRegion memory = domain.allocate(4096, Access.LOCAL_WRITE, Access.REMOTE_WRITE, Access.REMOTE_READ);

    private final Set<QueuePair> queuePairs = ConcurrentHashMap.newKeySet();

    /** Accepts everyone, and answers each line of input, a number of ids to wait for, with its footprint. */
    public static void main(String[] arguments) throws IOException {
        try (Node server = new Node();
                BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))) {
            CmId listener = server.manager.listen(PortSpace.TCP, ANY_PORT, 0, server::serve);
            System.out.println(listener.localAddress().getPort());
            for (String line = input.readLine(); line != null; line = input.readLine()) {
                System.out.println(line.isEmpty() ? server.footprint() : server.footprintAtRest(Long.parseLong(line)));
            }
        }
    }

    QueuePair equip(CmId id) {
        QueuePair queuePair = id.createQueuePair(domain.queuePair(QpType.RC)
                .completionQueue(completions)
                .sendDepth(1)
                .receiveDepth(1));
        queuePairs.add(queuePair);
        return queuePair;
    }

    Footprint footprint() {
        queuePairs.removeIf(QueuePair::isClosed);
        return Footprint.of(manager, queuePairs.size());
    }

    /** Waits until timewait is over and so many ids are open. */
    Footprint footprintAtRest(long ids) {
        long deadlineNs = System.nanoTime() + 30_000_000_000L;
        while ((manager.counter(CmCounter.OPEN_IDS) != ids || manager.counter(CmCounter.TIMERS) > 0)
                && System.nanoTime() - deadlineNs < 0) {
            LockSupport.parkNanos(5_000_000);
        }
        return footprint();
    }

    @Override
    public void close() {
        rxe.close();
    }

    private boolean serve(CmEvent event) {
        if (event.type() == CmEvent.Type.CONNECT_REQUEST) {
            equip(event.id());
            ByteBuffer region = ByteBuffer.allocate(12).putLong(memory.iova()).putInt(memory.key());
            event.id().accept(ConnectParameters.defaults().withPrivateData(region.array()));
            return true;
        }
        return event.type() == CmEvent.Type.ESTABLISHED;
    }

    private static Device deviceOf(ConnectionManager manager) {
        try (CmId id = manager.createId(PortSpace.TCP, event -> true)) {
            id.bind(ANY_PORT);
            return id.device();
        }
    }
}
