package io.jrxe.bench.jmh;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.bench.calls.Transport;
import io.jrxe.ucma.ConnectRequest;
import io.jrxe.ucma.Endpoint;
import io.jrxe.ucma.EndpointListener;
import io.jrxe.ucma.EndpointOptions;
import io.jrxe.ucma.Endpoints;
import io.jrxe.verbs.Rxe;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Threads;
import org.openjdk.jmh.annotations.Warmup;

/**
 * Echoes on endpoints of one device, in memory. Each thread plays both ends of a connection of its own, so if lanes share nothing, an
 * echo takes two threads no longer than it takes one.
 */
@Warmup(iterations = 5, time = 1, timeUnit = SECONDS) // The compilers share the CPUs with two busy threads.
@SuppressWarnings("NullAway.Init") // JMH runs the set-up methods first
public class TwoLanes extends Microbenchmark {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    private final ByteBuffer message = ByteBuffer.allocateDirect(64).putLong(0, 1);
    private final ByteBuffer inbox = ByteBuffer.allocateDirect(64);
    /** With one for each thread, nothing at all is shared, and what is left is the machine's limit. */
    @Param({"one", "each"})
    public String devices;

    private final Host own = new Host();
    private Endpoint client;
    private Endpoint server;

    @Setup
    public void connect(Host shared) {
        own.listen();
        Host host = devices.equals("one") ? shared : own;
        synchronized (host) {
            CompletableFuture<Endpoint> accepted =
                    host.listener.nextRequestAsync().thenApply(ConnectRequest::accept);
            client = host.ports.serveUntil(
                    host.endpoints.connectAsync(Transport.SERVER, EndpointOptions.defaults(), TIMEOUT));
            server = accepted.join();
            host.ports.serveUntil(server.sendAsync(message));
            host.ports.serveUntil(client.receiveAsync());
        }
    }

    @Benchmark
    public void oneConnection() throws InterruptedException {
        echo();
    }

    @Benchmark
    @Threads(2)
    public void twoConnections() throws InterruptedException {
        echo();
    }

    @TearDown
    public void close() {
        own.close();
    }

    private void echo() throws InterruptedException {
        var unusedRequest = client.sendAsync(message);
        server.receiveInto(inbox, TIMEOUT);
        var unusedReply = server.sendAsync(inbox);
        client.receiveInto(inbox.putLong(0, 0), TIMEOUT);
        require(inbox.getLong(0) == 1, "the message back");
    }

    /** The one device, which has both ends of every connection. */
    @State(Scope.Benchmark)
    public static class Host {
        final MemoryPorts ports = new MemoryPorts();
        Endpoints endpoints;
        EndpointListener listener;

        @Setup
        public void listen() {
            endpoints = Endpoints.create(inMemory(
                    Rxe.builder().jmx(false), (address, options, state) -> ports.open(address, options.udpPort())));
            listener = endpoints.listen(Transport.SERVER);
        }

        @TearDown
        public void close() {
            endpoints.connectionManager().rxe().close();
        }
    }
}
