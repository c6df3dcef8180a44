package io.jrxe.ucma;

import static io.jrxe.verbs.RdmaException.Reason.LIMIT;
import static io.jrxe.verbs.RdmaException.Reason.TIMED_OUT;
import static io.jrxe.verbs.RdmaException.Reason.UNREACHABLE;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.verbs.Access;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.ReceiveRequest;
import io.jrxe.verbs.RemoteRegion;
import io.jrxe.verbs.SendRequest;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What lets threads share an endpoint, and endpoints a device, without one's trouble reaching the others. */
class SharedEndpointTest extends TwoHosts {
    private static final Duration BRIEFLY = Duration.ofMillis(5);
    private static final int LENGTH = 300_000;

    @ParameterizedTest
    @ValueSource(strings = {"timeout", "cancel", "registered"})
    void aWriteThatIsGivenUpGoesOnWithTheBytesThatItHad(String how) throws InterruptedException {
        connect(keeping());
        byte[] source = noise();
        byte[] target = new byte[LENGTH];
        RemoteRegion remote = server.register(ByteBuffer.wrap(target), Access.LOCAL_WRITE, Access.REMOTE_WRITE)
                .remote();
        slowDown();

        CompletableFuture<Void> before = client.sendAsync(text("before"));
        switch (how) {
            case "timeout" -> assertFails(TIMED_OUT, () -> client.write(ByteBuffer.wrap(source), remote, BRIEFLY));
            case "cancel" -> {
                CompletableFuture<Void> write = client.writeAsync(ByteBuffer.wrap(source), remote);
                var unused = client.writeAsync(ByteBuffer.allocate(0), remote);
                assertThat(write.cancel(false)).isTrue();
            }
            default -> {
                try (MemoryRegion region = client.register(ByteBuffer.wrap(source))) {
                    assertFails(
                            TIMED_OUT,
                            () -> client.post(new SendRequest().write(remote).local(region), BRIEFLY));
                }
            }
        }
        Arrays.fill(source, (byte) 0);
        client.send(text("after"), TIMEOUT);

        before.join();
        assertThat(target).isEqualTo(noise());
        assertThat(server.receive(TIMEOUT).text()).isEqualTo("before");
        assertThat(server.receive(TIMEOUT).text()).isEqualTo("after");
    }

    @Test
    void aReadOrAtomicThatIsGivenUpLeavesItsBufferAndItsNeighboursAlone() throws InterruptedException {
        connect(keeping());
        RemoteRegion remote =
                server.register(ByteBuffer.wrap(noise()), Access.REMOTE_READ).remote();
        RemoteRegion counter = server.protectionDomain().allocate(8, ALL).remote();
        byte[] unwanted = new byte[LENGTH];
        byte[] wanted = new byte[LENGTH];
        slowDown();

        CompletableFuture<Void> givenUp = client.readAsync(remote, ByteBuffer.wrap(unwanted));
        CompletableFuture<Void> neighbour = client.readAsync(remote, ByteBuffer.wrap(wanted));
        assertThat(givenUp.cancel(false)).isTrue();
        assertFails(TIMED_OUT, () -> client.fetchAndAdd(counter, 5, BRIEFLY));

        neighbour.join();
        assertThat(client.fetchAndAdd(counter, 0, TIMEOUT)).isEqualTo(5);
        assertThat(wanted).isEqualTo(noise());
        assertThat(unwanted).containsOnly(0);
    }

    @Test
    void aPostedReceiveIsTakenBackUnlessItsMessageHasBegun() throws InterruptedException {
        connect(keeping().ownReceives(3));
        byte[][] buffers = new byte[3][LENGTH];
        List<CompletableFuture<Message>> receives = Stream.of(buffers)
                .map(buffer -> server.postAsync(
                        new ReceiveRequest().local(server.register(ByteBuffer.wrap(buffer), Access.LOCAL_WRITE))))
                .toList();
        assertThat(receives.get(1).cancel(false)).isTrue();
        slowDown();

        var unused = client.sendAsync(ByteBuffer.wrap(noise()));
        network.run(Duration.ofMillis(25));
        assertThat(receives.get(0)).isNotDone();
        assertThat(receives.get(0).cancel(false)).isFalse();
        client.send(text("next"), TIMEOUT);

        assertThat(receives.get(0).join().length()).isEqualTo(LENGTH);
        assertThat(receives.get(2).join().length()).isEqualTo(4);
        assertThat(buffers[0]).isEqualTo(noise());
        assertThat(buffers[1]).containsOnly(0);
        assertThat(buffers[2]).startsWith('n', 'e', 'x', 't');
    }

    @Test
    void aPeerMayPauseForAlmostItsTimeout() throws InterruptedException {
        connect(EndpointOptions.builder().peerTimeout(Duration.ofSeconds(30)).keepAlive(Duration.ZERO));
        settle();
        network.loss(1);
        CompletableFuture<Void> send = client.sendAsync(text("patient"));
        network.run(Duration.ofSeconds(29));
        network.loss(0);

        send.join();
        assertThat(server.receive(TIMEOUT).text()).isEqualTo("patient");
    }

    @ParameterizedTest
    @ValueSource(longs = {50, 30_000})
    void aSilentPeerIsGivenUpAfterItsTimeout(long millis) throws InterruptedException {
        Duration timeout = Duration.ofMillis(millis);
        connect(EndpointOptions.builder().peerTimeout(timeout));
        settle();
        network.loss(1);
        Duration cut = network.now();

        assertFails(UNREACHABLE, client.sendAsync(text("anyone?"))).contains("after " + millis + " ms");
        assertThat(network.now().minus(cut))
                .isBetween(timeout, timeout.multipliedBy(9).dividedBy(8));
    }

    @Test
    void aFullLineRefusesItsOwnEndpointAlone() throws InterruptedException {
        connect();
        Endpoint bystander = client;
        RemoteRegion remote = server.register(text("data"), Access.REMOTE_READ).remote();
        connect(EndpointOptions.builder().sendDepth(1));
        ByteBuffer message = text("waits");
        CompletableFuture<Void> last = null;
        for (int i = 0; i < 1 + 1_048_576; i++) {
            last = client.sendAsync(message);
        }

        assertFails(LIMIT, () -> client.send(message, TIMEOUT)).contains("1048576");
        bystander.read(remote, ByteBuffer.allocate(4), TIMEOUT);
        bystander.register(text("a key is left")).close();
        assertThat(last.cancel(false)).isTrue();
        assertThat(client.sendAsync(message).cancel(false)).isTrue();
        assertThat(client.isClosed()).isFalse();
    }

    private void slowDown() {
        settle();
        network.latency(Duration.ofMillis(20));
    }

    private static EndpointOptions.Builder keeping() {
        return EndpointOptions.builder().keepConnectionOnCancel(true);
    }

    private static byte[] noise() {
        byte[] bytes = new byte[LENGTH];
        new Random(1).nextBytes(bytes);
        return bytes;
    }
}
