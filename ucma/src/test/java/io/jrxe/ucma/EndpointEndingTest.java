package io.jrxe.ucma;

import static io.jrxe.verbs.RdmaException.Reason.DISCONNECTED;
import static io.jrxe.verbs.RdmaException.Reason.TIMED_OUT;
import static io.jrxe.verbs.RdmaException.Reason.UNREACHABLE;
import static io.jrxe.verbs.RdmaException.Reason.WORK_FAILED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jrxe.cma.CmId;
import io.jrxe.internal.Internals;
import io.jrxe.internal.device.InnerQp;
import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.transport.io.TimerHeap;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.RemoteRegion;
import io.jrxe.verbs.SendRequest;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Timeouts, cancels, failures and closes. */
class EndpointEndingTest extends TwoHosts {
    private static final Duration BRIEFLY = Duration.ofMillis(5);

    @Test
    void aWaitForAMessageCanBeGivenUpWithoutLosingOne() throws InterruptedException {
        connect();
        assertFails(TIMED_OUT, () -> server.receive(BRIEFLY)).contains("192.0.2.2", "5 ms");
        CompletableFuture<Message> cancelled = server.receiveAsync();
        assertThatThrownBy(() -> cancelled.get(1, TimeUnit.SECONDS)).isInstanceOf(TimeoutException.class);
        assertThat(cancelled.cancel(false)).isTrue();
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> server.receive(TIMEOUT)).isInstanceOf(InterruptedException.class);

        client.send(text("kept"), TIMEOUT);
        assertThat(server.receive(TIMEOUT).text()).isEqualTo("kept");
    }

    @Test
    void aRegionEndsWithItsConnectionEvenIfItsUserKeptOnlyTheKey() throws InterruptedException {
        connect();
        RemoteRegion secret =
                server.register(text("secret"), Access.REMOTE_READ).remote();
        for (int i = 0; i < 100; i++) {
            server.register(text("brief")).close();
        }
        System.gc();
        server.close();

        connect();
        assertFails(WORK_FAILED, () -> client.read(secret, ByteBuffer.allocate(6), TIMEOUT))
                .startsWith("READ 0 on QP");
    }

    @Test
    void sharedBuffersGoWithTheirDomain() throws InterruptedException {
        Device device = clients.prepare(ADDRESS, EndpointOptions.defaults(), TIMEOUT)
                .id()
                .device();
        int deepest = device.limits().maxQueueDepth();
        for (int left = device.limits().maxCompletions(); left > deepest; left -= deepest) {
            clients.prepare(
                    ADDRESS, EndpointOptions.builder().sendDepth(deepest).build(), TIMEOUT);
        }
        // The completion queue now has room for only one of these at a time.
        EndpointOptions.Builder tenant =
                EndpointOptions.builder().sendDepth(deepest - 1500).sharedReceiveBuffers(1000, 1);

        for (int i = 0; i < 3; i++) {
            try (ProtectionDomain domain = device.createProtectionDomain();
                    Endpoint endpoint = clients.prepare(
                            ADDRESS, tenant.protectionDomain(domain).build(), TIMEOUT)) {
                assertThat(endpoint.queuePair().sharedReceiveQueue().protectionDomain())
                        .isSameAs(domain);
            }
        }
    }

    @Test
    void aCallWithoutATimeoutStartsNothing() throws InterruptedException {
        connect();
        assertThatNullPointerException().isThrownBy(() -> server.receive(null));
        assertThatNullPointerException().isThrownBy(() -> client.send(text("unsent"), null));
        assertThatNullPointerException().isThrownBy(() -> listener.nextRequest(null));

        client.send(text("first"), TIMEOUT);
        assertThat(server.receive(TIMEOUT).text()).isEqualTo("first");
        connect();
    }

    @Test
    void aRequestThatWaitsForItsTurnIsWithdrawn() throws InterruptedException {
        connect(EndpointOptions.builder().sendDepth(1).receiveBuffers(1, 16));
        client.send(text("unread"), TIMEOUT);
        CompletableFuture<Void> posted = client.sendAsync(text("posted"));
        assertThat(client.sendAsync(text("cancelled")).cancel(false)).isTrue();
        assertFails(TIMED_OUT, () -> client.send(text("timed out"), BRIEFLY));
        CompletableFuture<Void> last = client.sendAsync(text("last"));

        for (String expected : List.of("unread", "posted", "last")) {
            assertThat(server.receive(TIMEOUT).text()).isEqualTo(expected);
        }
        posted.join();
        last.join();
    }

    @ParameterizedTest
    @ValueSource(strings = {"timeout", "cancel", "completeExceptionally", "close"})
    void memoryIsFreeOnceAPostedRequestIsGivenUp(String how) throws InterruptedException {
        connect();
        RemoteRegion remote = server.register(text("late"), Access.REMOTE_READ).remote();
        byte[] bytes = new byte[4];
        MemoryRegion local = client.protectionDomain().register(ByteBuffer.wrap(bytes), Access.LOCAL_WRITE);
        SendRequest read = new SendRequest().read(remote).local(local);
        settle();
        network.latency(Duration.ofMillis(20));

        switch (how) {
            case "timeout" -> assertFails(TIMED_OUT, () -> client.post(read, BRIEFLY));
            case "cancel" -> assertThat(client.postAsync(read).cancel(false)).isTrue();
            case "completeExceptionally" -> client.postAsync(read).completeExceptionally(new TimeoutException());
            default -> {
                CompletableFuture<Void> future = client.postAsync(read);
                client.close();
                assertFails(DISCONNECTED, future);
            }
        }
        settle();

        assertThat(bytes).containsOnly(0);
        assertThat(client.isClosed()).isTrue();
        assertReason(DISCONNECTED, server.whenClosed().join()).endsWith("closed by the peer");
    }

    @Test
    void messagesThatCameBeforeTheCloseAreStillThere() throws InterruptedException {
        connect();
        client.send(text("last words"), TIMEOUT);
        client.close();
        client.close();

        assertReason(DISCONNECTED, server.whenClosed().join()).contains("192.0.2.2");
        assertThat(server.receive(TIMEOUT).text()).isEqualTo("last words");
        assertFails(DISCONNECTED, () -> server.receive(TIMEOUT)).endsWith("closed by the peer");
        assertFails(DISCONNECTED, server.sendAsync(text("too late")));
        assertFails(DISCONNECTED, server.whenWritable());
        assertFails(DISCONNECTED, () -> server.register(text("too late")));
        assertThat(server.id().state()).isEqualTo(CmId.State.CLOSED);
        TimerHeap timers = Internals.DEVICE.of(server.protectionDomain().device()).lanes.first.engine.io.timers;
        assertThat(timers.nextDeadline(0)).as("the keepalive's timer is gone").isEqualTo(Nanos.FOREVER);
    }

    @Test
    void theCloseNoticeSurvivesALostPacket() throws InterruptedException {
        connect(EndpointOptions.builder().keepAlive(Duration.ZERO));
        settle();
        network.dropOnce(packet -> true);
        client.close();
        assertReason(DISCONNECTED, server.whenClosed().join()).endsWith("closed by the peer");
    }

    @Test
    void aRefusedRequestFailsWithItsCauseAndSoDoThoseBehindIt() throws InterruptedException {
        connect();
        RemoteRegion readOnly =
                server.register(text("data"), Access.REMOTE_READ).remote();
        CompletableFuture<Void> before = client.readAsync(readOnly, ByteBuffer.allocate(4));
        CompletableFuture<Void> refused = client.writeAsync(text("data"), readOnly);
        CompletableFuture<Void> behind = client.sendAsync(text("data"));

        before.join();
        assertFails(WORK_FAILED, refused).contains("WRITE", "REM_ACCESS_ERR");
        assertFails(WORK_FAILED, behind).contains("has ended", "REM_ACCESS_ERR");
        assertReason(WORK_FAILED, server.whenClosed().join()).contains("WRITE");
    }

    @Test
    void aMessageThatIsTooLongForItsBufferSaysSo() throws InterruptedException {
        connect(EndpointOptions.builder().receiveBuffers(8, 4096));
        assertFails(WORK_FAILED, () -> client.send(ByteBuffer.allocate(4097), TIMEOUT));
        assertFails(WORK_FAILED, () -> server.receive(TIMEOUT)).contains("4096");
    }

    @Test
    void aServerThatOnlyAnswersReadsNoticesADeadClient() throws InterruptedException {
        connect(EndpointOptions.builder().keepAlive(Duration.ofSeconds(1)));
        CompletableFuture<?> message = client.receiveAsync();
        network.run(Duration.ofSeconds(30));
        assertThat(server.isClosed()).isFalse();
        assertThat(message).as("a probe is no message").isNotDone();

        Duration cut = network.now();
        network.loss(1);
        assertReason(UNREACHABLE, server.whenClosed().join()).contains("192.0.2.2");
        assertThat(network.now().minus(cut)).isBetween(Duration.ofSeconds(30), Duration.ofSeconds(32));
        assertFails(UNREACHABLE, message);
    }

    @Test
    void aDomainThatIsClosedUnderAnEndpointEndsIt() throws InterruptedException {
        connect();
        server.protectionDomain().close();
        assertFails(DISCONNECTED, server.receiveAsync()).contains("queue pair");
    }

    /** The keepalive's timer can find the queue pair in ERR before the id's event comes. */
    @Test
    void aFailureThatIsFoundWhileTheDeviceClosesIsADisconnect() throws InterruptedException {
        connect();
        Device device = server.id().device();
        InnerQp qp = Internals.QUEUE_PAIR.of(server.queuePair());
        Internals.STACK
                .of(device.rxe())
                .watch(closing -> qp.lane.run(() -> qp.owner().onFailure("moved to ERR")));
        device.close();

        assertReason(DISCONNECTED, server.whenClosed().join()).contains("device was closed");
    }

    @Test
    void withoutAKeepaliveAnIdleConnectionIsSilent() throws InterruptedException {
        connect(EndpointOptions.builder().keepAlive(Duration.ZERO));
        settle();
        List<Object> packets = new ArrayList<>();
        network.observe(packets::add);
        network.run(Duration.ofHours(1));
        assertThat(packets).isEmpty();
    }

    @Test
    void aBusyConnectionSendsNoKeepalive() throws InterruptedException {
        connect(EndpointOptions.builder().keepAlive(Duration.ofSeconds(1)));
        List<Integer> opcodes = new ArrayList<>();
        network.observe(packet -> opcodes.add(packet.opcode()));
        for (int i = 0; i < 500; i++) {
            client.send(text("ping"), TIMEOUT);
            server.send(server.receive(TIMEOUT).data(), TIMEOUT);
            client.receive(TIMEOUT);
            network.run(Duration.ofMillis(5));
        }
        int writeOnly = 0x0A;
        assertThat(opcodes).doesNotContain(writeOnly);

        network.run(Duration.ofMillis(1010));
        assertThat(opcodes).contains(writeOnly);
    }

    @ParameterizedTest
    @ValueSource(strings = {"device", "endpoints", "manager", "rxe"})
    void closingAParentEndsEveryWait(String parent) throws InterruptedException {
        connect();
        CompletableFuture<?> message = server.receiveAsync();
        CompletableFuture<?> request = listener.nextRequestAsync();

        switch (parent) {
            case "device" -> server.id().device().close();
            case "endpoints" -> servers.close();
            case "manager" -> servers.connectionManager().close();
            default -> servers.connectionManager().rxe().close();
        }
        network.run(TIMEOUT);

        assertThat(List.of(message, request)).allMatch(CompletableFuture::isCompletedExceptionally);
        assertThat(List.of(server.whenClosed(), client.whenClosed())).allMatch(CompletableFuture::isDone);
        servers.close();
        assertThatIllegalStateException().isThrownBy(() -> servers.listen(ADDRESS));
    }
}
