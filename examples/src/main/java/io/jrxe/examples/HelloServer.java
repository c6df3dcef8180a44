package io.jrxe.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jrxe.ucma.Endpoints;
import io.jrxe.verbs.Access;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;

/** Lets one {@link HelloClient} read a greeting out of this process's memory. */
@SuppressWarnings("AddressSelection") // One address is meant.
public final class HelloServer {
    private HelloServer() {}

    public static void main(String[] args) throws InterruptedException {
        var timeout = Duration.ofMinutes(1);
        try (var rdma = Endpoints.create();
                var listener = rdma.listen(new InetSocketAddress("127.0.0.1", 7471))) {
            System.out.println("Waiting for a client");
            var client = listener.accept(timeout);
            var greeting = client.register(UTF_8.encode("Hello from the server's memory"), Access.REMOTE_READ);
            client.send(ByteBuffer.wrap(greeting.remote().toBytes()), timeout);
            System.out.println(client.receive(timeout).text());
        }
    }
}
