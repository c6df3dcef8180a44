package io.jrxe.ucma;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.internal.cma.CmInternals;
import io.jrxe.verbs.DeviceLimits;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.RdmaException.Reason;
import io.jrxe.verbs.RemoteRegion;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What failed leaves nothing behind that spoils the next attempt, and is announced only once it is over. */
class FailedStepTest extends TwoHosts {
    @ParameterizedTest
    @ValueSource(strings = {"192.0.2.1", "0.0.0.0"})
    void aListenerDoesNotInheritTheUdpPortOfAnEarlierClient(String host) throws InterruptedException {
        assertFails(Reason.REJECTED, () -> servers.connect(ADDRESS, Duration.ofSeconds(1)));
        servers.listen(new InetSocketAddress(host, ADDRESS.getPort())).serve(ConnectRequest::accept);
        assertThat(servers.connect(ADDRESS, TIMEOUT).isClosed()).isFalse();
        assertThat(clients.connect(ADDRESS, TIMEOUT).isClosed()).isFalse();
    }

    @Test
    void anEndpointThatCouldNotBeMadeCanBeMadeSmaller() throws InterruptedException {
        listener = servers.listen(ADDRESS);
        CompletableFuture<Endpoint> connecting = clients.connectAsync(ADDRESS, EndpointOptions.defaults(), TIMEOUT);
        ConnectRequest request = listener.nextRequest(TIMEOUT);
        DeviceLimits limits = request.device().limits();
        EndpointOptions tooDeep =
                EndpointOptions.builder().sendDepth(limits.maxQueueDepth() + 1).build();
        for (int i = 0; i <= limits.maxCompletions() / limits.maxQueueDepth(); i++) {
            assertFails(Reason.LIMIT, () -> request.endpoint(tooDeep)).contains("sendDepth");
        }
        request.accept().send(text("made"), TIMEOUT);
        assertThat(connecting.join().receive(TIMEOUT).text()).isEqualTo("made");
    }

    @Test
    void whenClosedComesAfterTheQueuePairAndTheRegionsHaveClosed() throws InterruptedException {
        connect(EndpointOptions.builder().executor(Runnable::run));
        settle();
        MemoryRegion region = client.register(ByteBuffer.allocate(8));
        CompletableFuture<List<Boolean>> closed = client.whenClosed()
                .thenApply(cause -> List.of(client.queuePair().isClosed(), region.isClosed()));
        // This keeps the id from being torn down, as a running callback does.
        CmInternals.ID.of(client.id()).events.betweenEvents(() -> {
            assertFails(Reason.WORK_FAILED, client.readAsync(new RemoteRegion(0, 0, 8), ByteBuffer.allocate(8)));
            assertThat(closed.join()).containsExactly(true, true);
        });
    }
}
