package io.jrxe.transport;

import static io.jrxe.testing.Frame.nak;
import static io.jrxe.testing.Op.ACK;
import static io.jrxe.testing.Op.ATOMIC_ACK;
import static io.jrxe.testing.Op.READ;
import static io.jrxe.testing.Op.RESPONSE_FIRST;
import static io.jrxe.testing.Op.RESPONSE_LAST;
import static io.jrxe.testing.Op.RESPONSE_MIDDLE;
import static io.jrxe.testing.Op.RESPONSE_ONLY;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.testing.Frame;
import io.jrxe.testing.Op;
import io.jrxe.testing.Simulation;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.FlushType;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.RemoteRegion;
import io.jrxe.verbs.SendRequest;
import io.jrxe.verbs.WorkOpcode;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** An RC requester against a scripted responder. The path MTU is 256, and the first PSN 100. */
class RcRequesterTest extends Simulation {
    private static final RemoteRegion FAR = new RemoteRegion(0x7000_0000_1000L, 0xCAFE0001, 1 << 20);

    @Test
    void aMessageIsCutAtTheMtuAndCompletesOnItsLastAck() {
        script(QpType.RC);
        byte[] message = a.fill(1);
        a.post(a.request(515).write(FAR).immediate(0x01020304).solicited(true));

        List<Frame> packets = expect("WRITE_FIRST 100", "WRITE_MIDDLE 101", "WRITE_LAST_IMMEDIATE 102");
        assertThat(rangeOf(packets.get(0))).isEqualTo(FAR.slice(0, 515));
        assertThat(packets).map(it -> it.solicited).containsExactly(false, false, true);
        assertThat(packets.get(2)).returns(true, it -> it.ackRequest).returns(0x01020304, it -> it.word);
        assertThat(packets.get(2).payload).isEqualTo(Arrays.copyOfRange(message, 512, 515));
        play(ACK.at(101));
        a.expectCompletions();
        play(ACK.at(102));
        a.expectCompletions("WRITE 1");
        network.runUntilQuiet();
        expectSilence();
    }

    @Test
    void wordOperationsHaveTheirWireFormats() {
        script(QpType.RC);
        a.post(
                a.request(8).compareAndSwap(FAR.address(), FAR.key(), 1, 2),
                a.request(0).atomicWrite(FAR.address(), FAR.key(), 3),
                a.request(0).flush(FAR.slice(8, 16), FlushType.GLOBAL),
                a.request(0).flushRegion(FAR.key(), FlushType.PERSISTENT));

        List<Frame> packets = expect("COMPARE_SWAP 100", "ATOMIC_WRITE 101", "FLUSH 102", "FLUSH 103");
        assertThat(packets.get(0)).returns(1L, it -> it.compare).returns(2L, it -> it.operand);
        assertThat(rangeOf(packets.get(1))).isEqualTo(FAR.slice(0, 8));
        assertThat(ByteBuffer.wrap(packets.get(1).payload)
                        .order(ByteOrder.nativeOrder())
                        .getLong())
                .isEqualTo(3);
        assertThat(rangeOf(packets.get(2))).isEqualTo(FAR.slice(8, 16));
        assertThat(packets.subList(2, 4)).map(it -> it.word).containsExactly(0x01, 0x12);
        play(ATOMIC_ACK.at(100).operand(77), RESPONSE_ONLY.at(101), RESPONSE_ONLY.at(102), RESPONSE_ONLY.at(103));
        a.expectCompletions("COMPARE_AND_SWAP 1", "ATOMIC_WRITE 2", "FLUSH 3", "FLUSH 4");
        assertThat(a.region.buffer().order(ByteOrder.nativeOrder()).getLong()).isEqualTo(77);
    }

    @Test
    void responsesToWhatWasNeverSentAndReservedSyndromesAreIgnored() {
        script(QpType.RC);
        a.post(a.request(1), a.request(1).signalled(false), a.request(1));
        expect("SEND_ONLY 100", "SEND_ONLY 101", "SEND_ONLY 102");

        play(ACK.at(99), ACK.at(103), nak(99, 0x62), nak(103, 0x62), nak(101, 0x40), nak(101, 0x64), nak(101, 0xFF));
        expectSilence();
        a.expectCompletions();
        play(nak(102, 0x00)); // an ACK with no credits, as NICs send
        a.expectCompletions("SEND 1", "SEND 3");
    }

    @Test
    void aSequenceNakResendsFromItsPsnOnce() {
        script(QpType.RC);
        a.post(a.request(1), a.request(600));
        expect("SEND_ONLY 100", "SEND_FIRST 101", "SEND_MIDDLE 102", "SEND_LAST 103");

        play(nak(102, 0x60));
        expect("SEND_MIDDLE 102", "SEND_LAST 103");
        a.expectCompletions("SEND 1");
        play(nak(102, 0x60));
        expectSilence();
        play(ACK.at(103));
        a.expectCompletions("SEND 2");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 7})
    void silenceCostsOneRetryForEachTimeout(int retries) {
        setup.retries = retries;
        script(QpType.RC);
        a.post(a.request(1).id(17).write(FAR).signalled(false), a.request(1).signalled(false));
        expect("WRITE_ONLY 100", "SEND_ONLY 101");

        Completion failed = a.next();
        assertThat(network.now()).isEqualTo(setup.ackTimeout().multipliedBy(retries + 1));
        assertThat(sent()).filteredOn(it -> it.psn == 100).hasSize(retries);
        assertThat(failed.cause())
                .isEqualTo("WRITE 17 on " + a.qp + " to 10.0.0.9: no ACK for PSN 100 after " + retries
                        + " retries (IBV_WC_RETRY_EXC_ERR)");
        assertThat(a.next())
                .returns(CompletionStatus.FLUSHED, Completion::status)
                .extracting(Completion::cause)
                .asString()
                .endsWith(failed.cause());
        assertThat(a.qp.state()).isEqualTo(QpState.ERR);
    }

    @Test
    void timeoutZeroNeverResends() {
        setup.timeout = 0;
        options.probes(true);
        script(QpType.RC);
        a.post(a.request(1));
        network.run(ofDays(1));
        expect("SEND_ONLY 100");
        a.expectCompletions();
    }

    @Test
    void sequenceNaksSpendRetriesAndProgressRestoresThem() {
        setup.retries = 1;
        script(QpType.RC);
        a.post(a.request(1), a.request(1), a.request(1));
        play(nak(100, 0x60), nak(101, 0x60), nak(102, 0x60));
        a.expectCompletions("SEND 1", "SEND 2");
        wire.clear();

        network.runUntilQuiet();
        expectSilence();
        a.expectCompletions("SEND 3 RETRY_EXCEEDED");
    }

    @Test
    void anRnrNakIsObeyedToTheMicrosecond() {
        int[] tensOfMicroseconds = {
            65536, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048, 3072,
            4096, 6144, 8192, 12288, 16384, 24576, 32768, 49152
        };
        setup.retries = 0; // so the ACK timer must rest meanwhile
        script(QpType.RC);
        List<Duration> sentAt = new ArrayList<>();
        network.observe(packet -> sentAt.add(network.now()));
        for (int code = 0; code < 32; code++) {
            int psn = 100 + code;
            a.post(a.request(1));
            expect("SEND_ONLY " + psn);
            Duration due = network.now().plusNanos(10_000L * (1 + tensOfMicroseconds[code]));
            play(nak(psn, 0x20 + code));
            network.runUntil(() -> !wire.isEmpty(), ofSeconds(1));
            expect("SEND_ONLY " + psn);
            assertThat(sentAt).last().isEqualTo(due);
            play(ACK.at(psn));
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 6})
    void rnrRetriesRunOut(int retries) {
        setup.rnrRetries = retries;
        pair(QpType.RC);
        assertThat(a.perform(a.request(1)).status()).isEqualTo(CompletionStatus.RNR_RETRY_EXCEEDED);
        assertThat(b.count(Counter.SEND_RNR_ERR)).isEqualTo(retries + 1);
        assertThat(b.qp.state()).isEqualTo(QpState.RTS);
    }

    @Test
    void theSequenceNakThatLinuxSendsAfterAnRnrNakCostsNothing() {
        setup.retries = 0;
        script(QpType.RC);
        a.post(a.request(1), a.request(1));
        expect("SEND_ONLY 100", "SEND_ONLY 101");

        play(nak(100, 0x20 + 20), nak(100, 0x60));
        a.post(a.request(1));
        expectAfter(ofNanos(10_240_000), "SEND_ONLY 100", "SEND_ONLY 101", "SEND_ONLY 102");
        a.expectCompletions();
    }

    @ParameterizedTest
    @CsvSource({"RESPONSE_FIRST, RESPONSE_LAST", "RESPONSE_MIDDLE, RESPONSE_LAST", "RESPONSE_ONLY, RESPONSE_ONLY"})
    void aHoleInTheResponsesResumesTheReadInAnyStyle(Op resumed, Op last) {
        script(QpType.RC);
        a.post(a.request(1000).read(FAR));
        expect("READ 100");

        play(
                RESPONSE_FIRST.at(100).bytes(256),
                RESPONSE_MIDDLE.at(101).bytes(256),
                RESPONSE_LAST.at(103).bytes(232));
        assertThat(rangeOf(expect("READ 102").get(0))).isEqualTo(FAR.slice(512, 488));
        play(RESPONSE_LAST.at(103).bytes(232));
        expectSilence();
        play(resumed.at(102).bytes(256), last.at(103).bytes(232));
        a.expectCompletions("READ 1");
        assertThat(IntStream.of(0, 256, 512, 768, 999, 1000).map(at -> a.bytes()[at]))
                .containsExactly(100, 101, 102, 103, 103, 0);
    }

    /** An ACK of the request's own PSN is no answer either, though Linux rxe takes it for one. */
    @ParameterizedTest
    @CsvSource({"READ, 101", "READ, 102", "FETCH_ADD, 101", "FETCH_ADD, 102"})
    void anAckThatPassesOverAnUnansweredRequestIsAnImpliedNak(Op op, int acknowledged) {
        script(QpType.RC);
        SendRequest first = a.request(1);
        SendRequest second =
                op == READ ? a.request(8).read(FAR) : a.request(8).fetchAndAdd(FAR.address(), FAR.key(), 1);
        a.post(first, second, a.request(1));
        expect("SEND_ONLY 100", op + " 101", "SEND_ONLY 102");

        play(ACK.at(acknowledged));
        expect(op + " 101", "SEND_ONLY 102");
        a.expectCompletions("SEND 1");
    }

    @Test
    void aResponseAcknowledgesEarlierSendsAndAnOldAckAmidResponsesDoesNoHarm() {
        script(QpType.RC);
        a.post(a.request(1), a.request(512).read(FAR));
        expect("SEND_ONLY 100", "READ 101");

        play(
                RESPONSE_FIRST.at(101).bytes(256),
                ACK.at(100),
                RESPONSE_LAST.at(102).bytes(256));
        expectSilence();
        a.expectCompletions("SEND 1", "READ 2");
    }

    @ParameterizedTest
    @CsvSource({"0x61, REMOTE_INVALID_REQUEST", "0x62, REMOTE_ACCESS_ERROR", "0x63, REMOTE_OPERATION_ERROR"})
    void aFatalNakCompletesWhatIsBeforeItAndFlushesWhatIsAfter(int syndrome, CompletionStatus status) {
        script(QpType.RC);
        a.receive(1);
        a.post(a.request(1), a.request(600).write(FAR), a.request(1));
        play(nak(102, syndrome));
        a.expectCompletions("SEND 1", "WRITE 2 " + status, "SEND 3 FLUSHED", "RECEIVE 1 FLUSHED");
        assertThat(a.qp.failure()).contains("10.0.0.9", "PSN 102", "600 bytes at 0x700000001000", "0xcafe0001");
    }

    @Test
    void aFatalNakMayNameAPsnOfTheReadThatWasAnsweredAlready() {
        script(QpType.RC);
        a.post(a.request(1000).read(FAR));
        play(RESPONSE_FIRST.at(100).bytes(256), nak(100, 0x62));
        a.expectCompletions("READ 1 REMOTE_ACCESS_ERROR");
    }

    @ParameterizedTest
    @CsvSource({
        "READ, RESPONSE_ONLY, 9",
        "READ, RESPONSE_ONLY, 7",
        "READ, ATOMIC_ACK, 8",
        "FETCH_AND_ADD, RESPONSE_ONLY, 0",
        "SEND, RESPONSE_ONLY, 0"
    })
    void aResponseOfTheWrongKindOrLengthStoresNothing(WorkOpcode work, Op response, int length) {
        script(QpType.RC);
        SendRequest request = a.request(8);
        a.post(
                work == WorkOpcode.SEND
                        ? request
                        : work == WorkOpcode.READ ? request.read(FAR) : request.fetchAndAdd(8, 1, 1));
        play(response.at(100).bytes(length).operand(-1));
        a.expectCompletions(work + " 1 BAD_RESPONSE");
        assertThat(a.bytes()).containsOnly(0);
    }

    @Test
    void readsAtomicsAndFlushesShareTheDepth() {
        setup.reads = 2;
        script(QpType.RC);
        a.post(
                a.request(0).read(FAR),
                a.request(0).flush(FAR, FlushType.GLOBAL),
                a.request(0).atomicWrite(8, 1, 1),
                a.request(1));
        expect("READ 100", "FLUSH 101");
        play(RESPONSE_ONLY.at(100));
        expect("ATOMIC_WRITE 102", "SEND_ONLY 103");
    }

    @Test
    void aFenceWaitsForReadsAndNotForSends() {
        script(QpType.RC);
        a.post(
                a.request(1),
                a.request(1).fenced(true),
                a.request(300).read(FAR),
                a.request(1).fenced(true));
        expect("SEND_ONLY 100", "SEND_ONLY 101", "READ 102");
        play(RESPONSE_FIRST.at(102).bytes(256));
        expectSilence();
        play(RESPONSE_LAST.at(103).bytes(44));
        expect("SEND_ONLY 104");
    }

    @Test
    void inlineBytesAreResentAsTheyWereAtPosting() {
        script(QpType.RC);
        ByteBuffer unregistered = ByteBuffer.wrap(new byte[] {1, 2, 3}).position(1);
        a.post(a.request(2).inline(true), a.request(0).inline(unregistered));
        expect("SEND_ONLY 100", "SEND_ONLY 101");
        a.fill(1);
        a.region.close();
        unregistered.put(1, (byte) 9);

        play(nak(100, 0x60));
        assertThat(expect("SEND_ONLY 100", "SEND_ONLY 101"))
                .map(it -> it.payload)
                .containsExactly(new byte[2], new byte[] {2, 3});
    }

    private static RemoteRegion rangeOf(Frame frame) {
        return new RemoteRegion(frame.address, frame.key, frame.length);
    }
}
