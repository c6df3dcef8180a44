package io.jrxe.ucma;

import static io.jrxe.internal.runtime.MessageBudget.MAX_MESSAGE_BYTES;
import static io.jrxe.verbs.RdmaException.Reason.DISCONNECTED;
import static io.jrxe.verbs.RdmaException.Reason.LIMIT;
import static io.jrxe.verbs.RdmaException.Reason.TIMED_OUT;
import static io.jrxe.verbs.RdmaException.Reason.WORK_FAILED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jrxe.internal.Internals;
import io.jrxe.internal.cma.CmInternals;
import io.jrxe.internal.runtime.MessageBudget;
import io.jrxe.verbs.RdmaException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Messages of any length with default options, and the budget that they draw on. */
@SuppressWarnings("FutureReturnValueIgnored")
class LongMessageTest extends TwoHosts {
    private static final int MIB = 1 << 20;
    private static final byte[] NOISE = new byte[MAX_MESSAGE_BYTES + 4096];

    static {
        new Random(1).nextBytes(NOISE);
    }

    /** 4 MiB to share, and two reservations. */
    private final MessageBudget budget = new MessageBudget(8 * MIB);

    private final Map<Integer, Endpoints> hosts = new HashMap<>();

    @BeforeEach
    void useSmallBudget() {
        Internals.STACK.of(servers.connectionManager().rxe()).messageBudget = budget;
    }

    @ParameterizedTest
    @ValueSource(doubles = {0, 0.02})
    void everyLengthArrivesWholeAndInOrder(double loss) throws InterruptedException {
        connect();
        network.loss(loss).reordering(loss).duplication(loss);
        int[] lengths = {0, 1, 4096, 4097, 5000, 16 << 10, 0, 32 << 10, 65537, MIB, 7, MAX_MESSAGE_BYTES, 3};
        ByteBuffer into = ByteBuffer.allocateDirect(MAX_MESSAGE_BYTES);
        for (boolean intoBuffer : List.of(false, true)) {
            for (int i = 0; i < lengths.length; i++) {
                client.sendWithImmediateAsync(noise(i, lengths[i]), i);
            }
            for (int i = 0; i < lengths.length; i++) {
                Message message = intoBuffer ? server.receiveInto(into, TIMEOUT) : server.receive(TIMEOUT);
                assertThat(message.immediate()).hasValue(i);
                assertBytes(intoBuffer ? into.slice(0, (int) message.length()) : message.data(), noise(i, lengths[i]));
            }
        }
        assertThat(budget.used()).isZero();
    }

    @Test
    void pastTheLimitOnlyThatCallFailsAndAtOnce() throws InterruptedException {
        connect(EndpointOptions.builder().sendDepth(1));
        for (Endpoint sender : List.of(client, server)) {
            CompletableFuture<?> ahead = sender.sendAsync(text("ahead"));
            Duration before = network.now();
            assertFails(LIMIT, () -> sender.send(noise(0, MAX_MESSAGE_BYTES + 1), TIMEOUT))
                    .contains("16777217", "16777216");
            assertThat(network.now()).isEqualTo(before);
            ahead.join();
        }
        assertThat(server.receive(TIMEOUT).text()).isEqualTo("ahead");
        assertThat(client.receive(TIMEOUT).text()).isEqualTo("ahead");
    }

    @Test
    void aSenderThatIgnoresTheLimitLosesItsConnection() throws InterruptedException {
        connect();
        CmInternals.ID.of(client.id()).peerMessageLimit = Long.MAX_VALUE;
        client.sendAsync(noise(0, MAX_MESSAGE_BYTES + 1));
        assertFails(WORK_FAILED, () -> server.receive(TIMEOUT)).contains("16777216");
        assertThat(budget.used()).isZero();
    }

    @Test
    void aSlowReaderHoldsItsSenderBackAndReleasesItAtOnce() throws InterruptedException {
        connect();
        List<CompletableFuture<Void>> sends = IntStream.range(0, 20)
                .mapToObj(i -> client.sendAsync(noise(i, MIB / 2)))
                .toList();
        network.run(Duration.ofMinutes(2));
        assertThat(sends).filteredOn(CompletableFuture::isDone).hasSize(2);
        assertThat(budget.used()).isBetween(MIB / 2L, 2L * MIB);

        Duration before = network.now();
        for (int i = 0; i < sends.size(); i++) {
            assertBytes(server.receive(TIMEOUT).data(), noise(i, MIB / 2));
        }
        assertThat(network.now().minus(before)).isLessThan(Duration.ofMillis(50));
    }

    @Test
    void halfReceivedMessagesDoNotBlockEachOther() throws InterruptedException {
        List<Endpoint> readers = new ArrayList<>();
        for (int i = 0; i < 12; i++) {
            readers.add(sendFrom(newClients(i % 3), noise(i, 6 * MIB)));
        }
        settle();
        List<CompletableFuture<Message>> messages =
                readers.stream().map(Endpoint::receiveAsync).toList();
        Duration before = network.now();
        for (int i = 0; i < readers.size(); i++) {
            assertBytes(messages.get(i).join().data(), noise(i, 6 * MIB));
        }
        assertThat(network.now().minus(before)).isLessThan(Duration.ofMillis(500));
        assertThat(budget.used()).isZero();
    }

    @Test
    void aHostThatStopsHalfwayKeepsNeitherPartOfTheBudgetFromOthers() throws InterruptedException {
        for (int i = 0; i < 6; i++) {
            sendFrom(clients, noise(i, 8 * MIB)).receiveAsync();
        }
        network.runUntil(() -> budget.used() > MAX_MESSAGE_BYTES, TIMEOUT);
        network.drop(packet -> packet.source().getHostString().equals("192.0.2.2"));
        Endpoints other = newClients(0);

        connectFrom(other).send(noise(1, MIB / 2), Duration.ofMillis(50));
        assertBytes(
                sendFrom(other, noise(2, 8 * MIB))
                        .receive(Duration.ofMillis(500))
                        .data(),
                noise(2, 8 * MIB));
        network.run(Duration.ofMinutes(1));
        assertThat(budget.used()).as("once the silent host is given up").isLessThan(MIB);
    }

    @Test
    void aReaderThatGivesUpDoesNotKeepItsReservation() throws InterruptedException {
        Endpoint left = sendFrom(clients, noise(0, 6 * MIB));
        settle();
        assertFails(TIMED_OUT, () -> left.receive(Duration.ZERO));

        assertBytes(sendFrom(clients, noise(1, 6 * MIB)).receive(TIMEOUT).data(), noise(1, 6 * MIB));
        assertBytes(left.receive(TIMEOUT).data(), noise(0, 6 * MIB));
        assertThat(budget.used()).isZero();
    }

    @Test
    void pollingManyEndpointsWithOneBufferStaysNearTheBudget() throws InterruptedException {
        network.rate(10_000_000_000L);
        Queue<Endpoint> readers = new ArrayDeque<>();
        for (int i = 0; i < 12; i++) {
            readers.add(sendFrom(clients, noise(0, 8 * MIB)));
        }
        ByteBuffer into = ByteBuffer.allocate(8 * MIB);
        for (Endpoint next = readers.poll(); next != null; next = readers.poll()) {
            try {
                next.receiveInto(into, Duration.ofMillis(2));
                assertBytes(into, noise(0, 8 * MIB));
            } catch (RdmaException e) {
                assertReason(TIMED_OUT, e);
                readers.add(next);
            }
            assertThat(budget.used()).isLessThanOrEqualTo(budget.total() + MAX_MESSAGE_BYTES);
        }
    }

    /** The budget's monitor stops the call between its start and its wait. */
    @Test
    void anInterruptJustAsAMessageEndsInItsBufferLosesNothing() throws InterruptedException {
        MessageBudget none = new MessageBudget(0);
        Internals.STACK.of(servers.connectionManager().rxe()).messageBudget = none;
        connect();
        client.sendAsync(noise(0, 40_000));
        network.run(Duration.ofMillis(1));
        ByteBuffer into = ByteBuffer.allocate(40_000);
        FutureTask<Message> receive = new FutureTask<>(() -> server.receiveInto(into, TIMEOUT));
        Thread reader = new Thread(receive);
        synchronized (none) {
            reader.start();
            while (reader.getState() != Thread.State.BLOCKED) {
                Thread.onSpinWait();
            }
            reader.interrupt();
        }
        assertThat(receive).succeedsWithin(TIMEOUT);
        assertBytes(into, noise(0, 40_000));
    }

    @Test
    void aWaitingBufferNeedsNoBudget() throws InterruptedException {
        connect();
        ByteBuffer into = ByteBuffer.allocate(8 * MIB + 9).position(9);
        CompletableFuture<Message> message = server.receiveIntoAsync(into);
        network.observe(packet -> assertThat(budget.used()).isZero());
        client.send(noise(0, 8 * MIB), TIMEOUT);
        assertThat(message.join().length()).isEqualTo(8 * MIB);
        assertBytes(into, noise(0, 8 * MIB));
    }

    @Test
    void aReceiveThatGivesUpHalfwayLosesNothingAndFreesItsBuffer() throws InterruptedException {
        connect();
        network.rate(1_000_000_000);
        client.sendAsync(noise(0, 8 * MIB));
        ByteBuffer into = ByteBuffer.allocate(8 * MIB);
        assertFails(TIMED_OUT, () -> server.receiveInto(into, Duration.ofMillis(50)));
        assertThat(into.getLong(5 * MIB)).isEqualTo(noise(0, 8 * MIB).getLong(5 * MIB));
        Arrays.fill(into.array(), (byte) 0);

        assertBytes(server.receive(TIMEOUT).data(), noise(0, 8 * MIB));
        assertBytes(into, ByteBuffer.allocate(8 * MIB));
        assertThat(budget.used()).isZero();
    }

    @Test
    void aMessageThatOutgrowsTheBufferStaysUnread() throws InterruptedException {
        connect();
        client.sendAsync(noise(0, MIB));
        assertThatThrownBy(() -> server.receiveInto(ByteBuffer.allocate(MIB - 1), TIMEOUT))
                .isInstanceOf(IllegalArgumentException.class);
        assertBytes(server.receive(TIMEOUT).data(), noise(0, MIB));
    }

    @Test
    void wholeMessagesOutlastTheConnectionAndHalfOnesDoNot() throws InterruptedException {
        connect();
        client.send(noise(0, 100_000), TIMEOUT);
        client.sendAsync(noise(1, 8 * MIB));
        settle();
        client.close();
        server.whenClosed().join();
        assertThat(budget.used()).isZero();
        assertBytes(server.receive(TIMEOUT).data(), noise(0, 100_000));
        assertFails(DISCONNECTED, () -> server.receive(TIMEOUT));
    }

    private Endpoints newClients(int host) {
        return hosts.computeIfAbsent(host, absent -> Endpoints.create(network.newHost("198.18.0." + (host + 1))));
    }

    private Endpoint connectFrom(Endpoints host) throws InterruptedException {
        listener = listener == null ? servers.listen(ADDRESS) : listener;
        CompletableFuture<Endpoint> connecting = host.connectAsync(ADDRESS, EndpointOptions.defaults(), TIMEOUT);
        server = listener.accept(TIMEOUT);
        return connecting.join();
    }

    /** Returns the end that is to receive it. */
    private Endpoint sendFrom(Endpoints host, ByteBuffer message) throws InterruptedException {
        connectFrom(host).sendAsync(message);
        return server;
    }

    private static ByteBuffer noise(int offset, int length) {
        return ByteBuffer.wrap(NOISE, offset, length).slice();
    }

    private static void assertBytes(ByteBuffer actual, ByteBuffer expected) {
        assertThat(actual.mismatch(expected)).as("the first byte that differs").isEqualTo(-1);
    }
}
