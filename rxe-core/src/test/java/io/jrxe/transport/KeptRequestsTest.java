package io.jrxe.transport;

import static io.jrxe.testing.Op.PACE;
import static io.jrxe.testing.Op.READ;
import static io.jrxe.testing.Op.RESEND;
import static io.jrxe.testing.Op.SEND_ONLY;
import static io.jrxe.testing.Op.WRITE_ONLY;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.internal.Internals;
import io.jrxe.internal.device.DeviceContext;
import io.jrxe.internal.device.DeviceFlows;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.spi.FlowListener;
import io.jrxe.internal.transport.io.IoContext;
import io.jrxe.internal.transport.io.PacketPool;
import io.jrxe.internal.transport.io.ReorderBuffer;
import io.jrxe.internal.wire.Flow;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.testing.Frame;
import io.jrxe.testing.Op;
import io.jrxe.testing.Side;
import io.jrxe.testing.Simulation;
import io.jrxe.verbs.AddressHandle;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.QpAttributes;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.RemoteRegion;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;

/** A responder against scripted requesters whose packets come out of order. The first PSN is 100. */
class KeptRequestsTest extends Simulation {
    @Test
    void aStandardRequesterGetsItsNakAndThenAnAckOfAllThatWasKept() {
        script(QpType.RC);
        play(write(102), write(101));
        expect("NAK 0x60 100");
        assertThat(a.bytes()).containsOnly(0);
        play(write(100));
        expect("ACK 102");
        assertThat(a.bytes()[0]).isEqualTo((byte) 102);
    }

    @Test
    void itsReadsAreNotKeptSinceItWillRepeatThem() {
        script(QpType.RC);
        play(READ.at(101).to(range(1)));
        expect("NAK 0x60 100");
        play(write(100));
        expect("ACK 100");
    }

    @Test
    void plainGoBackNKeepsNothingAndTakesNoOffer() {
        options.selectiveRecovery(false);
        script(QpType.RC);
        play(write(101));
        expect("NAK 0x60 100");
        play(write(100), Frame.offer(100));
        expect("ACK 100");
        play(RESEND.at(100).to(range(1)));
        expectSilence();
    }

    @Test
    void afterTheOfferEachGapIsToldWithWhatIsKept() {
        agree();
        play(write(101), write(102), READ.at(105).to(range(600)));
        assertThat(expect("SELECTIVE_ACK 100").get(0).payload)
                .isEqualTo(Frame.selectiveAck(100, 101, 2, 105, 3).payload);
        play(write(100));
        assertThat(expect("SELECTIVE_ACK 103").get(0).payload).isEqualTo(Frame.selectiveAck(103, 105, 3).payload);
        play(write(104), write(103));
        expect("RESPONSE_FIRST 105", "RESPONSE_MIDDLE 106", "RESPONSE_LAST 107");
    }

    @Test
    void aKeptSendTakesOneReceiveHoweverOftenItComes() {
        agree();
        IntStream.range(0, 3).forEach(unused -> a.receive(1));
        play(SEND_ONLY.at(101), SEND_ONLY.at(101), SEND_ONLY.at(100), SEND_ONLY.at(101));
        a.expectCompletions("RECEIVE 1", "RECEIVE 2");
    }

    @Test
    void aResentResponseIsMarkedIfItsBytesHaveChangedOrMayHave() {
        agree();
        play(READ.at(100).to(range(1)));
        wire.clear();
        play(RESEND.at(100).to(range(1)));
        assertThat(expect("RESPONSE_ONLY 100").get(0).solicited)
                .as("sent before any loss, so not remembered")
                .isTrue();

        play(READ.at(101).to(range(1000)));
        wire.clear();
        a.region.buffer().put(600, (byte) 1);
        play(RESEND.at(102).to(a.region.remote().slice(256, 512)));
        assertThat(expect("RESPONSE_MIDDLE 102", "RESPONSE_MIDDLE 103"))
                .map(it -> it.solicited)
                .containsExactly(false, true);
        play(READ.at(101).to(range(1000)));
        assertThat(sent()).map(it -> it.solicited).containsExactly(false, false, true, false);
    }

    @Test
    void aResendIsNeverExecutedAsANewRequestButAsksForIt() {
        agree();
        play(RESEND.at(100).to(range(1)));
        assertThat(sent()).map(it -> it.op + " " + it.psn).containsExactly(Op.SELECTIVE_ACK + " 100");
        assertThat(a.qp.query().receivePsn()).isEqualTo(100);
    }

    @Test
    void responsesLeaveAtThePaceThatIsAskedFor() {
        agree();
        Frame pace = PACE.at(100);
        pace.payload = ByteBuffer.allocate(2 * Long.BYTES).putLong(1_000_000).array();
        play(pace, READ.at(100).to(range(16 << 10)), write(164));
        network.run(ofMillis(20));
        assertThat(sent()).hasSizeBetween(20, 40);
        network.runUntilQuiet();
        assertThat(sent()).map(Frame::toString).endsWith("RESPONSE_LAST 163", "ACK 164");
    }

    @Test
    void aBurstOfResendsGetsABoundedAnswer() {
        agree();
        play(READ.at(100).to(range(16 << 10)));
        wire.clear();
        play(Stream.generate(() -> RESEND.at(100).to(range(16 << 10))).limit(60).toArray(Frame[]::new));
        assertThat(sent()).hasSizeBetween(64, 30 * 64);
    }

    @Test
    void aNewDestinationHasMadeNoOffer() {
        agree();
        InetSocketAddress other = new InetSocketAddress("10.0.0.8", 4791);
        a.qp.modify(QpState.SQD);
        a.qp.modify(QpState.SQD, new QpAttributes().destination(AddressHandle.of(other)));
        a.qp.modify(QpState.RTS);
        network.inject(other, a.device.address(), write(101).encode(a.qp.number(), false));
        settle();
        expect("NAK 0x60 100");
    }

    @Test
    void aPacketTooFarAheadGetsAStandardNak() {
        agree();
        play(write(100 + ReorderBuffer.MAX_SPAN));
        expect("NAK 0x60 100");
    }

    @Test
    void noHostPassesTheBoundOrKeepsItFromAnother() {
        setup.mtu = Mtu.MTU_4096;
        script(QpType.RC);
        recording.close();
        PacketPool pool = Internals.DEVICE.of(a.device).lanes.first.engine.io.packetPool;
        for (int connections = 0; connections < 8; connections++) {
            fill(toPeer(a.sibling(), QpState.RTS), PEER, 4000);
            assertThat(pool.bytes()).isLessThanOrEqualTo(PacketPool.CAPACITY);
        }
        assertThat(pool.bytes()).isGreaterThan(PacketPool.CAPACITY * 3 / 4);

        InetSocketAddress other = new InetSocketAddress("10.0.0.8", 4791);
        Side modest = a.sibling();
        modest.advance(QpState.RTS, AddressHandle.of(other), PEER_QP, setup);
        fill(modest, other, 2000);
        fill(toPeer(a.sibling(), QpState.RTS), PEER, 4000);
        network.inject(other, a.device.address(), block(modest, 100));
        settle();
        assertThat(modest.qp.query().receivePsn()).isEqualTo(100 + 1 + 2000);

        network.runUntilQuiet();
        assertThat(pool.bytes()).isZero();
    }

    @Test
    void theLanesShareTheBoundAndNoneKeepsItFromAnother() {
        script(QpType.RC);
        DeviceContext device = Internals.DEVICE.of(a.device);
        DeviceFlows flows = new DeviceFlows(device);
        flows.setListener(new Deaf(), Runnable::run);
        UdpAddress peer = UdpAddress.of(PEER);
        Lane greedy = flows.laneOf(flows.dial(peer, false, null));
        Lane modest = device.lanes.first;
        Packet packet = new Packet(ByteBuffer.wrap(block(a, 1)));
        packet.wrap(0, packet.buffer.capacity());
        for (int i = 0; i < 3; i++) {
            ReorderBuffer large = new ReorderBuffer(greedy.engine.io, () -> {}, Assertions::fail);
            for (int psn = 1; large.add(packet, psn, 0, peer); psn++) {}
        }

        ReorderBuffer small = new ReorderBuffer(modest.engine.io, () -> {}, Assertions::fail);
        long kept = IntStream.rangeClosed(1, 2000)
                .filter(psn -> modest.call(() -> small.add(packet, psn, 0, peer)))
                .count();
        assertThat(kept).isGreaterThanOrEqualTo(1999);
        assertThat(greedy.engine.io.packetPool.bytes() + modest.engine.io.packetPool.bytes())
                .isLessThanOrEqualTo(PacketPool.CAPACITY);
    }

    /** As when a queue pair with no retries left loses its kept responses to its own kept requests. */
    @Test
    void aBufferThatIsClearedWhileRoomIsMadeForItKeepsNothing() {
        script(QpType.RC);
        IoContext io = Internals.DEVICE.of(a.device).lanes.first.engine.io;
        Packet packet = new Packet(ByteBuffer.wrap(block(a, 1)));
        packet.wrap(0, packet.buffer.capacity());
        UdpAddress peer = UdpAddress.of(PEER);
        ReorderBuffer small = new ReorderBuffer(io, () -> {}, Assertions::fail);
        List<ReorderBuffer> others = Stream.generate(() -> new ReorderBuffer(io, small::clear, Assertions::fail))
                .limit(2)
                .toList();
        for (ReorderBuffer large : others) {
            for (int psn = 1; large.add(packet, psn, 0, peer); psn++) {}
        }
        for (int psn = 1; small.add(packet, psn, 0, peer); psn++) {}

        assertThat(small.isEmpty()).isTrue();
        others.forEach(ReorderBuffer::clear);
        assertThat(io.packetPool.bytes()).isZero();
    }

    private void fill(Side side, InetSocketAddress from, int packets) {
        for (int psn = 101; psn <= 100 + packets; psn++) {
            network.inject(from, a.device.address(), block(side, psn));
            if (psn % 64 == 0) {
                settle();
            }
        }
        settle();
    }

    private static byte[] block(Side side, int psn) {
        return WRITE_ONLY
                .at(psn)
                .to(side.region.remote().slice(0, 4096))
                .bytes(4096)
                .encode(side.qp.number(), false);
    }

    private void agree() {
        script(QpType.RC);
        play(Frame.offer(99));
        expect("SELECTIVE_ACK 100");
    }

    private Frame write(int psn) {
        return WRITE_ONLY.at(psn).to(range(1)).bytes(1);
    }

    private RemoteRegion range(int length) {
        return a.region.remote().slice(0, length);
    }

    private static final class Deaf implements FlowListener {
        @Override
        public void onProbed(Flow flow, Mtu mtu, int cookie) {}

        @Override
        public void onRefused(Flow flow) {}

        @Override
        public void onDead(Flow flow, String cause) {}
    }
}
