package io.jrxe.ucma;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.jrxe.sim.SimulatedNetwork;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.RdmaException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.assertj.core.api.AbstractStringAssert;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/** A server's host and a client's on the simulated network. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD) // An interrupt does not end a join.
abstract class TwoHosts {
    static final Duration TIMEOUT = Duration.ofSeconds(20);
    static final InetSocketAddress ADDRESS = new InetSocketAddress("192.0.2.1", 7471);
    static final Access[] ALL = {Access.LOCAL_WRITE, Access.REMOTE_READ, Access.REMOTE_WRITE, Access.REMOTE_ATOMIC};

    final SimulatedNetwork network = SimulatedNetwork.create(1);
    final Endpoints servers = Endpoints.create(network.newHost("192.0.2.1"));
    final Endpoints clients = Endpoints.create(network.newHost("192.0.2.2"));

    EndpointListener listener;
    Endpoint server;
    Endpoint client;

    @AfterEach
    void closeNetwork() {
        network.close();
    }

    void connect() throws InterruptedException {
        connect(EndpointOptions.builder());
    }

    /** Sets {@link #server} and {@link #client} to the ends of a new connection. */
    void connect(EndpointOptions.Builder options) throws InterruptedException {
        if (listener == null) {
            listener = servers.listen(ADDRESS, options.build());
        }
        CompletableFuture<Endpoint> connecting = clients.connectAsync(ADDRESS, options.build(), TIMEOUT);
        server = listener.accept(TIMEOUT);
        client = connecting.join();
    }

    void settle() {
        network.run(Duration.ofMillis(100));
    }

    static ByteBuffer text(String text) {
        return StandardCharsets.UTF_8.encode(text);
    }

    /** Asserts the reason, and goes on to the message. */
    static AbstractStringAssert<?> assertFails(RdmaException.Reason reason, ThrowingCallable call) {
        return assertReason(reason, catchThrowableOfType(RdmaException.class, call));
    }

    static AbstractStringAssert<?> assertFails(RdmaException.Reason reason, CompletableFuture<?> future) {
        return assertReason(
                reason,
                future.handle((value, e) -> e != null && e.getCause() instanceof RdmaException ? e.getCause() : e)
                        .join());
    }

    static AbstractStringAssert<?> assertReason(RdmaException.Reason reason, Throwable failure) {
        assertThat(failure).isInstanceOf(RdmaException.class);
        assertThat(((RdmaException) failure).reason()).as("%s", failure).isEqualTo(reason);
        return assertThat(failure.getMessage());
    }
}
