package io.jrxe.transport;

import static io.jrxe.testing.Op.DATAGRAM;
import static io.jrxe.testing.Op.SEND_FIRST;
import static io.jrxe.testing.Op.SEND_LAST;
import static io.jrxe.testing.Op.SEND_MIDDLE;
import static io.jrxe.testing.Op.SEND_ONLY;
import static io.jrxe.testing.Op.WRITE_LAST;
import static io.jrxe.testing.Op.WRITE_ONLY;
import static io.jrxe.testing.Side.ip;
import static io.jrxe.verbs.QpState.RTR;
import static io.jrxe.verbs.QpState.RTS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.jrxe.sim.SimulatedPacket;
import io.jrxe.testing.Side;
import io.jrxe.testing.Simulation;
import io.jrxe.verbs.AddressHandle;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.SendRequest;
import io.jrxe.verbs.WorkOpcode;
import java.net.InetAddress;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** UC and UD, which never answer. The path MTU is 256, and the first PSN 100. */
class UnreliableTest extends Simulation {
    @Test
    void ucCompletesOnceSentAndAsksForNoAck() {
        script(QpType.UC);
        a.post(a.request(300));
        a.expectCompletions("SEND 1");
        assertThat(wire).map(SimulatedPacket::opcode).containsExactly(0x20, 0x22);
        assertThat(expect("SEND_FIRST 100", "SEND_LAST 101")).noneMatch(it -> it.ackRequest);
    }

    @ParameterizedTest
    @CsvSource({"SEND, 100", "SEND, 101", "SEND, 102", "WRITE, 100", "WRITE, 101", "WRITE, 102"})
    void aLostUcPacketCostsOnlyItsMessageAndNoReceive(WorkOpcode work, int lost) {
        pair(QpType.UC);
        b.receive(600);
        b.receive(600);
        network.dropOnce(packet -> packet.psn() == lost);
        byte[] message = a.fill(1);
        SendRequest damaged = a.request(600).immediate(1);
        a.post(
                work == WorkOpcode.SEND ? damaged : damaged.write(b.region.remote()),
                a.request(500).immediate(2));

        assertThat(b.next())
                .returns(1L, Completion::id)
                .returns(2, Completion::immediate)
                .returns(500L, Completion::length);
        assertThat(message).startsWith(b.bytes(0, 500));
        network.runUntilQuiet();
        b.expectCompletions();
        assertThat(b.count(Counter.SENT_PKTS)).isZero();
    }

    @Test
    void ucDropsWhatItCannotTakeAndStaysUsable() {
        script(QpType.UC);
        play(
                SEND_ONLY.at(100),
                WRITE_ONLY.at(101).to(0, 7, 1).bytes(1),
                SEND_MIDDLE.at(102).bytes(256));
        a.receive(300);
        play(
                SEND_FIRST.at(103).bytes(256),
                WRITE_LAST.at(104).bytes(1),
                SEND_LAST.at(105).bytes(1));
        a.expectCompletions();

        play(SEND_ONLY.at(5).bytes(1));
        a.expectCompletions("RECEIVE 1");
        a.expectEvents();
        expectSilence();
        assertThat(Stream.of(Counter.DROP_NO_RECEIVE, Counter.DROP_REFUSED, Counter.DROP_OUT_OF_SEQUENCE)
                        .map(a::count))
                .containsExactly(1L, 2L, 2L);
    }

    @Test
    void aUcSendThatOverflowsItsReceiveFailsTheQueuePair() {
        script(QpType.UC);
        a.receive(1);
        a.receive(1);
        play(SEND_ONLY.at(100).bytes(2));
        a.expectCompletions("RECEIVE 1 LOCAL_LENGTH_ERROR", "RECEIVE 2 FLUSHED");
        assertThat(a.bytes()).containsOnly(0);
    }

    /** libibverbs tells IPv4 from IPv6 by the checksum, so it must be right. */
    @ParameterizedTest
    @CsvSource({
        "10.0.0.1, 10.0.0.2, 0000000000000000000000000000000000000000 45680038 00004000 07115f4b 0a000001 0a000002",
        "fd00::1, fd00::2, 66800000 00241107 fd000000000000000000000000000001 fd000000000000000000000000000002"
    })
    void aDatagramLandsBehindItsIpHeader(String from, String to, String header) {
        a = toPeer(new Side(device(from), QpType.UD), RTS);
        b = toPeer(new Side(device(to), QpType.UD), RTR);
        b.fill(1);
        b.receive(43);
        a.post(a.request(3).to(b.address().withTrafficClass(0x68).withHopLimit(7), b.qp.number(), Side.Q_KEY));

        assertThat(b.next()).returns(43L, Completion::length).returns(a.qp.number(), Completion::sourceQp);
        assertThat(b.bytes(0, 43)).asHexString().isEqualToIgnoringCase(header.replace(" ", "") + "000000");
    }

    @Test
    void aReplyGoesToTheStandardPortOfLinuxAndToTheOwnPortOfAJrxe() {
        script(QpType.UD);
        a.receive(40);
        play(DATAGRAM.at(0));
        assertThat(a.next().replyAddress().address()).isEqualTo(PEER);

        options.udpPort(5000);
        b = toPeer(new Side(device("10.0.0.2"), QpType.UD), RTS);
        a.receive(40);
        b.receive(40);
        b.perform(b.datagram(0, a)).check();
        Completion question = a.next();
        a.post(a.request(0).to(question.replyAddress(), question.sourceQp(), Side.Q_KEY));
        assertThat(b.next().opcode()).isEqualTo(WorkOpcode.RECEIVE);
    }

    @Test
    void theQKeyMustMatchAndItsTopBitMeansTheSendersOwn() {
        pair(QpType.UD);
        b.receive(40);
        a.post(a.request(0).to(b.address(), b.qp.number(), 5), a.request(0).to(b.address(), b.qp.number(), 0x80000005));
        assertThat(expect("DATAGRAM 100", "DATAGRAM 101")).map(it -> it.qKey).containsExactly(5, Side.Q_KEY);
        b.expectCompletions("RECEIVE 1");
        assertThat(b.count(Counter.DROP_BAD_QKEY)).isOne();
    }

    @Test
    void aDatagramThatIsTooLongCostsOnlyItsReceive() {
        script(QpType.UD);
        a.receive(40);
        a.receive(41);
        play(DATAGRAM.at(0).bytes(1), DATAGRAM.at(0).bytes(1), DATAGRAM.at(0));
        a.expectCompletions("RECEIVE 1 LOCAL_LENGTH_ERROR", "RECEIVE 2");
        assertThat(a.count(Counter.DROP_NO_RECEIVE)).isOne();
    }

    @Test
    void aClosedQueuePairLeavesItsGroupsAndOnlyUdJoinsThem() {
        pair(QpType.UD);
        InetAddress group = ip("239.1.1.1");
        b.qp.attach(group);
        b.qp.attach(group);
        b.receive(40);
        b.receive(40);
        SendRequest toAll = a.request(0).to(AddressHandle.of(group), 0xFFFFFF, Side.Q_KEY);
        a.post(toAll, a.request(0).to(AddressHandle.of(group), b.qp.number(), Side.Q_KEY));
        settle();
        b.expectCompletions("RECEIVE 1");

        b.qp.close();
        a.post(toAll);
        settle();
        assertThat(b.count(Counter.RCVD_PKTS)).isEqualTo(2);
        assertThatIllegalArgumentException().isThrownBy(() -> a.qp.detach(group));
        assertThatIllegalArgumentException().isThrownBy(() -> a.qp.attach(ip("10.0.0.2")));
        assertThatIllegalArgumentException().isThrownBy(() -> a.qp.attach(ip("ff15::1")));
        assertThatIllegalArgumentException().isThrownBy(() -> new Side(a.device, QpType.RC).qp.attach(group));
    }
}
