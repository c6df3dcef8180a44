package io.jrxe.tools.linux;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.internal.Internals;
import io.jrxe.internal.runtime.MessageBudget;
import io.jrxe.tools.Program;
import io.jrxe.ucma.Endpoint;
import io.jrxe.ucma.EndpointListener;
import io.jrxe.ucma.EndpointOptions;
import io.jrxe.ucma.Endpoints;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.RdmaException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Endpoints against librdmacm's own, in its stock programs. */
@AgainstLinux
class EndpointLinuxTest {
    private static final int PORT = 7471;
    private static final int LONG_BYTES = 2_000_003;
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

    /** A client of ucmatose sends back what it got. With no shared budget, each is refused halfway until its reader comes. */
    @Test
    @Tag("recovery")
    void longMessagesGoToAClientAndComeBackUnderLoss(LinuxPeer linux) throws Exception {
        linux.losePackets(2);
        ByteBuffer message = ByteBuffer.allocate(LONG_BYTES);
        new Random(1).nextBytes(message.array());
        try (Endpoints rdma = Endpoints.create();
                EndpointListener listener = rdma.listen(new InetSocketAddress(linux.local(), PORT))) {
            Internals.STACK.of(rdma.connectionManager().rxe()).messageBudget = new MessageBudget(0);
            Program stock = linux.start(
                    "ucmatose -C 3 -S " + LONG_BYTES + " -s " + linux.local().getHostAddress());
            Endpoint client = listener.accept(TIMEOUT);
            for (int i = 0; i < 3; i++) {
                client.send(message, TIMEOUT);
            }
            while (client.id().device().counter(Counter.SEND_RNR_ERR) == 0) {
                assertStaysOpen(client);
            }
            for (int i = 0; i < 3; i++) {
                assertThat(client.receive(TIMEOUT).data().mismatch(message)).isEqualTo(-1);
            }
            assertThat(client.id().device().counter(Counter.RESENT_PKTS))
                    .as("the loss was real")
                    .isPositive();

            assertThat(client.shutdown(TIMEOUT)).isTrue();
            assertThat(stock.succeeds()).contains("return status 0");
        }
    }

    @Test
    @Tag("recovery")
    void longMessagesComeFromAServerAndGoBackUnderLoss(LinuxPeer linux) throws Exception {
        linux.losePackets(2);
        Program stock = linux.start(
                "ucmatose -C 3 -S " + LONG_BYTES + " -b " + linux.address().getHostAddress());
        linux.awaitCmListener(PORT);
        ByteBuffer into = ByteBuffer.allocateDirect(LONG_BYTES);
        try (Endpoints rdma = Endpoints.create();
                Endpoint server = rdma.connect(new InetSocketAddress(linux.address(), PORT), TIMEOUT)) {

            for (int i = 0; i < 3; i++) {
                assertThat(server.receiveInto(into, TIMEOUT).length()).isEqualTo(LONG_BYTES);
            }
            server.send(into, TIMEOUT);
            server.send(into, TIMEOUT);
            var unused = server.sendAsync(into); // Linux disconnects at once, so its last ACK may never come
            assertThat(server.whenClosed().get().reason()).isEqualTo(RdmaException.Reason.DISCONNECTED);
            assertThat(linux.lostPackets()).isPositive();
        }
        assertThat(stock.succeeds()).contains("return status 0");
    }

    /** An idle connection's PSN moves only by probes, and each waits for the answer to the one before. */
    private static void awaitAnsweredProbes(Endpoint endpoint) throws Exception {
        int first = endpoint.queuePair().query().sendPsn();
        while (((endpoint.queuePair().query().sendPsn() - first) & 0xffffff) < 3) {
            assertStaysOpen(endpoint);
        }
    }

    private static void assertStaysOpen(Endpoint endpoint) throws Exception {
        assertThat(endpoint.whenClosed()
                        .completeOnTimeout(null, 10, TimeUnit.MILLISECONDS)
                        .get())
                .isNull();
    }
}
