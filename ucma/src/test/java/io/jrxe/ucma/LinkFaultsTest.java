package io.jrxe.ucma;

import static io.jrxe.ucma.TwoHosts.TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.sim.LinkFaults;
import io.jrxe.sim.SimulatedNetwork;
import io.jrxe.sim.SimulatedPacket;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.Counter;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each fault hits the chosen packet alone, at either end of a real link, and the bytes still arrive. */
class LinkFaultsTest extends LoopbackEndpoints {
    private static final int WRITE_MIDDLE = 0x07;

    enum Place {
        SENDER,
        RECEIVER
    }

    @BeforeEach
    void open() throws InterruptedException {
        connect();
    }

    @ParameterizedTest
    @EnumSource
    void aDroppedPacketIsSentAgain(Place place) throws InterruptedException {
        faults(place).dropOnce(LinkFaultsTest::isMiddle);
        write();
        assertThat(serverDevice.counter(Counter.OUT_OF_SEQ_REQUEST)).isPositive();
        assertThat(serverDevice.counter(Counter.DROP_BAD_ICRC)).isZero();
        assertThat(rcOf(client).resentPackets()).isPositive();
    }

    @ParameterizedTest
    @EnumSource
    void aDamagedPacketFailsItsIcrc(Place place) throws InterruptedException {
        faults(place).corruptOnce(LinkFaultsTest::isMiddle);
        write();
        assertThat(serverDevice.counter(Counter.DROP_BAD_ICRC)).isEqualTo(1);
    }

    @ParameterizedTest
    @EnumSource
    void aDuplicateIsSeenAsOne(Place place) throws InterruptedException {
        faults(place).duplicateOnce(LinkFaultsTest::isMiddle);
        write();
        assertThat(serverDevice.counter(Counter.DUPLICATE_REQUEST)).isEqualTo(1);
        assertThat(serverDevice.counter(Counter.OUT_OF_SEQ_REQUEST)).isZero();
    }

    @ParameterizedTest
    @EnumSource
    void aDelayedPacketIsOvertakenAndStillComes(Place place) throws InterruptedException {
        LinkFaults faults = faults(place);
        int psn = (rcOf(client).sendPsn() + 2) & 0xffffff;
        faults.delayOnce(packet -> packet.psn() == psn, Duration.ofMillis(20));
        faults.drop(packet -> packet.psn() == psn); // so that no resend can fill the gap
        write();
        assertThat(serverDevice.counter(Counter.OUT_OF_SEQ_REQUEST)).isPositive();
    }

    @Test
    void aRuleLastsUntilItIsClosed() throws InterruptedException {
        CountDownLatch dropped = new CountDownLatch(3);
        SimulatedNetwork.Rule rule = faults(Place.SENDER).drop(packet -> {
            dropped.countDown();
            return true;
        });
        CompletableFuture<?> sent = client.sendAsync(TwoHosts.text("through"));
        dropped.await();
        assertThat(sent).isNotDone();
        rule.close();
        assertThat(server.receive(TIMEOUT).text()).isEqualTo("through");
    }

    @Test
    void aDeviceThatOpensLaterHasTheRulesToo() throws InterruptedException {
        Queue<SimulatedPacket> seen = new ConcurrentLinkedQueue<>();
        client.id().device().close();
        LinkFaults.outbound(clientRxe).drop(packet -> !seen.add(packet));
        connect();
        assertThat(seen).anyMatch(packet -> packet.destinationQp() == 1);
        assertThat(seen.element().destination()).isEqualTo(listener.localAddress());
    }

    private static boolean isMiddle(SimulatedPacket packet) {
        return packet.opcode() == WRITE_MIDDLE;
    }

    private LinkFaults faults(Place place) {
        return place == Place.SENDER ? LinkFaults.outbound(clientRxe) : LinkFaults.inbound(serverRxe);
    }

    private void write() throws InterruptedException {
        byte[] sent = new byte[30_000];
        byte[] arrived = new byte[sent.length];
        new Random(1).nextBytes(sent);
        client.write(
                ByteBuffer.wrap(sent),
                server.register(ByteBuffer.wrap(arrived), Access.LOCAL_WRITE, Access.REMOTE_WRITE)
                        .remote(),
                TIMEOUT);
        assertThat(arrived).isEqualTo(sent);
    }
}
