package io.jrxe.bench.loss;

import io.jrxe.bench.run.Side;
import io.jrxe.bench.traffic.RcEnd;
import io.jrxe.ucma.Endpoint;
import io.jrxe.ucma.EndpointListener;
import io.jrxe.ucma.Endpoints;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A JVM of {@link BackPressure}: a client that fills its send queues, or a server that receives only when told to. */
public final class StalledEnd {
    static final String READY = "ready";
    static final String RECEIVED = "received";
    static final int CONNECTIONS = 200;

    /** For each connection: more than a default endpoint's send queue and its peer's receive buffers hold. */
    static final int MESSAGES = 100;

    private static final int MESSAGE_BYTES = 4096;
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final InetSocketAddress SERVER = new InetSocketAddress(RcEnd.ip(Side.SERVER.address()), 7471);

    private StalledEnd() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        try (Endpoints endpoints = Endpoints.create()) {
            if (Side.valueOf(arguments[0]) == Side.SERVER) {
                serve(endpoints.listen(SERVER));
            } else {
                send(endpoints);
            }
            awaitLine();
        }
    }

    /** Connects first, since the resends of stalled connections could crowd out a handshake. */
    @SuppressWarnings("FutureReturnValueIgnored") // a failed send shows at the server, as a missing message
    private static void send(Endpoints endpoints) throws InterruptedException {
        List<Endpoint> servers = new ArrayList<>();
        while (servers.size() < CONNECTIONS) {
            servers.add(endpoints.connect(SERVER, PATIENCE));
        }
        for (int number = 0; number < MESSAGES; number++) {
            ByteBuffer message = ByteBuffer.allocateDirect(MESSAGE_BYTES).putInt(0, number);
            servers.forEach(server -> server.sendAsync(message));
        }
        System.out.println(READY);
    }

    private static void serve(EndpointListener listener) throws IOException, InterruptedException {
        System.out.println(READY);
        List<Endpoint> clients = new ArrayList<>();
        while (clients.size() < CONNECTIONS) {
            clients.add(listener.accept(PATIENCE));
        }
        awaitLine();
        long startNs = System.nanoTime();
        for (int number = 0; number < MESSAGES; number++) {
            for (Endpoint client : clients) {
                int arrived = client.receive(PATIENCE).data().getInt(0);
                if (arrived != number) {
                    throw new IllegalStateException("message " + arrived + " came in place of " + number);
                }
            }
        }
        System.out.println(RECEIVED + " " + (System.nanoTime() - startNs));
    }

    /** Returns at an empty line, or when the instrument has gone. */
    private static void awaitLine() throws IOException {
        System.in.read();
    }
}
