package io.jrxe.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.jrxe.ucma.Endpoint;
import io.jrxe.ucma.EndpointListener;
import io.jrxe.ucma.EndpointOptions;
import io.jrxe.ucma.Endpoints;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;

final class ProbeOnEndpoints implements Probe.Transport {
    private static final EndpointOptions LARGE =
            EndpointOptions.builder().receiveBuffers(2, 1 << 20).build();

    private final Endpoints endpoints = Endpoints.create();

    @Override
    public AutoCloseable listen(InetSocketAddress at) {
        EndpointListener listener = endpoints.listen(at, LARGE);
        listener.serve(request -> answer(request.accept()));
        return listener;
    }

    @Override
    public Probe.Line connect(InetSocketAddress to, InetSocketAddress from) throws InterruptedException {
        Endpoint server = endpoints.connect(
                to,
                from == null
                        ? LARGE
                        : LARGE.toBuilder().configureId(id -> id.bind(from)).build(),
                Probe.WAIT);
        return new Probe.Line() {
            @Override
            public void send(byte[] bytes) throws InterruptedException {
                server.send(ByteBuffer.wrap(bytes), Probe.WAIT);
            }

            @Override
            public byte[] receive() throws InterruptedException {
                return server.receive(Probe.WAIT).text().getBytes(UTF_8);
            }
        };
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private static void answer(Endpoint client) {
        client.receiveAsync().thenAccept(message -> {
            client.sendAsync(message.data());
            answer(client);
        });
    }
}
