package io.jrxe.transport;

import static io.jrxe.testing.Frame.nak;
import static io.jrxe.testing.Op.ACK;
import static io.jrxe.testing.Op.ATOMIC_ACK;
import static io.jrxe.testing.Op.PACE;
import static io.jrxe.testing.Op.RESPONSE_FIRST;
import static io.jrxe.testing.Op.RESPONSE_LAST;
import static io.jrxe.testing.Op.RESPONSE_MIDDLE;
import static io.jrxe.testing.Op.RESPONSE_ONLY;
import static io.jrxe.testing.Op.SEND_ONLY;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.testing.Frame;
import io.jrxe.testing.Simulation;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.RemoteRegion;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A requester against a scripted jrxe that keeps what comes early. The path MTU is 256, and the first PSN 100. */
class SelectiveRequesterTest extends Simulation {
    private static final RemoteRegion FAR = new RemoteRegion(0x1000, 1, 1 << 20);

    @Test
    void theOfferFollowsTheFirstLossAndIsAStandardDuplicate() {
        peerPort = PEER.getPort();
        loseFirstPacket();
        assertThat(expect("WRITE_ONLY 99", "SEND_ONLY 100").get(0))
                .usingRecursiveComparison()
                .isEqualTo(Frame.offer(99).ackRequest(false));
    }

    /** The first is Linux or a NIC, and the second has been told to be like them. */
    @ParameterizedTest
    @CsvSource({"49443, true", "4791, false"})
    void withoutTheOfferASelectiveAckMeansNothing(int port, boolean selectiveRecovery) {
        peerPort = port;
        options.selectiveRecovery(selectiveRecovery);
        loseFirstPacket();
        expect("SEND_ONLY 100");
        play(Frame.selectiveAck(101));
        a.expectCompletions();
    }

    @Test
    void aReleaseThatIgnoresTheOfferGetsGoBackN() {
        peerPort = PEER.getPort();
        loseFirstPacket();
        play(ACK.at(100));
        wire.clear();
        send(3);
        play(nak(102, 0x60));
        expect("WRITE_ONLY 101", "SEND_ONLY 102", "SEND_ONLY 103");
    }

    @Test
    void onlyTheHolesAreResentAndOnlyOnce() {
        agree();
        send(8);
        play(Frame.selectiveAck(102, 103, 2, 107, 1));
        expect("SEND_ONLY 102", "SEND_ONLY 105", "SEND_ONLY 106");
        a.expectCompletions("SEND 2");
        play(Frame.selectiveAck(102, 103, 2, 107, 2));
        expectSilence();
        play(ACK.at(108));
        assertThat(a.count(Counter.RDMA_SENDS)).isEqualTo(9);
        assertThat(a.count(Counter.SELECTIVE_RESENDS)).isEqualTo(3);
    }

    @Test
    void aResendThatIsOvertakenIsLostToo() {
        agree();
        send(2);
        play(Frame.selectiveAck(101, 102, 1));
        expect("SEND_ONLY 101");
        send(1);
        play(Frame.selectiveAck(101, 102, 2));
        expect("SEND_ONLY 101");
    }

    @Test
    void whatTheResponderHasDroppedAfterAllIsSentAgain() {
        agree();
        send(3);
        play(Frame.selectiveAck(101, 102, 2));
        expect("SEND_ONLY 101");
        play(Frame.selectiveAck(102));
        expect("SEND_ONLY 102", "SEND_ONLY 103");
    }

    @Test
    void aHoleThatIsNeverRepairedEndsInTheUsualTime() {
        agree();
        send(2);
        Duration start = network.now();
        for (int kept = 1; a.qp.state() == QpState.RTS; kept++) {
            play(Frame.selectiveAck(101, 102, kept));
            a.post(a.request(1));
            network.run(ofMillis(10));
        }
        assertThat(network.now().minus(start)).isLessThan(setup.ackTimeout().multipliedBy(9));
    }

    @Test
    void missingResponsesAreAskedForAloneAndAllArePlacedInOrder() {
        agree();
        a.post(a.request(1024).read(FAR), a.request(300).read(FAR));
        expect("READ 101", "READ 105");
        play(RESPONSE_FIRST.at(101).bytes(256), RESPONSE_LAST.at(104).bytes(256));
        assertThat(expect("RESEND 102").get(0))
                .returns(FAR.address() + 256, it -> it.address)
                .returns(512L, it -> it.length);
        play(RESPONSE_FIRST.at(105).bytes(256), RESPONSE_LAST.at(106).bytes(44));
        assertThat(a.bytes()[0]).isEqualTo((byte) 101);

        play(RESPONSE_MIDDLE.at(102).bytes(256), RESPONSE_MIDDLE.at(103).bytes(256));
        expectSilence();
        a.expectCompletions("READ 2", "READ 3");
        assertThat(IntStream.of(0, 299, 300, 512, 768).map(at -> a.bytes()[at]))
                .containsExactly(105, 106, 102, 103, 104);
    }

    /** Else a reader could see a flag that was set after the data that it read next. */
    @Test
    void aResponseThatHasChangedOutdatesTheLaterOnes() {
        agree();
        a.post(a.request(8).read(FAR), a.request(8).read(FAR));
        expect("READ 101", "READ 102");
        play(RESPONSE_ONLY.at(102).bytes(8));
        expect("RESEND 101");

        Frame changed = RESPONSE_ONLY.at(101).bytes(8);
        changed.solicited = true;
        play(changed);
        expect("READ 102");
        a.expectCompletions("READ 2");
    }

    @Test
    void aLostReadRequestIsResentWholeAndAlone() {
        agree();
        a.post(a.request(512).read(FAR), a.request(512).read(FAR));
        expect("READ 101", "READ 103");
        play(Frame.selectiveAck(101, 103, 2));
        assertThat(expect("READ 101").get(0).length).isEqualTo(512);
    }

    @Test
    void aLostAtomicResultIsAskedForAgainAndTheWritesBehindItAreNot() {
        agree();
        a.post(a.request(8).fetchAndAdd(8, 1, 1), a.request(1).write(FAR));
        expect("FETCH_ADD 101", "WRITE_ONLY 102");
        play(ACK.at(102));
        expect("FETCH_ADD 101");
        play(ATOMIC_ACK.at(101));
        a.expectCompletions("FETCH_AND_ADD 2", "WRITE 3");
    }

    @Test
    void theEndOfPacingIsRepeatedSinceItMayBeLost() {
        options.probes(false);
        peerPort = PEER.getPort();
        loseFirstPacket();
        network.run(ofMillis(1));
        play(Frame.selectiveAck(100), ACK.at(100));
        assertThat(pacesOfRead(101, ofMillis(1))).isEmpty();
        assertThat(pacesOfRead(102, Duration.ZERO)).singleElement().matches(rate -> rate > 0);
        network.run(ofMillis(1));
        assertThat(pacesOfRead(103, Duration.ZERO)).containsExactly(0L);
        assertThat(pacesOfRead(104, Duration.ZERO)).isEmpty();
        network.run(ofMillis(100));
        assertThat(pacesOfRead(105, Duration.ZERO)).containsExactly(0L);
    }

    private List<Long> pacesOfRead(int psn, Duration roundTrip) {
        a.post(a.request(8).read(FAR));
        settle();
        network.run(roundTrip);
        play(RESPONSE_ONLY.at(psn).bytes(8));
        return sent().stream()
                .filter(it -> it.op == PACE)
                .map(it -> ByteBuffer.wrap(it.payload).getLong())
                .toList();
    }

    private void loseFirstPacket() {
        script(QpType.RC);
        send(1);
        play(nak(100, 0x60));
    }

    private void agree() {
        peerPort = PEER.getPort();
        loseFirstPacket();
        play(Frame.selectiveAck(100), ACK.at(100));
        a.expectCompletions("SEND 1");
        wire.clear();
    }

    private void send(int count) {
        IntStream.range(0, count).forEach(unused -> a.post(a.request(1)));
        settle();
        assertThat(sent()).extracting(it -> it.op).filteredOn(SEND_ONLY::equals).hasSize(count);
    }
}
