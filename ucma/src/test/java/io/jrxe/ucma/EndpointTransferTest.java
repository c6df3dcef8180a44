package io.jrxe.ucma;

import static io.jrxe.verbs.RdmaException.Reason.DISCONNECTED;
import static io.jrxe.verbs.RdmaException.Reason.WORK_FAILED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jrxe.cma.ConnectParameters;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.MemoryWindow;
import io.jrxe.verbs.ReceiveRequest;
import io.jrxe.verbs.RemoteRegion;
import io.jrxe.verbs.SendRequest;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EndpointTransferTest extends TwoHosts {
    @Test
    void aMessageIsTheBytesFromPositionToLimit() throws InterruptedException {
        connect();
        ByteBuffer buffer = text("<<hello>>").position(2).limit(7);
        client.send(buffer.asReadOnlyBuffer(), TIMEOUT);
        client.send(buffer, TIMEOUT);
        client.send(ByteBuffer.allocate(0), TIMEOUT);

        assertThat(server.receive(TIMEOUT).text()).isEqualTo("hello");
        assertThat(server.receiveAsync().join().text()).isEqualTo("hello");
        assertThat(server.receive(Duration.ZERO).length()).isZero();
        assertThat(buffer.position()).isEqualTo(2);
    }

    @Test
    void writesAndReadsSurviveABadNetwork() throws InterruptedException {
        connect();
        network.loss(0.05).duplication(0.05).reordering(0.05);
        RemoteRegion remote =
                server.register(ByteBuffer.allocateDirect(1 << 20), ALL).remote();
        byte[] written = new byte[300_000];
        new Random(1).nextBytes(written);
        byte[] read = new byte[written.length + 2];

        client.write(ByteBuffer.wrap(written), remote.slice(1, written.length), TIMEOUT);
        client.read(remote, ByteBuffer.wrap(read), TIMEOUT);

        assertThat(read).startsWith(0).endsWith(0);
        assertThat(ByteBuffer.wrap(read, 1, written.length)).isEqualTo(ByteBuffer.wrap(written));
    }

    @Test
    void atomicsReturnWhatWasThere() throws InterruptedException {
        connect();
        MemoryRegion counter = server.protectionDomain().allocate(8, ALL);

        assertThat(client.fetchAndAdd(counter.remote(), 5, TIMEOUT)).isZero();
        assertThat(client.compareAndSwap(counter.remote(), 4, 9, TIMEOUT)).isEqualTo(5);
        assertThat(client.compareAndSwapAsync(counter.remote(), 5, 9).join()).isEqualTo(5);
        assertThat(client.fetchAndAddAsync(counter.remote(), -2).join()).isEqualTo(9);
        assertThat(counter.buffer().order(ByteOrder.nativeOrder()).getLong()).isEqualTo(7);
    }

    @Test
    void immediateDataAndInvalidationReachTheMessage() throws InterruptedException {
        connect();
        MemoryRegion target = server.register(ByteBuffer.allocate(64), Access.LOCAL_WRITE, Access.WINDOW_BIND);
        MemoryWindow window = server.protectionDomain().createWindow(MemoryWindow.Type.TYPE_2);
        server.post(new SendRequest().bind(window, target, 0, 64, Access.REMOTE_WRITE), TIMEOUT);
        MemoryRegion source = client.register(text("data"));

        client.post(new SendRequest().write(window.remote()).local(source).immediate(7), TIMEOUT);
        client.post(new SendRequest().send().local(source).invalidateRemote(window.key()), TIMEOUT);

        Message notice = server.receive(TIMEOUT);
        assertThat(notice.isWrite()).isTrue();
        assertThat(notice.immediate()).hasValue(7);
        assertThat(notice.length()).isEqualTo(4);
        assertThat(notice.text()).isEmpty();
        Message last = server.receive(TIMEOUT);
        assertThat(last.invalidatedKey()).hasValue(window.key());
        assertThat(last.immediate()).isEmpty();
        assertFails(WORK_FAILED, () -> client.write(text("late"), window.remote(), TIMEOUT));
    }

    @Test
    void sendsAndWritesCarryImmediateData() throws InterruptedException {
        connect();
        byte[] written = new byte[4];
        RemoteRegion target = server.register(ByteBuffer.wrap(written), Access.LOCAL_WRITE, Access.REMOTE_WRITE)
                .remote();

        client.sendWithImmediate(text("one"), -1, TIMEOUT);
        client.sendWithImmediateAsync(text("two"), 0).join();
        client.writeWithImmediate(text("ab"), target, Integer.MIN_VALUE, TIMEOUT);
        client.writeWithImmediateAsync(text("cd"), target.slice(2, 2), 7).join();
        client.send(text("plain"), TIMEOUT);

        List<String> seen = new ArrayList<>();
        for (int i = 0; i < 5; i++) {
            Message message = server.receive(TIMEOUT);
            seen.add(message + " " + message.text() + " " + message.immediate());
        }
        assertThat(seen)
                .containsExactly(
                        "SEND of 3 bytes one OptionalInt[-1]",
                        "SEND of 3 bytes two OptionalInt[0]",
                        "WRITE of 2 bytes  OptionalInt[-2147483648]",
                        "WRITE of 2 bytes  OptionalInt[7]",
                        "SEND of 5 bytes plain OptionalInt.empty");
        assertThat(written).containsExactly('a', 'b', 'c', 'd');
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aMessageLandsInTheCallersBufferOrStaysUnread(boolean direct) throws InterruptedException {
        connect();
        ByteBuffer into = (direct ? ByteBuffer.allocateDirect(8) : ByteBuffer.allocate(8))
                .position(2)
                .limit(7);
        CompletableFuture<Message> tooShort = server.receiveIntoAsync(ByteBuffer.allocate(4));
        CompletableFuture<Message> first = server.receiveIntoAsync(into);
        client.send(text("hello"), TIMEOUT);
        client.send(text("later"), TIMEOUT);
        client.close();

        assertThatThrownBy(tooShort::join)
                .cause()
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("5 bytes");
        assertThat(first.join().length()).isEqualTo(5);
        assertThat(first.join().text()).isEmpty();
        assertThat(into).isEqualTo(text("hello"));
        server.whenClosed().join();
        assertThatIllegalArgumentException().isThrownBy(() -> server.receiveInto(into.asReadOnlyBuffer(), TIMEOUT));
        assertThatIllegalArgumentException().isThrownBy(() -> server.receiveInto(ByteBuffer.allocate(4), TIMEOUT));
        server.receiveInto(into, TIMEOUT);
        assertThat(into).isEqualTo(text("later"));
        assertThat(into.clear().get(1) | into.get(7)).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2000})
    void aBuffersBoundsMayMoveOnceItsRequestIsMade(int length) throws InterruptedException {
        connect(EndpointOptions.builder().sendDepth(2));
        ByteBuffer buffer = text("a".repeat(length) + "b".repeat(length) + "c".repeat(length) + "d".repeat(length));
        for (int i = 0; i < 4; i++) {
            var unused = client.sendAsync(buffer.limit((i + 1) * length).position(i * length));
        }
        buffer.limit(0);

        for (String letter : List.of("a", "b", "c", "d")) {
            assertThat(server.receive(TIMEOUT).text()).isEqualTo(letter.repeat(length));
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {8, 4096, 9000})
    void aBurstThatOutnumbersTheBuffersOfAReaderWhoKeepsUpIsSentOnce(int length) throws InterruptedException {
        connect(EndpointOptions.builder().receiveBuffers(2, length));
        for (int round = 0; round < 20; round++) {
            for (int i = 0; i < 24; i++) {
                var unused = client.sendAsync(text(Character.toString('a' + i).repeat(length)));
            }
            network.run(Duration.ofNanos(500_000));
            for (int i = 0; i < 24; i++) {
                assertThat(server.receive(TIMEOUT).text())
                        .isEqualTo(Character.toString('a' + i).repeat(length));
            }
        }

        assertThat(server.id().device().counter(Counter.SEND_RNR_ERR)).isZero();
        assertThat(client.id().device().counter(Counter.COMPLETER_RETRY_ERR)).isZero();
    }

    @Test
    void aBurstThatWaitsTooLongIsRefusedAndComesAgainInOrder() throws InterruptedException {
        connect(EndpointOptions.builder().receiveBuffers(1, 4096).sendDepth(1000));
        for (int burst : new int[] {0, 3}) {
            for (int i = 0; i < 1000; i++) {
                var unused = client.sendAsync(ByteBuffer.allocate(4096).putInt(4092, i));
            }
            network.run(Duration.ofMillis(burst));
            for (int i = 0; i < 1000; i++) {
                assertThat(server.receive(TIMEOUT).data().getInt(4092)).isEqualTo(i);
            }
        }

        assertThat(server.id().device().counter(Counter.SEND_RNR_ERR)).isPositive();
    }

    @Test
    void aCallbackThatAsksForTheNextMessageDoesNotRecurse() throws InterruptedException {
        connect();
        client.send(text("one"), TIMEOUT);
        settle();

        assertThat(server.receiveAsync()).isNotDone();
    }

    @Test
    void aSlowReaderHoldsTheSenderBackAndLosesNothing() throws InterruptedException {
        connect(EndpointOptions.builder().sendDepth(4).receiveBuffers(2, 16));
        List<CompletableFuture<Void>> sends = IntStream.range(0, 50)
                .mapToObj(i -> client.sendAsync(text("m" + i)))
                .toList();
        CompletableFuture<Void> writable = client.whenWritable();
        settle();
        assertThat(sends).filteredOn(CompletableFuture::isDone).hasSize(2);
        assertThat(client.isWritable()).isFalse();
        assertThat(writable).isNotDone();

        for (int i = 0; i < sends.size(); i++) {
            assertThat(server.receive(TIMEOUT).text()).isEqualTo("m" + i);
        }
        writable.join();
        sends.forEach(CompletableFuture::join);
        assertThat(client.isWritable()).isTrue();
    }

    @Test
    void endpointsShareReceiveBuffersAndAClosedOneGivesThemBack() throws InterruptedException {
        EndpointOptions.Builder shared = EndpointOptions.builder().sharedReceiveBuffers(2, 16);
        connect(shared);
        Endpoint hoarder = server;
        client.send(text("one"), TIMEOUT);
        client.send(text("two"), TIMEOUT);
        connect(shared);
        CompletableFuture<Void> send = client.sendAsync(text("three"));
        settle();
        assertThat(send).isNotDone();

        hoarder.close();
        assertThat(server.receive(TIMEOUT).text()).isEqualTo("three");
        assertThat(hoarder.receive(TIMEOUT).text()).isEqualTo("one");
        for (int i = 0; i < 5; i++) {
            client.send(text("more"), TIMEOUT);
            assertThat(server.receive(TIMEOUT).text()).isEqualTo("more");
        }
    }

    @Test
    void ownReceivesArePostedBeforeTheAcceptAndQueueBeyondTheirDepth() throws InterruptedException {
        listener =
                servers.listen(ADDRESS, EndpointOptions.builder().ownReceives(1).build());
        ConnectParameters noSecondTry = ConnectParameters.defaults().withRnrRetryCount(0);
        CompletableFuture<Endpoint> connecting = clients.connectAsync(ADDRESS, EndpointOptions.defaults(), TIMEOUT);
        ConnectRequest request = listener.nextRequest(TIMEOUT);
        server = request.endpoint(
                EndpointOptions.builder().ownReceives(1).parameters(noSecondTry).build());
        ByteBuffer memory = ByteBuffer.allocate(20_000);
        MemoryRegion region = server.register(memory, Access.LOCAL_WRITE);
        CompletableFuture<Message> first = server.postAsync(new ReceiveRequest().local(region, 0, 10_000));
        CompletableFuture<Message> second = server.postAsync(new ReceiveRequest().local(region, 10_000, 10_000));
        assertThat(request.accept()).isSameAs(server);
        client = connecting.join();

        client.send(text("a".repeat(9000)), TIMEOUT);
        assertThat(first.join().length()).isEqualTo(9000);
        client.send(text("b"), TIMEOUT);
        assertThat(second.join().length()).isEqualTo(1);
        assertThat(new byte[] {memory.get(8999), memory.get(9000), memory.get(10_000)})
                .containsExactly('a', 0, 'b');
        assertThatIllegalStateException().isThrownBy(() -> server.receive(TIMEOUT));
        assertThatIllegalStateException().isThrownBy(() -> client.postAsync(new ReceiveRequest()));
    }

    @Test
    void aRegionOfTheListenersDomainServesEveryClientButAnEndpointsOwnEndsWithIt() throws InterruptedException {
        connect();
        RemoteRegion file = listener.protectionDomain()
                .register(text("file"), Access.REMOTE_READ)
                .remote();
        RemoteRegion own = server.register(text("mine"), Access.REMOTE_READ).remote();
        client.close();
        server.whenClosed().join();
        connect();
        ByteBuffer buffer = ByteBuffer.allocate(4);

        client.read(file, buffer, TIMEOUT);
        assertThat(buffer).isEqualTo(text("file"));
        assertFails(WORK_FAILED, () -> client.read(own, buffer, TIMEOUT)).contains("REM_ACCESS_ERR", "192.0.2.1");
    }

    @Test
    void aDomainOfItsOwnKeepsAClientFromTheSharedRegions() throws InterruptedException {
        listener = servers.listen(ADDRESS);
        RemoteRegion file = listener.protectionDomain()
                .register(text("file"), Access.REMOTE_READ)
                .remote();
        CompletableFuture<Endpoint> connecting = clients.connectAsync(ADDRESS, EndpointOptions.defaults(), TIMEOUT);
        ConnectRequest request = listener.nextRequest(TIMEOUT);
        request.endpoint(EndpointOptions.builder()
                .protectionDomain(request.device().createProtectionDomain())
                .build());
        request.accept();

        assertFails(WORK_FAILED, connecting.join().readAsync(file, ByteBuffer.allocate(4)));
    }

    @Test
    void misuseIsRefusedAndTheConnectionLivesOn() throws InterruptedException {
        connect();
        RemoteRegion remote = server.protectionDomain().allocate(16, ALL).remote();

        assertThatIllegalArgumentException().isThrownBy(() -> client.write(ByteBuffer.allocate(17), remote, TIMEOUT));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> client.readAsync(remote, text("x").asReadOnlyBuffer()));
        assertThatIllegalArgumentException().isThrownBy(() -> client.fetchAndAdd(remote.slice(4, 8), 1, TIMEOUT));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> client.post(new SendRequest().local(client.register(text("x")), 0, 2), TIMEOUT));
        assertThatIllegalStateException().isThrownBy(() -> client.connect(TIMEOUT));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> EndpointOptions.builder().receiveBuffers(1 << 20, 1 << 20));
        assertThat(client.fetchAndAdd(remote, 1, TIMEOUT)).isZero();
    }

    @Test
    void futuresCompleteOnTheChosenExecutor() throws InterruptedException {
        connect();
        Queue<Runnable> loop = new ArrayDeque<>();
        Endpoint onLoop = clients.prepare(
                ADDRESS, EndpointOptions.builder().executor(loop::add).build(), TIMEOUT);
        listener.serve(ConnectRequest::accept);
        onLoop.connect(TIMEOUT);
        List<String> order = new ArrayList<>();
        for (String name : List.of("first", "second")) {
            var unused = onLoop.sendAsync(text(name)).thenRun(() -> order.add(name));
        }
        settle();
        assertThat(order).isEmpty();

        loop.forEach(Runnable::run);
        assertThat(order).containsExactly("first", "second");
    }

    @Test
    void anExecutorThatWasShutDownLeavesNobodyWaiting() throws InterruptedException {
        connect(EndpointOptions.builder().executor(task -> {
            throw new RejectedExecutionException();
        }));
        client.sendAsync(text("hello")).join();
        client.close();
        assertFails(DISCONNECTED, client.receiveAsync());
    }
}
