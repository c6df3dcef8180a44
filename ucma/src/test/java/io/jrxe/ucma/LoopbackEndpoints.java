package io.jrxe.ucma;

import static io.jrxe.ucma.TwoHosts.TIMEOUT;

import io.jrxe.verbs.Device;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.QueuePairInfo;
import io.jrxe.verbs.Rxe;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/** A server's stack and a client's, on real sockets. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD) // An interrupt does not end a join.
abstract class LoopbackEndpoints {
    final Rxe serverRxe = withoutProbes();
    final Rxe clientRxe = withoutProbes();
    final Endpoints servers = Endpoints.create(serverRxe);
    final Endpoints clients = Endpoints.create(clientRxe);
    final EndpointListener listener = servers.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    final Device serverDevice = listener.protectionDomain().device();

    Endpoint server;
    Endpoint client;

    @AfterEach
    void closeStacks() {
        clientRxe.close();
        serverRxe.close();
    }

    /** Sets {@link #server} and {@link #client} to the ends of a new connection. */
    void connect() throws InterruptedException {
        CompletableFuture<Endpoint> connecting =
                clients.connectAsync(listener.localAddress(), EndpointOptions.defaults(), TIMEOUT);
        server = listener.accept(TIMEOUT);
        client = connecting.join();
    }

    static QueuePairInfo rcOf(Endpoint endpoint) {
        return endpoint.id().device().queuePairs().stream()
                .filter(qp -> qp.type() == QpType.RC)
                .findFirst()
                .orElseThrow();
    }

    /** Without probes, only a fault makes a packet go twice. */
    private static Rxe withoutProbes() {
        return Rxe.builder()
                .deviceOptions(DeviceOptions.builder().probes(false).build())
                .build();
    }
}
