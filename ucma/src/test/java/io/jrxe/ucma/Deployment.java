package io.jrxe.ucma;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.internal.Internals;
import io.jrxe.internal.sim.SimulatedHost;
import io.jrxe.internal.sim.SimulatedWire;
import io.jrxe.sim.SimulatedNetwork;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.Rxe;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.assertj.core.api.AbstractStringAssert;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Timeout;

/** Processes on simulated hosts, with no option set. Each server answers a message with its own name. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD) // An interrupt does not end a join.
abstract class Deployment {
    static final String SERVER = "192.0.2.1";
    static final String CLIENT = "192.0.2.2";
    static final InetSocketAddress ADDRESS = new InetSocketAddress(SERVER, 7471);
    static final Duration TIMEOUT = Duration.ofSeconds(60);

    @AutoClose
    final SimulatedNetwork network = SimulatedNetwork.create(1).latency(Duration.ofMillis(1));

    final SimulatedWire wire = Internals.SIMULATOR.of(network).wire;

    /** The servers' ends, oldest first. */
    final List<Endpoint> accepted = new ArrayList<>();

    Endpoints process(String... addresses) {
        return Endpoints.create(network.newHost(addresses));
    }

    Endpoints standardProcess(String address) {
        DeviceOptions options = DeviceOptions.builder().standardOnly(true).build();
        return Endpoints.create(network.newHost(Rxe.builder().deviceOptions(options), address));
    }

    static SimulatedHost hostOf(Endpoints process) {
        return (SimulatedHost) Internals.STACK
                .of(process.connectionManager().rxe())
                .environment
                .host();
    }

    EndpointListener serve(Endpoints process, InetSocketAddress address, String name) {
        EndpointListener listener = process.listen(address);
        listener.serve(request -> {
            Endpoint client = request.accept();
            accepted.add(client);
            answer(client, name);
        });
        return listener;
    }

    /** A new process, which serves {@link #ADDRESS}. */
    Endpoints server(String name) {
        Endpoints process = process(SERVER);
        serve(process, ADDRESS, name);
        return process;
    }

    /** The name of the server, for a message of several packets. */
    static String ask(Endpoint server) throws InterruptedException {
        server.send(ByteBuffer.allocate(4096), TIMEOUT);
        return server.receive(TIMEOUT).text();
    }

    static String ask(Endpoints client, InetSocketAddress server) throws InterruptedException {
        return ask(client.connect(server, TIMEOUT));
    }

    /** Asserts that the call fails for this reason within so many milliseconds, and goes on to the message. */
    AbstractStringAssert<?> assertFailsWithin(long ms, RdmaException.Reason reason, ThrowingCallable call) {
        Duration start = network.now();
        AbstractStringAssert<?> message = TwoHosts.assertFails(reason, call);
        assertThat(network.now().minus(start).toMillis())
                .as("ms until %s", message.actual())
                .isLessThanOrEqualTo(ms);
        return message;
    }

    static InetAddress ip(String literal) {
        return new InetSocketAddress(literal, 0).getAddress();
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private static void answer(Endpoint client, String name) {
        client.receiveAsync().thenAccept(message -> {
            client.sendAsync(TwoHosts.text(name));
            answer(client, name);
        });
    }
}
