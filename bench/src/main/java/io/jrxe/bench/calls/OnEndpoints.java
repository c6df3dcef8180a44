package io.jrxe.bench.calls;

import io.jrxe.ucma.Endpoint;
import io.jrxe.ucma.EndpointListener;
import io.jrxe.ucma.Endpoints;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.RemoteRegion;
import java.nio.ByteBuffer;
import java.time.Duration;

/** Endpoints with the default options. A fetch is a READ. */
@SuppressWarnings("FutureReturnValueIgnored") // A send that fails ends the connection, and so fails the next receive.
final class OnEndpoints implements Transport {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final Endpoints rdma = Endpoints.create();
    private final Load load;

    OnEndpoints(Load load) {
        this.load = load;
    }

    @Override
    public void serve() {
        EndpointListener listener = rdma.listen(SERVER);
        byte[] region = listener.protectionDomain()
                .register(load.newReply(), Access.REMOTE_READ)
                .remote()
                .toBytes();
        Threads.start(() -> {
            while (true) {
                answer(listener.nextRequest(Duration.ofHours(1)).accept(region));
            }
        });
    }

    @Override
    public Connection connect() throws InterruptedException {
        Endpoint server = rdma.connect(SERVER, PATIENCE);
        return switch (load.shape()) {
            case FETCH -> fetches(server);
            case PIPELINE -> pipeline(server);
            default -> new Echoes(server);
        };
    }

    private void answer(Endpoint client) {
        switch (load.shape()) {
            case FETCH -> {}
            case CALLBACKS -> answerByCallbacks(client);
            case PIPELINE ->
                Threads.start(() -> {
                    while (true) {
                        client.sendAsync(client.receive(PATIENCE).data());
                    }
                });
            default ->
                Threads.start(load.shape(), () -> {
                    while (true) {
                        client.send(client.receive(PATIENCE).data(), PATIENCE);
                    }
                });
        }
    }

    /** Each receive gets its callback before the send that leads to it, so callbacks never nest. */
    private static void answerByCallbacks(Endpoint client) {
        client.receiveAsync()
                .thenAccept(request -> {
                    answerByCallbacks(client);
                    client.sendAsync(request.data());
                })
                .exceptionally(Threads::fail);
    }

    private Connection fetches(Endpoint server) {
        RemoteRegion region = RemoteRegion.readFrom(ByteBuffer.wrap(server.privateData()));
        ByteBuffer expected = load.newReply();
        ByteBuffer inbox = ByteBuffer.allocateDirect(load.bytes());
        return () -> {
            server.read(region, load.spoil(inbox), PATIENCE);
            load.check(inbox, expected);
        };
    }

    private Connection pipeline(Endpoint server) {
        ByteBuffer message = load.newReply();
        for (int i = 1; i < load.inFlight(); i++) {
            server.sendAsync(message);
        }
        return () -> {
            server.sendAsync(message);
            load.check(server.receive(PATIENCE).data(), message);
        };
    }

    private final class Echoes implements Connection {
        private final Endpoint server;
        private final ByteBuffer message = load.newReply();

        Echoes(Endpoint server) {
            this.server = server;
        }

        @Override
        public void call() throws InterruptedException {
            server.send(message, PATIENCE);
            load.check(server.receive(PATIENCE).data(), message);
        }

        @Override
        public void keepCalling(Shape shape, Tally tally) {
            if (shape == Shape.CALLBACKS) {
                callByCallbacks(tally);
            } else {
                Connection.super.keepCalling(shape, tally);
            }
        }

        private void callByCallbacks(Tally tally) {
            long startNs = System.nanoTime();
            server.receiveAsync()
                    .thenAccept(reply -> {
                        load.check(reply.data(), message);
                        if (tally.count(startNs)) {
                            callByCallbacks(tally);
                        }
                    })
                    .exceptionally(Threads::fail);
            server.sendAsync(message);
        }
    }
}
