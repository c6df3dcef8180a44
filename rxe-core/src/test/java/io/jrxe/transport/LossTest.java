package io.jrxe.transport;

import static io.jrxe.testing.Frame.nak;
import static io.jrxe.testing.Op.ACK;
import static io.jrxe.testing.Op.CNP;
import static io.jrxe.testing.Op.READ;
import static io.jrxe.testing.Op.RESPONSE_FIRST;
import static io.jrxe.testing.Op.RESPONSE_MIDDLE;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.sim.SimulatedNetwork;
import io.jrxe.testing.Frame;
import io.jrxe.testing.Side;
import io.jrxe.testing.Simulation;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.RemoteRegion;
import io.jrxe.verbs.SendRequest;
import io.jrxe.verbs.WorkOpcode;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Probes, the window, turns and pacing: what keeps RC quick on a network that drops packets. */
class LossTest extends Simulation {
    private static final int MIB = 1 << 20;
    private static final RemoteRegion FAR = new RemoteRegion(0x1000, 1, 1L << 32);

    @BeforeEach
    void likeAnApplication() {
        options.probes(true);
        setup.mtu = Mtu.MTU_4096;
    }

    /** Nothing follows these packets, so no NAK can tell of their loss. */
    @ParameterizedTest
    @CsvSource({"WRITE, 0x08", "WRITE, 0x11", "READ, 0x0C", "READ, 0x0F"})
    void aLostLastPacketCostsFarLessThanATimeout(WorkOpcode work, int lostOpcode) {
        connect(MIB);
        transfer(work, 10_000);
        network.dropOnce(packet -> packet.opcode() == lostOpcode);

        assertThat(transfer(work, 10_000)).isLessThan(setup.ackTimeout().dividedBy(10));
        assertThat(a.count(Counter.PROBES)).isOne();
    }

    @Test
    void probesBackOffAndSpendNoRetries() {
        connect(MIB);
        transfer(WorkOpcode.WRITE, 1);
        network.drop(packet -> true);
        Duration start = network.now();

        assertThat(a.perform(a.request(1)).status()).isEqualTo(CompletionStatus.RETRY_EXCEEDED);
        assertThat(network.now().minus(start)).isEqualTo(setup.ackTimeout().multipliedBy(8));
        assertThat(a.count(Counter.PROBES)).isBetween(2L, 40L);
    }

    @Test
    void aPeerThatPausesForLessThanTheBudgetCausesNoError() {
        connect(MIB);
        a.post(a.request(MIB).write(b.region.remote()));
        SimulatedNetwork.Rule pause = network.drop(packet -> true);
        network.run(setup.ackTimeout().multipliedBy(7).minusMillis(1));
        pause.close();
        a.next().check();
    }

    @ParameterizedTest
    @CsvSource({"false, 7", "true, 0"})
    void probesCanBeTurnedOff(boolean probes, int retries) {
        options.probes(probes);
        setup.retries = retries;
        script(QpType.RC);
        a.post(a.request(1));
        network.run(setup.ackTimeout().minusMillis(1));
        expect("SEND_ONLY 100");
    }

    /** Linux rxe would answer the repeated READ with a false access error. */
    @Test
    void noProbeRepeatsAReadBesideAnEmptyRange() {
        script(QpType.RC);
        a.post(a.request(1).read(FAR), a.request(0).write(FAR));
        network.run(setup.ackTimeout().minusMillis(1));
        expect("READ 100", "WRITE_ONLY 101");
    }

    @Test
    void butAProbeStillRepeatsAWriteThere() {
        script(QpType.RC);
        a.post(a.request(0).write(FAR), a.request(1).read(FAR));
        expect("WRITE_ONLY 100", "READ 101");
        network.run(setup.ackTimeout().minusMillis(1));
        assertThat(sent()).map(Frame::toString).containsOnly("WRITE_ONLY 100");
    }

    @ParameterizedTest
    @EnumSource(names = {"WRITE", "READ"})
    void everyByteArrivesAtTenPercentLoss(WorkOpcode work) {
        connect(MIB);
        network.loss(0.1);
        a.fill(1);
        b.fill(2);
        transfer(work, MIB);
        assertThat(a.region.buffer().mismatch(b.region.buffer())).isNegative();
    }

    @ParameterizedTest
    @EnumSource(names = {"WRITE", "READ"})
    void aPathThatDropsLargePacketsIsNamedWithTheSizeAndTheRemedy(WorkOpcode work) {
        connect(MIB);
        network.drop(packet -> packet.bytes().length > 1472);
        transfer(work, 1000);
        assertThat(a.perform(request(work, 10_000)).cause())
                .contains("the path may drop packets of 4140 bytes or more", "lower the path MTU from 4096", "maxMtu");
    }

    @Test
    void butAPeerThatDiesAfterLargePacketsHavePassedIsNotPutDownToThem() {
        connect(MIB);
        transfer(WorkOpcode.WRITE, 10_000);
        network.drop(packet -> true);
        assertThat(a.perform(request(WorkOpcode.WRITE, 10_000)).cause()).doesNotContain("MTU");
    }

    /** Even a standard peer, since the requester alone need keep them. */
    @ParameterizedTest
    @CsvSource({"WRITE, true", "READ, true", "READ, false"})
    void latePacketsAreSoonWaitedFor(WorkOpcode work, boolean selectivePeer) {
        network.latency(ofMillis(2)).reordering(0.02, ofMillis(1));
        a = new Side(device("10.0.0.1"), QpType.RC);
        options.selectiveRecovery(selectivePeer);
        b = new Side(device("10.0.0.2"), QpType.RC);
        Side.connect(a, b, setup);
        a.allocate(4 * MIB);
        b.allocate(4 * MIB);
        transfer(work, 4 * MIB);
        long resends = a.count(Counter.SELECTIVE_RESENDS) + a.count(Counter.COMPLETER_RETRY_ERR);
        long kept = a.count(Counter.KEPT_OUT_OF_ORDER) + b.count(Counter.KEPT_OUT_OF_ORDER);
        network.reordering(0);
        network.delayOnce(packet -> packet.payload().length > 0 && packet.psn() == 1500, ofMillis(1));

        transfer(work, 4 * MIB);
        assertThat(a.count(Counter.KEPT_OUT_OF_ORDER) + b.count(Counter.KEPT_OUT_OF_ORDER))
                .isGreaterThan(kept);
        assertThat(a.count(Counter.SELECTIVE_RESENDS) + a.count(Counter.COMPLETER_RETRY_ERR))
                .isEqualTo(resends);
    }

    @Test
    void aFixedWindowStopsTheSenderWhichHasAskedForAnAck() {
        options.window(64 << 10);
        script(QpType.RC);
        List<Frame> flight = startLongWrite();
        assertThat(flight).hasSizeBetween(8, 16).last().matches(it -> it.ackRequest);
        assertThat(acknowledge(flight)).hasSameSizeAs(flight);
    }

    @Test
    void aWideWindowWaitsForRoomForALongTurn() {
        options.window(2 * MIB);
        script(QpType.RC);
        List<Frame> flight = startLongWrite();
        assertThat(flight).last().matches(it -> it.ackRequest);

        assertThat(acknowledge(flight.subList(0, 2))).hasSizeGreaterThan(flight.size() / 4);
        assertThat(acknowledge(flight.subList(0, 4))).isEmpty();
    }

    @Test
    void theWindowGrowsWithProgressAndShrinksOnLoss() {
        script(QpType.RC);
        List<Frame> first = startLongWrite();
        List<Frame> second = acknowledge(first);
        assertThat(second).hasSizeGreaterThan(first.size());

        play(nak(second.get(0).psn, 0x60));
        List<Frame> afterLoss = sent();
        assertThat(afterLoss).hasSizeLessThan(second.size());
        List<Frame> later = afterLoss;
        for (int trips = 0; trips < 10; trips++) {
            later = acknowledge(later);
        }
        assertThat(later).hasSizeGreaterThan(afterLoss.size());
    }

    /** The first is Linux or a NIC. The second may be a jrxe, which keeps what comes early. */
    @ParameterizedTest
    @CsvSource({"49443, true", "4791, false"})
    void aQuickAckAfterAGoBackUndoesTheCutOnlyIfThePeerMayHaveKeptPackets(int port, boolean staysCut) {
        peerPort = port;
        script(QpType.RC);
        List<Frame> first = startLongWrite();
        network.run(Duration.ofNanos(150_000));
        List<Frame> second = acknowledge(first);

        play(nak(second.get(0).psn, 0x60));
        assertThat(acknowledge(sent()).size() < second.size()).isEqualTo(staysCut);
    }

    @ParameterizedTest
    @EnumSource(names = {"WRITE", "READ"})
    void queuePairsTakeFairTurns(WorkOpcode work) {
        connect(4 * MIB);
        List<Side> sides = Stream.generate(this::another).limit(8).toList();
        recording.close();
        sides.forEach(side -> side.qp.post(request(work, 4 * MIB)));

        List<Duration> ends = sides.stream()
                .map(side -> side.next().check())
                .map(done -> network.now())
                .toList();
        assertThat(ends.get(0)).isGreaterThan(ends.get(7).dividedBy(2));
    }

    @Test
    void aShortMessageOvertakesALongOneOfAnotherQueuePair() {
        connect(8 * MIB);
        Side other = another();
        a.post(request(WorkOpcode.WRITE, 8 * MIB));
        other.perform(request(WorkOpcode.WRITE, 1)).check();
        assertThat(wire).hasSizeLessThan(8 * MIB / 4096 / 4);
    }

    @ParameterizedTest
    @CsvSource({"14, false", "0, false", "14, true"})
    void aStalledQueuePairGivesItsShareBack(int timeout, boolean byMissingReceive) {
        setup.timeout = timeout;
        setup.rnrTimer = 0;
        connect(MIB);
        Side healthy = another();
        if (!byMissingReceive) {
            b.qp.close();
        }
        a.post(a.request(MIB));

        healthy.perform(request(WorkOpcode.READ, MIB)).check();
        assertThat(network.now()).isLessThan(ofMillis(67));
        a.expectCompletions();
    }

    @Test
    void norDoesItTakeItAgainWithItsNextPost() {
        setup.timeout = 0;
        connect(MIB);
        Side healthy = another();
        b.qp.close();
        a.post(request(WorkOpcode.WRITE, 1));
        network.run(Duration.ofSeconds(5));
        a.post(request(WorkOpcode.WRITE, MIB));
        settle();

        healthy.perform(request(WorkOpcode.WRITE, MIB)).check();
        a.expectCompletions();
    }

    @Test
    void everyQueuePairOfADeadPeerFailsOnTimeAndOtherPeersCarryOn() {
        connect(MIB);
        List<Side> doomed = Stream.generate(() -> toPeer(a.sibling(), QpState.RTS))
                .limit(16)
                .toList();
        doomed.forEach(side -> side.post(request(WorkOpcode.WRITE, MIB)));

        assertThat(transfer(WorkOpcode.WRITE, MIB)).isLessThan(ofMillis(1));
        assertThat(doomed).allMatch(side -> side.next().status() == CompletionStatus.RETRY_EXCEEDED);
        assertThat(network.now()).isLessThan(setup.ackTimeout().multipliedBy(16));
    }

    @Test
    void aLongReadIsAskedForInPiecesThatKeepTheirBounds() {
        setup.reads = 2;
        script(QpType.RC);
        a.allocate(8 * MIB);
        a.post(a.request(8 * MIB).read(FAR));
        settle();
        List<Frame> pieces = sent();
        assertThat(pieces).hasSize(2);
        long length = pieces.get(0).length;
        assertThat(pieces.get(1))
                .returns(FAR.address() + length, it -> it.address)
                .returns(100 + length / 4096, it -> (long) it.psn);

        play(RESPONSE_FIRST.at(100).bytes(4096), RESPONSE_MIDDLE.at(102).bytes(4096));
        assertThat(sent().get(0)).hasToString("READ 101").returns(length - 4096, it -> it.length);
    }

    @Test
    void readsAreWholeIfSplittingIsOff() {
        options.splitReads(false);
        script(QpType.RC);
        a.allocate(8 * MIB);
        a.post(a.request(8 * MIB).read(FAR));
        assertThat(expect("READ 100").get(0).length).isEqualTo(8 * MIB);
    }

    @Test
    void theResponsesToAHugeReadArePacedAndSlowerAfterALoss() {
        script(QpType.RC);
        a.allocate(4 * MIB);
        Frame read = READ.at(100).to(a.region.remote());
        play(read);
        network.run(ofMillis(1));
        int inAMillisecond = sent().size();
        assertThat(inAMillisecond).isBetween(1, 512);

        play(read);
        network.run(ofMillis(1));
        assertThat(wire).hasSizeLessThan(inAMillisecond);
        network.runUntilQuiet();
        assertThat(sent()).last().hasToString("RESPONSE_LAST 1123");
    }

    @Test
    void theWindowFitsASmallSocketBuffer() {
        options.socketBuffer(64 << 10);
        connect(4 * MIB);
        transfer(WorkOpcode.WRITE, 4 * MIB);
        transfer(WorkOpcode.READ, 4 * MIB);
        assertThat(a.count(Counter.COMPLETER_RETRY_ERR)).isZero();
    }

    @ParameterizedTest
    @EnumSource(names = {"WRITE", "READ"})
    void aCongestionNotificationSlowsItsQueuePairForAWhile(WorkOpcode work) {
        connect(2 * MIB);
        recording.close();
        Side other = another();
        transfer(work, 2 * MIB);
        Duration usual = transfer(work, 2 * MIB);
        Side sender = work == WorkOpcode.READ ? b : a;
        Side receiver = work == WorkOpcode.READ ? a : b;
        network.inject(
                receiver.device.address(),
                sender.device.address(),
                CNP.at(0).bytes(16).encode(sender.qp.number(), false));

        assertThat(transfer(work, 2 * MIB)).isGreaterThan(usual.multipliedBy(2));
        Duration start = network.now();
        other.perform(request(work, 2 * MIB)).check();
        assertThat(network.now().minus(start)).isLessThan(usual.multipliedBy(2));
        network.run(ofSeconds(1));
        assertThat(transfer(work, 2 * MIB)).isLessThan(usual.multipliedBy(2));
        assertThat(sender.count(Counter.RCVD_CNP)).isOne();
    }

    private void connect(int bytes) {
        pair(QpType.RC);
        a.allocate(bytes);
        b.allocate(bytes);
    }

    /** Another connection between the two domains. */
    private Side another() {
        Side side = a.sibling();
        Side.connect(side, b.sibling(), setup);
        return side;
    }

    private SendRequest request(WorkOpcode work, int length) {
        return work == WorkOpcode.READ
                ? a.request(length).read(b.region.remote())
                : a.request(length).write(b.region.remote());
    }

    private Duration transfer(WorkOpcode work, int length) {
        Duration start = network.now();
        a.perform(request(work, length)).check();
        return network.now().minus(start);
    }

    private List<Frame> startLongWrite() {
        a.allocate(16 * MIB);
        a.post(a.request(16 * MIB).write(FAR));
        settle();
        return sent();
    }

    private List<Frame> acknowledge(List<Frame> flight) {
        play(ACK.at(flight.get(flight.size() - 1).psn));
        return sent();
    }
}
