package io.jrxe.tools.linux;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.tools.Program;
import io.jrxe.ucma.Endpoint;
import io.jrxe.ucma.EndpointListener;
import io.jrxe.ucma.EndpointOptions;
import io.jrxe.ucma.Endpoints;
import io.jrxe.verbs.RdmaException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** Endpoints against librdmacm's own, in the stock programs that exchange one message of 16 bytes. */
@AgainstLinux
class EndpointLinuxTest {
    private static final int PORT = 7471;
    private static final Duration TIMEOUT = Duration.ofSeconds(30);
    private static final EndpointOptions WATCHFUL =
            EndpointOptions.builder().keepAlive(Duration.ofMillis(10)).build();

    @Test
    void asClient(LinuxPeer linux) throws Exception {
        Program stock = linux.start("rdma_server -s " + linux.address().getHostAddress());
        linux.awaitCmListener(PORT);
        try (Endpoints rdma = Endpoints.create();
                Endpoint server = rdma.connect(new InetSocketAddress(linux.address(), PORT), WATCHFUL, TIMEOUT)) {
            awaitAnsweredProbes(server);
            server.send(ByteBuffer.allocate(16), TIMEOUT);
            assertThat(server.receive(TIMEOUT).length()).isEqualTo(16);
            assertThat(stock.succeeds()).contains("end 0");
        }
    }

    @Test
    void asServerWhoseClientIsKilled(LinuxPeer linux) throws Exception {
        try (Endpoints rdma = Endpoints.create();
                EndpointListener listener = rdma.listen(new InetSocketAddress(linux.local(), PORT), WATCHFUL)) {
            Program stock = linux.start("rdma_client -s " + linux.local().getHostAddress());
            Endpoint client = listener.accept(TIMEOUT);
            assertThat(client.receive(TIMEOUT).length()).isEqualTo(16);
            awaitAnsweredProbes(client);

            stock.close();
            assertThat(client.whenClosed().get().reason())
                    .isIn(RdmaException.Reason.DISCONNECTED, RdmaException.Reason.UNREACHABLE);
        }
    }

    /** An idle connection's PSN moves only by probes, and each waits for the answer to the one before. */
    private static void awaitAnsweredProbes(Endpoint endpoint) throws Exception {
        int first = endpoint.queuePair().query().sendPsn();
        while (((endpoint.queuePair().query().sendPsn() - first) & 0xffffff) < 3) {
            assertThat(endpoint.whenClosed()
                            .completeOnTimeout(null, 10, TimeUnit.MILLISECONDS)
                            .get())
                    .isNull();
        }
    }
}
