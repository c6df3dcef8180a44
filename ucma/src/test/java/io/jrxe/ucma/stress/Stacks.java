package io.jrxe.ucma.stress;

import io.jrxe.ucma.Endpoint;
import io.jrxe.ucma.EndpointListener;
import io.jrxe.ucma.EndpointOptions;
import io.jrxe.ucma.Endpoints;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.Rxe;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/** Two stacks on loopback, and the connections between them. */
final class Stacks {
    record Pair(Side client, Side server) {}

    final List<Pair> pairs = new ArrayList<>();
    private final Rxe clientRxe;
    private final Rxe serverRxe;
    private final Endpoints clients;
    private final Endpoints servers;
    private final ExecutorService pool = Executors.newCachedThreadPool();
    private final boolean quiet;

    /** @param quiet no flows, no keepalive and no ACK timeout, whose packets would wake a device that nobody serves */
    Stacks(boolean quiet) {
        this.quiet = quiet;
        clientRxe = quiet ? onAnyUdpPort() : Rxe.create();
        serverRxe = quiet ? onAnyUdpPort() : Rxe.create();
        clients = Endpoints.create(clientRxe);
        servers = Endpoints.create(serverRxe);
    }

    Pair connect(Side.Kind clientKind, Side.Kind serverKind, boolean reckless) throws InterruptedException {
        InetSocketAddress anyPort = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        try (EndpointListener listener =
                servers.listen(anyPort, options(serverKind).build())) {
            int udpPort = listener.protectionDomain().device().address().getPort();
            EndpointOptions options = options(clientKind)
                    .configureId(id -> {
                        id.setPeerUdpPort(udpPort);
                        id.setAckTimeout(ackTimeout());
                    })
                    .build();
            CompletableFuture<Endpoint> client = clients.connectAsync(listener.localAddress(), options, Round.PATIENCE);
            Endpoint server = listener.accept(Round.PATIENCE);
            AtomicBoolean mayEnd = new AtomicBoolean();
            Pair pair = new Pair(
                    new Side(client.join(), clientKind, reckless, mayEnd),
                    new Side(server, serverKind, reckless, mayEnd));
            pairs.add(pair);
            return pair;
        }
    }

    /** There must be a connection. */
    ProtectionDomain domainOfAllClients() {
        return servers.protectionDomain(pairs.get(0).server().endpoint().id().device());
    }

    /** Closes something under its users' feet, and returns what. */
    String closeAny(SplittableRandom random) {
        boolean client = random.nextBoolean();
        Pair pair = pairs.get(random.nextInt(pairs.size()));
        Endpoint endpoint = (client ? pair.client() : pair.server()).endpoint();
        if (random.nextBoolean()) {
            pair.client().mayEnd().set(true);
            endpoint.close();
            return (client ? "client " : "server ") + "endpoint";
        }
        pairs.forEach(each -> each.client().mayEnd().set(true));
        int what = random.nextInt(3);
        switch (what) {
            case 0 -> endpoint.protectionDomain().device().close();
            case 1 -> (client ? clients : servers).close();
            default -> (client ? clientRxe : serverRxe).close();
        }
        // The other side may never hear of it.
        LockSupport.parkNanos(random.nextInt(5_000_000));
        pairs.forEach(
                each -> (client ? each.server() : each.client()).endpoint().close());
        return (client ? "client " : "server ")
                + List.of("device", "Endpoints", "stack").get(what);
    }

    void close() {
        clientRxe.close();
        serverRxe.close();
        pool.shutdown();
    }

    private EndpointOptions.Builder options(Side.Kind kind) {
        EndpointOptions.Builder options = kind.options(pool).configureId(id -> id.setAckTimeout(ackTimeout()));
        return quiet
                ? options.keepAlive(Duration.ZERO)
                : options.keepAlive(Duration.ofMillis(20)).peerTimeout(Round.PATIENCE);
    }

    /** None, or 4 ms, so that a busy host causes resends. */
    private int ackTimeout() {
        return quiet ? 0 : 10;
    }

    private static Rxe onAnyUdpPort() {
        return Rxe.builder()
                .deviceOptions(DeviceOptions.builder().udpPort(0).build())
                .build();
    }
}
