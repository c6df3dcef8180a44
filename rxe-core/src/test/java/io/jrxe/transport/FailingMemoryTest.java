package io.jrxe.transport;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.sim.SimulatedPacket;
import io.jrxe.testing.MemoryUse;
import io.jrxe.testing.Side;
import io.jrxe.testing.Simulation;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.FailingMemory;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.SendRequest;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** A buffer throws at each access of each operation in turn, while another connection uses the same devices. */
class FailingMemoryTest extends Simulation {
    private static final int LENGTH = 1000;
    private static final byte LOCAL = 0x11, REMOTE = 0x22, SECRET = 0x77;
    private static final List<Runnable> FAILURES = List.of(
            () -> {
                throw new UnsupportedOperationException("a kind that nobody expects");
            },
            () -> {
                throw new InternalError("a fault in an unsafe memory access");
            },
            () -> {
                throw new StackOverflowError();
            });

    static Stream<Arguments> uses() {
        return Stream.of(MemoryUse.values())
                .flatMap(use -> Stream.of(true, false)
                        .filter(local -> !local || use.usesLocalMemory())
                        .flatMap(local -> Stream.of(QpType.values())
                                .filter(type -> type == QpType.RC
                                        || use == MemoryUse.SEND
                                        || (type == QpType.UC && use.copiesToPeer()))
                                .map(type -> Arguments.of(use, local, type))));
    }

    @ParameterizedTest(name = "{0} on {2}, local: {1}")
    @MethodSource("uses")
    void onlyItsQueuePairFailsAndNoStrangeByteLeaves(MemoryUse use, boolean local, QpType type) {
        pair(QpType.RC);
        byte[] secret = new byte[Side.REGION_BYTES];
        Arrays.fill(secret, SECRET);
        a.region.buffer().put(secret);
        b.region.buffer().put(secret);
        for (Runnable failure : FAILURES) {
            int step = 0;
            while (failsAt(step, failure, use, local, type)) {
                step++;
            }
            assertThat(step).as("the accesses").isPositive();
        }
        assertThat(a.count(Counter.COMPLETER_RETRY_ERR) + b.count(Counter.COMPLETER_RETRY_ERR))
                .isZero();
    }

    @Test
    void aReadWhoseAnswerWasLostAndWhoseRegionThenClosedIsRefusedAtOnce() {
        pair(QpType.RC);
        network.dropOnce(packet -> packet.payload().length > 0);
        a.post(a.request(100).read(b.region.remote()));
        settle();
        b.region.close();
        assertThat(a.next().status()).isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);
        assertThat(a.count(Counter.ACK_TIMEOUTS)).isOne();
    }

    @Test
    void theNakOfAStaleRepeatHarmsNeitherEnd() {
        pair(QpType.RC);
        a.perform(a.request(100).read(b.region.remote())).check();
        SimulatedPacket read = wire.get(0);
        b.region.close();
        b.allocate(100);
        network.inject(read.source(), read.destination(), read.bytes());
        a.perform(a.request(100).read(b.region.remote())).check();
        assertThat(a.count(Counter.DROP_STALE)).isOne();
    }

    /** Returns false if the operation has fewer accesses, and so succeeded. */
    private boolean failsAt(int step, Runnable failure, MemoryUse use, boolean local, QpType type) {
        Side requester = new Side(a.device, type);
        Side responder = new Side(b.device, type);
        Side.connect(requester, responder, setup);
        FailingMemory near = new FailingMemory(LENGTH, LOCAL);
        FailingMemory far = new FailingMemory(type == QpType.UD ? LENGTH + 40 : LENGTH, REMOTE);
        SendRequest request = use.prepare(near.register(requester.domain), responder, far.register(responder.domain));
        FailingMemory failing = local ? near : far;
        failing.failAfter(step, failure);

        wire.clear();
        passSecrets();
        requester.post(request);
        passSecrets();
        network.runUntilQuiet();
        for (Side bystander : List.of(a, a, b, b)) {
            bystander.next().check();
        }
        assertThat(wire)
                .filteredOn(
                        packet -> packet.destinationQp() != a.qp.number() && packet.destinationQp() != b.qp.number())
                .allSatisfy(packet ->
                        assertThat(new String(packet.payload(), ISO_8859_1)).matches("\\x11*|\\x22*|\\x00{8}"));

        Completion sent = requester.next();
        if (!failing.hasFailed()) {
            sent.check();
        } else if (local) {
            assertThat(sent.status()).isEqualTo(CompletionStatus.LOCAL_PROTECTION_ERROR);
            assertThat(responder.qp.state()).isEqualTo(QpState.RTS);
        } else {
            assertThat(sent.status())
                    .isEqualTo(type == QpType.RC ? CompletionStatus.REMOTE_OPERATION_ERROR : CompletionStatus.SUCCESS);
            assertThat(responder.qp.failure()).contains("cannot be used");
        }
        Completion received = new Completion();
        if (responder.cq.poll(received)) {
            assertThat(received.isSuccess()).isNotEqualTo(failing.hasFailed());
        }
        return failing.hasFailed();
    }

    /** Leaves the other connection's bytes in both staging buffers. */
    private void passSecrets() {
        a.post(a.request(2 * LENGTH).write(b.region.remote()));
        b.post(b.request(2 * LENGTH).write(a.region.remote()));
    }
}
