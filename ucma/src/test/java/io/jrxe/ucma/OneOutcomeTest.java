package io.jrxe.ucma;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.RdmaException.Reason;
import io.jrxe.verbs.ReceiveRequest;
import io.jrxe.verbs.RemoteRegion;
import io.jrxe.verbs.SendRequest;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A request is given up at every moment of its life. If its connection is still open then, it never ran. */
class OneOutcomeTest extends TwoHosts {
    /** Two round trips and more: the request waits for one that is ahead of it, runs, and is done. */
    private static final int MICROSECONDS = 60;

    enum GivingUp {
        CANCEL,
        FUTURE_TIMEOUT,

        BLOCKING_TIMEOUT
    }

    enum Outcome {
        NEVER_RAN,
        ENDED_THE_CONNECTION,
        SUCCEEDED
    }

    private final ByteBuffer word =
            ByteBuffer.allocateDirect(64).alignedSlice(8).order(ByteOrder.nativeOrder());
    private RemoteRegion remote;

    @ParameterizedTest
    @EnumSource
    void anAtomic(GivingUp how) throws InterruptedException {
        Set<Outcome> seen = EnumSet.noneOf(Outcome.class);
        for (int delay = 0; delay < MICROSECONDS; delay++) {
            connectToWord(EndpointOptions.builder());
            var unusedAhead = client.fetchAndAddAsync(remote, 0);
            Duration wait = Duration.ofNanos(1000L * delay);
            boolean gaveUp = how == GivingUp.BLOCKING_TIMEOUT
                    ? timesOut(() -> client.fetchAndAdd(remote, 1, wait))
                    : givesUp(how, client.fetchAndAddAsync(remote, 1), wait);
            Outcome outcome =
                    !gaveUp ? Outcome.SUCCEEDED : client.isClosed() ? Outcome.ENDED_THE_CONNECTION : Outcome.NEVER_RAN;
            settle();
            if (outcome != Outcome.ENDED_THE_CONNECTION) {
                assertThat(client.fetchAndAdd(remote, 0, TIMEOUT))
                        .as("after %s", wait)
                        .isEqualTo(gaveUp ? 0 : 1);
            }
            seen.add(outcome);
        }
        assertThat(seen).containsExactlyInAnyOrder(Outcome.values());
    }

    @ParameterizedTest
    @EnumSource
    void aWaitForAMessage(GivingUp how) throws InterruptedException {
        connect();
        for (int delay = 0; delay < MICROSECONDS; delay++) {
            var unused = server.sendAsync(text("only"));
            Duration wait = Duration.ofNanos(1000L * delay);
            if (how == GivingUp.BLOCKING_TIMEOUT
                    ? timesOut(() -> client.receive(wait))
                    : givesUp(how, client.receiveAsync(), wait)) {
                assertThat(client.receive(TIMEOUT).text()).isEqualTo("only");
            }
            assertFails(Reason.TIMED_OUT, () -> client.receive(Duration.ofMillis(1)));
        }
    }

    @ParameterizedTest
    @EnumSource(names = "BLOCKING_TIMEOUT", mode = EnumSource.Mode.EXCLUDE)
    void aPostedReceive(GivingUp how) throws InterruptedException {
        for (int delay = 0; delay < MICROSECONDS; delay++) {
            connect(EndpointOptions.builder().ownReceives(1));
            CompletableFuture<Message> receive =
                    client.postAsync(new ReceiveRequest().local(client.register(word, ALL)));
            var unused = server.sendAsync(text("only"));
            assertThat(givesUp(how, receive, Duration.ofNanos(1000L * delay))).isEqualTo(client.isClosed());
        }
    }

    @Test
    void whoeverSeesTheRoomThatARequestLeftCanNoLongerCancelIt() throws InterruptedException {
        connectToWord(EndpointOptions.builder().executor(Runnable::run));
        CompletableFuture<Long> add = client.fetchAndAddAsync(remote, 1);
        assertThat(client.whenWritable().thenApply(room -> add.cancel(false)).join())
                .isFalse();
        assertThat(add.join()).isZero();
        assertThat(client.isClosed()).isFalse();
    }

    @Test
    void aBrokenExecutorLosesNoResult() throws InterruptedException {
        connect(EndpointOptions.builder().executor(task -> {
            throw new OutOfMemoryError("no thread");
        }));
        CompletableFuture<Message> message = server.receiveAsync();
        client.sendAsync(text("only")).join();
        assertThat(message.join().text()).isEqualTo("only");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aTimeoutTellsOfRnrNaksOnlyIfTheyHeldItUp(boolean receiverIsFull) throws InterruptedException {
        connect(EndpointOptions.builder().receiveBuffers(1, 16));
        client.send(text("first"), TIMEOUT);
        if (!receiverIsFull) {
            CompletableFuture<Void> held = client.sendAsync(text("second"));
            settle();
            server.receive(TIMEOUT);
            held.join();
            network.drop(packet -> true);
        }
        assertFails(Reason.TIMED_OUT, () -> client.send(text("last"), Duration.ofMillis(10)))
                .matches(".* did not end within 10 ms"
                        + (receiverIsFull ? "; the peer had no receive posted, and sent \\d+ RNR NAKs" : ""));
    }

    @Test
    @EnabledForJreRange(min = JRE.JAVA_22)
    void everyCallRefusesAConfinedArena() throws Exception {
        connectToWord(EndpointOptions.builder());
        Class<?> arenas = Class.forName("java.lang.foreign.Arena");
        try (AutoCloseable arena =
                (AutoCloseable) arenas.getMethod("ofConfined").invoke(null)) {
            Object segment = arenas.getMethod("allocate", long.class).invoke(arena, 8);
            ByteBuffer buffer = (ByteBuffer) Class.forName("java.lang.foreign.MemorySegment")
                    .getMethod("asByteBuffer")
                    .invoke(segment);
            List<ThrowingCallable> calls = List.of(
                    () -> client.register(buffer),
                    () -> client.send(buffer, TIMEOUT),
                    () -> client.sendAsync(buffer).isDone(),
                    () -> client.write(buffer, remote, TIMEOUT),
                    () -> client.writeAsync(buffer, remote).isDone(),
                    () -> client.read(remote, buffer, TIMEOUT),
                    () -> client.readAsync(remote, buffer).isDone(),
                    () -> client.post(new SendRequest().inline(buffer), TIMEOUT),
                    () -> client.postAsync(new SendRequest().inline(buffer)).isDone());
            calls.forEach(call ->
                    assertThatIllegalArgumentException().isThrownBy(call).withMessageContaining("confined arena"));
        }
        assertThat(client.fetchAndAdd(remote, 0, TIMEOUT)).isZero();
    }

    private void connectToWord(EndpointOptions.Builder options) throws InterruptedException {
        connect(options.sendDepth(1));
        remote = server.register(word.putLong(0, 0), ALL).remote();
        settle();
    }

    private boolean givesUp(GivingUp how, CompletableFuture<?> future, Duration wait) {
        network.run(wait);

        return how == GivingUp.FUTURE_TIMEOUT
                ? future.completeExceptionally(new TimeoutException())
                : future.cancel(false);
    }

    private static boolean timesOut(ThrowingCallable call) {
        RdmaException failure = catchThrowableOfType(RdmaException.class, call);
        if (failure != null) {
            assertReason(Reason.TIMED_OUT, failure);
        }
        return failure != null;
    }
}
