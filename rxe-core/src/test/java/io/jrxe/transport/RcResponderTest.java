package io.jrxe.transport;

import static io.jrxe.testing.Op.ATOMIC_WRITE;
import static io.jrxe.testing.Op.FETCH_ADD;
import static io.jrxe.testing.Op.FLUSH;
import static io.jrxe.testing.Op.READ;
import static io.jrxe.testing.Op.SEND_FIRST;
import static io.jrxe.testing.Op.SEND_LAST;
import static io.jrxe.testing.Op.SEND_MIDDLE;
import static io.jrxe.testing.Op.SEND_ONLY;
import static io.jrxe.testing.Op.WRITE_FIRST;
import static io.jrxe.testing.Op.WRITE_LAST;
import static io.jrxe.testing.Op.WRITE_LAST_IMMEDIATE;
import static io.jrxe.testing.Op.WRITE_ONLY;
import static io.jrxe.verbs.AsyncEvent.Type.QP_ACCESS_ERROR;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.sim.SimulatedPacket;
import io.jrxe.testing.Frame;
import io.jrxe.testing.Op;
import io.jrxe.testing.Side;
import io.jrxe.testing.Simulation;
import io.jrxe.verbs.AsyncEvent;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.RemoteRegion;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** An RC responder against a scripted requester. The path MTU is 256, and the first PSN 100. */
class RcResponderTest extends Simulation {
    @BeforeEach
    void connect() {
        setup.reads = 3;
        script(QpType.RC);
    }

    @Test
    void itAcknowledgesWhenAskedAndCountsMessages() {
        a.receive(600);
        play(SEND_FIRST.at(100).bytes(256));
        expectSilence();
        play(SEND_MIDDLE.at(101).bytes(256).ackRequest(true));
        assertThat(wire).allMatch(packet -> packet.destination().equals(PEER) && packet.destinationQp() == PEER_QP);
        assertThat(expect("ACK 101").get(0).msn).isZero();
        a.expectCompletions();
        play(SEND_LAST.at(102).bytes(1));
        assertThat(expect("ACK 102").get(0).msn).isOne();
        a.expectCompletions("RECEIVE 1");
        play(READ.at(103).to(range(0, 257)));
        assertThat(expect("RESPONSE_FIRST 103", "RESPONSE_LAST 104")).allMatch(it -> it.msn == 2 && !it.ackRequest);
    }

    @Test
    void eachGapGetsOneNak() {
        play(write(101));
        expect("NAK 0x60 100");
        play(write(102), write(101));
        expectSilence();
        assertThat(a.bytes()).containsOnly(0);
        play(write(100));
        expect("ACK 102");
        play(write(104));
        expect("NAK 0x60 103");
        assertThat(a.count(Counter.OUT_OF_SEQ_REQUEST)).isEqualTo(2);
    }

    @Test
    void noReceiveGetsAnRnrNakAndWhatIsBehindItSilence() {
        play(SEND_ONLY.at(100));
        expect("NAK 0x2c 100");
        play(write(101));
        expectSilence();
        a.receive(0);
        play(SEND_ONLY.at(100));
        expect("ACK 100");
        a.expectCompletions("RECEIVE 1");
    }

    @Test
    void aWriteWithImmediateNeedsItsReceiveOnlyAtItsLastPacket() {
        play(
                WRITE_FIRST.at(100).to(range(0, 300)).bytes(256),
                WRITE_LAST_IMMEDIATE.at(101).bytes(44));
        expect("NAK 0x2c 101");
        assertThat(a.bytes(255, 2)).containsExactly(100, 0);
        a.receive(0);
        play(WRITE_LAST_IMMEDIATE.at(101).bytes(44).word(0xA1B2C3D4));
        expect("ACK 101");
        assertThat(a.next()).returns(300L, Completion::length).returns(0xA1B2C3D4, Completion::immediate);
        assertThat(a.bytes(299, 2)).containsExactly(101, 0);
    }

    @Test
    void aDuplicateIsAcknowledgedButNotCarriedOut() {
        a.receive(1);
        a.receive(1);
        play(SEND_ONLY.at(100).ackRequest(false), write(101));
        expect("ACK 101");
        byte[] since = a.fill(1);

        play(SEND_ONLY.at(100));
        expect("ACK 101");
        play(write(101));
        expect("ACK 101");
        a.expectCompletions("RECEIVE 1");
        assertThat(a.bytes()).isEqualTo(since);
    }

    @Test
    void aPlainAckNeverBearsAnAtomicsPsnOrFallsAmongResponses() {
        play(write(100), FETCH_ADD.at(101).to(range(8, 8)), READ.at(102).to(range(0, 600)), write(100));
        assertThat(sent())
                .map(Frame::toString)
                .endsWith(
                        "ATOMIC_ACK 101", "RESPONSE_FIRST 102", "RESPONSE_MIDDLE 103", "RESPONSE_LAST 104", "ACK 100");
    }

    @Test
    void aReadIsAnsweredBeforeALaterWriteChangesItsBytes() {
        play(READ.at(100).to(range(0, 1)), write(101));
        assertThat(expect("RESPONSE_ONLY 100", "ACK 101").get(0).payload).containsExactly(0);
    }

    @Test
    void aRepeatedReadIsAnsweredAfreshFromAnyPointOfItsRange() {
        play(READ.at(100).to(range(0, 600)));
        expect("RESPONSE_FIRST 100", "RESPONSE_MIDDLE 101", "RESPONSE_LAST 102");
        a.fill(1);

        play(READ.at(102).to(range(512, 88)));
        assertThat(expect("RESPONSE_ONLY 102").get(0).payload).isEqualTo(a.bytes(512, 88));
        play(READ.at(101).to(range(256, 344)));
        expect("RESPONSE_FIRST 101", "RESPONSE_LAST 102");
        play(
                READ.at(101).to(range(256, 345)),
                READ.at(101).to(range(1000, 1)),
                READ.at(100).to(a.region.iova(), 7, 600),
                READ.at(99).to(range(0, 1)),
                FETCH_ADD.at(100).to(range(0, 8)));
        expectSilence();
        assertThat(a.qp.query().receivePsn()).isEqualTo(103);
    }

    /** Linux rxe rounds the depth of 3 up to 4, and may then repeat any of the last four. */
    @Test
    void aRepeatedAtomicGetsItsSavedResultWhileThatIsRemembered() {
        for (int psn = 100; psn < 105; psn++) {
            play(FETCH_ADD.at(psn).to(range(0, 8)).operand(10));
            expect("ATOMIC_ACK " + psn);
        }
        play(FETCH_ADD.at(101).to(range(0, 8)).operand(10));
        assertThat(expect("ATOMIC_ACK 101").get(0).operand).isEqualTo(10);
        play(FETCH_ADD.at(100).to(range(0, 8)).operand(10));
        expectSilence();
        assertThat(a.region.buffer().order(ByteOrder.nativeOrder()).getLong()).isEqualTo(50);
    }

    @Test
    void theAddressZeroThatLinuxRepeatsFlushAndAtomicWriteWithIsOverlooked() {
        play(
                ATOMIC_WRITE.at(100).to(range(0, 8)).bytes(8),
                FLUSH.at(101).to(range(0, 8)).word(1));
        expect("RESPONSE_ONLY 100", "RESPONSE_ONLY 101");
        byte[] since = a.fill(1);

        play(
                ATOMIC_WRITE.at(100).to(0, a.region.key(), 8).bytes(8),
                FLUSH.at(101).to(0, a.region.key(), 8).word(1));
        expect("RESPONSE_ONLY 100", "RESPONSE_ONLY 101");
        assertThat(a.bytes()).isEqualTo(since);
    }

    @Test
    void anEmptyRangeNeedsNoKeyEvenWhenRepeated() {
        play(WRITE_ONLY.at(100).to(1, 2, 0));
        expect("ACK 100");
        for (int times = 0; times < 2; times++) {
            play(READ.at(101).to(1, 2, 0));
            assertThat(expect("RESPONSE_ONLY 101").get(0).payload).isEmpty();
        }
    }

    @Test
    void aRepeatedReadOfAClosedRegionIsRefusedButMayBeStaleAndSoEndsNothing() {
        Frame read = READ.at(100).to(range(0, 1));
        play(read);
        expect("RESPONSE_ONLY 100");
        a.region.close();
        play(read);
        expect("NAK 0x62 100");
        assertThat(a.qp.state()).isEqualTo(QpState.RTS);
    }

    @Test
    void closingARegionStopsAWriteInMidMessage() {
        ByteBuffer memory = a.region.buffer();
        play(WRITE_FIRST.at(100).to(range(0, 300)).bytes(256));
        a.region.close();
        play(WRITE_LAST.at(101).bytes(44));
        expect("NAK 0x62 101");
        assertThat(memory.get(256)).isZero();
    }

    @Test
    void aFatalNakFollowsTheResponsesBeforeIt() {
        play(READ.at(100).to(range(0, 300)), READ.at(102).to(0, 7, 1), write(103));
        expect("RESPONSE_FIRST 100", "RESPONSE_LAST 101", "NAK 0x62 102");
        assertThat(a.bytes()).containsOnly(0);
    }

    @Test
    void reservedBitsAClearMigReqCongestionMarksAndLimitedMembershipAreAccepted() {
        byte[] packet = write(100).encode(a.qp.number(), false);
        packet[1] &= ~0x40; // as Linux rxe sends it
        packet[2] = 0x7F;
        packet[4] = -1;
        packet[8] = -1;
        network.inject(PEER, a.device.address(), packet);
        expect("ACK 100");
    }

    /** Each row is packets as "opcode payload [RETH length]", of which the last is at fault. */
    @ParameterizedTest
    @CsvSource({
        "SEND_MIDDLE 256, QP_REQUEST_ERROR",
        "WRITE_LAST 1, QP_REQUEST_ERROR",
        "WRITE_FIRST 256 600; SEND_LAST 1, QP_REQUEST_ERROR",
        "WRITE_FIRST 256 600; WRITE_FIRST 256 600, QP_REQUEST_ERROR",
        "WRITE_FIRST 256 600; READ 0 1, QP_REQUEST_ERROR",
        "SEND_FIRST 256; SEND_ONLY 1,",
        "SEND_FIRST 256; SEND_LAST 0,",
        "SEND_FIRST 256; SEND_MIDDLE 252,",
        "SEND_FIRST 252, QP_ACCESS_ERROR",
        "SEND_ONLY 260, QP_ACCESS_ERROR",
        "WRITE_ONLY 8 4, QP_ACCESS_ERROR",
        "WRITE_ONLY 4 8, QP_ACCESS_ERROR",
        "WRITE_ONLY 4 0, QP_ACCESS_ERROR",
        "WRITE_FIRST 256 256, QP_ACCESS_ERROR",
        "WRITE_FIRST 256 300; WRITE_LAST 45, QP_ACCESS_ERROR",
        "WRITE_FIRST 256 2147483649, QP_ACCESS_ERROR",
        "READ 0 2147483649, QP_ACCESS_ERROR",
        "READ 4 4, QP_ACCESS_ERROR",
        "ATOMIC_WRITE 4 8, QP_ACCESS_ERROR",
        "ATOMIC_WRITE 8 16, QP_ACCESS_ERROR",
        "FLUSH 0 8, QP_REQUEST_ERROR"
    })
    void aRequestThatBreaksTheRulesIsInvalid(String packets, AsyncEvent.Type event) {
        a.receive(1000);
        int psn = 99;
        for (String packet : packets.split("; ", -1)) {
            String[] fields = (packet + " 0").split(" ", -1);
            play(Op.valueOf(fields[0])
                    .at(++psn)
                    .bytes(Integer.parseInt(fields[1]))
                    .to(a.region.iova(), a.region.key(), Long.parseLong(fields[2])));
        }
        expect("NAK 0x61 " + psn);
        a.expectCompletions("RECEIVE 1 " + (event == null ? "REMOTE_INVALID_REQUEST" : "FLUSHED"));
        a.expectEvents(Stream.ofNullable(event).toArray(AsyncEvent.Type[]::new));
        assertThat(a.bytes()).doesNotContain(psn);

        play(write(psn));
        expectSilence();
    }

    @Test
    void aMisalignedAtomicIsInvalid() {
        play(FETCH_ADD.at(100).to(range(4, 8)).operand(1));
        expect("NAK 0x61 100");
        a.expectEvents(QP_ACCESS_ERROR);
        assertThat(a.bytes()).containsOnly(0);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void moreUnansweredReadsThanAgreedAreInvalid(int depth) {
        setup.reads = depth;
        a = toPeer(new Side(a.device, QpType.RC), QpState.RTS);
        a.allocate(4 << 20);
        int second = 100 + (4 << 20) / 256;
        play(READ.at(100).to(a.region.remote()), READ.at(second).to(range(0, 1)));
        network.runUntilQuiet();
        assertThat(wire.get(wire.size() - 1))
                .returns(0x61, SimulatedPacket::syndrome)
                .returns(depth == 0 ? 100 : second, SimulatedPacket::psn);
    }

    private Frame write(int psn) {
        return WRITE_ONLY.at(psn).to(range(0, 1)).bytes(1);
    }

    private RemoteRegion range(int offset, int length) {
        return a.region.remote().slice(offset, length);
    }
}
