package io.jrxe.bench.overheads;

import io.jrxe.bench.run.Child;
import io.jrxe.bench.run.Findings;
import io.jrxe.bench.run.Sample;
import io.jrxe.bench.traffic.RcEnd;
import io.jrxe.ucma.ConnectRequest;
import io.jrxe.ucma.Endpoint;
import io.jrxe.ucma.EndpointListener;
import io.jrxe.ucma.EndpointOptions;
import io.jrxe.ucma.Endpoints;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/** The echoes of one connection while its listener has many idle ones, against its echoes alone. The server is another JVM. */
public final class Crowd {
    private static final String READY = "ready";
    private static final InetSocketAddress SERVER = new InetSocketAddress(RcEnd.ip("127.0.0.1"), 7471);
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    /** Each idle connection sends a keepalive in this time. */
    private static final Duration PERIOD = Duration.ofSeconds(10);

    /** A client has so many sockets to one server. */
    private static final int FLOWS = 8;

    private static final EndpointOptions SMALL =
            EndpointOptions.builder().receiveBuffers(2, 64).build();

    private Crowd() {}

    static void measure(Findings findings, int rounds) throws InterruptedException {
        try (Child server = Child.start(Child.java(List.of(), Crowd.class));
                Endpoints own = Endpoints.create()) {
            server.await(READY);
            Endpoint busy = own.connect(SERVER, SMALL, PATIENCE);
            rate(busy);
            Sample alone = new Sample();
            Sample connections = new Sample();
            Sample sockets = new Sample();
            for (int round = 0; round < rounds; round++) {
                List<Endpoint> idle = connect(own, 10_000, i -> SMALL);
                connections.add(rate(busy));
                idle.forEach(Endpoint::close);
                alone.add(rate(busy));
                try (Child clients = Child.start(Child.java(List.of(), Crowd.class, 1000))) {
                    clients.await(READY);
                    sockets.add(rate(busy));
                }
            }
            findings.note("Echoes a second of a lone connection", alone);
            findings.note(
                    "Its share of that beside 10,000 idle connections of the same two JVMs", connections.over(alone));
            findings.note("Beside 1,000 client sockets of a third JVM", sockets.over(alone));
        }
    }

    /** Echoes for its first client; or with a number, holds so many sockets to that server. */
    public static void main(String[] sockets) throws InterruptedException {
        try (Endpoints own = Endpoints.create()) {
            if (sockets.length > 0) {
                connect(
                        own,
                        Integer.parseInt(sockets[0]),
                        i -> SMALL.toBuilder()
                                .configureId(id ->
                                        id.bind(new InetSocketAddress(RcEnd.ip("127.0.1." + (1 + i / FLOWS)), 0)))
                                .build());
                System.out.println(READY);
                Thread.sleep(PATIENCE.toMillis());
                return;
            }
            EndpointListener listener = own.listen(SERVER, SMALL);
            System.out.println(READY);
            Endpoint busy = listener.accept(PATIENCE);
            listener.serve(ConnectRequest::accept);
            while (!busy.isClosed()) {
                var unused = busy.sendAsync(busy.receive(PATIENCE).data());
            }
        }
    }

    private static List<Endpoint> connect(Endpoints own, int count, IntFunction<EndpointOptions> options)
            throws InterruptedException {
        List<Endpoint> made = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            made.add(own.connect(SERVER, options.apply(i), PATIENCE));
        }
        return made;
    }

    private static double rate(Endpoint busy) throws InterruptedException {
        ByteBuffer message = ByteBuffer.allocateDirect(64);
        long echoes = 0;
        for (long endNs = System.nanoTime() + PERIOD.toNanos(); System.nanoTime() - endNs < 0; echoes++) {
            busy.send(message, PATIENCE);
            busy.receive(PATIENCE);
        }
        return (double) echoes / PERIOD.toSeconds();
    }
}
