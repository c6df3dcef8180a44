package io.jrxe.stress;

import io.jrxe.ucma.Endpoint;
import io.jrxe.ucma.EndpointListener;
import io.jrxe.ucma.EndpointOptions;
import io.jrxe.ucma.Endpoints;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.Rxe;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** A real connection, which all samples in a JVM use in turn. It has one device, so one thread can run both ends. */
record Loopback(Endpoint client, Endpoint server) {
    static final Loopback SHARED = connect();

    private static Loopback connect() {
        Duration timeout = Duration.ofSeconds(30);
        Endpoints endpoints = Endpoints.create(Rxe.builder()
                .deviceOptions(DeviceOptions.builder().udpPort(0).build())
                .build());
        EndpointOptions quiet =
                EndpointOptions.builder().keepAlive(Duration.ZERO).build();
        EndpointListener listener = endpoints.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), quiet);
        int udpPort = listener.protectionDomain().device().address().getPort();
        CompletableFuture<Endpoint> client = endpoints.connectAsync(
                listener.localAddress(),
                quiet.toBuilder().configureId(id -> id.setPeerUdpPort(udpPort)).build(),
                timeout);
        try {
            Endpoint server = listener.accept(timeout);
            return new Loopback(client.join(), server);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
