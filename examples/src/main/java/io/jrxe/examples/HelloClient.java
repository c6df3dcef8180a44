package io.jrxe.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jrxe.ucma.Endpoints;
import io.jrxe.verbs.RemoteRegion;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;

/** Fetches the greeting of a {@link HelloServer} by an RDMA READ, in which the server's code takes no part. */
@SuppressWarnings("AddressSelection") // One address is meant.
public final class HelloClient {
    private HelloClient() {}

    public static void main(String[] args) throws InterruptedException {
        var timeout = Duration.ofSeconds(10);
        try (var rdma = Endpoints.create();
                var server = rdma.connect(new InetSocketAddress("127.0.0.1", 7471), timeout)) {
            var remote = RemoteRegion.readFrom(server.receive(timeout).data());
            var greeting = ByteBuffer.allocate((int) remote.length());
            server.read(remote, greeting, timeout);
            System.out.println(UTF_8.decode(greeting));
            server.send(UTF_8.encode("Thanks from the client"), timeout);
        }
    }
}
