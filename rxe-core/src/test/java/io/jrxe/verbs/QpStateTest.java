package io.jrxe.verbs;

import static io.jrxe.testing.Frame.nak;
import static io.jrxe.testing.Op.ACK;
import static io.jrxe.testing.Op.FETCH_ADD;
import static io.jrxe.testing.Op.SEND_FIRST;
import static io.jrxe.testing.Op.SEND_LAST;
import static io.jrxe.testing.Op.SEND_ONLY;
import static io.jrxe.testing.Op.WRITE_ONLY;
import static io.jrxe.testing.Side.assertRefused;
import static io.jrxe.testing.Side.ip;
import static io.jrxe.verbs.Access.REMOTE_WRITE;
import static io.jrxe.verbs.AsyncEvent.Type.COMMUNICATION_ESTABLISHED;
import static io.jrxe.verbs.AsyncEvent.Type.SQ_DRAINED;
import static io.jrxe.verbs.QpState.ERR;
import static io.jrxe.verbs.QpState.INIT;
import static io.jrxe.verbs.QpState.RESET;
import static io.jrxe.verbs.QpState.RTR;
import static io.jrxe.verbs.QpState.RTS;
import static io.jrxe.verbs.QpState.SQD;
import static io.jrxe.verbs.QpState.SQE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.jrxe.sim.SimulatedPacket;
import io.jrxe.testing.Frame;
import io.jrxe.testing.Side;
import io.jrxe.testing.Simulation;
import io.jrxe.verbs.RdmaException.Reason;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class QpStateTest extends Simulation {
    private static final Map<QpState, Set<QpState>> ALLOWED = Map.of(
            RESET, Set.of(RESET, INIT),
            INIT, Set.of(RESET, INIT, RTR, ERR),
            RTR, Set.of(RESET, RTS, ERR),
            RTS, Set.of(RESET, RTS, SQD, ERR),
            SQD, Set.of(RESET, RTS, SQD, ERR),
            SQE, Set.of(RESET, RTS, ERR),
            ERR, Set.of(RESET, ERR));

    @ParameterizedTest
    @MethodSource("typesInStates")
    void onlyTheListedTransitionsExist(QpType type, QpState from) {
        Device device = device("10.0.0.1");
        for (QpState to : QpState.values()) {
            Side side = inState(new Side(device, type), from);
            boolean upwards = from.compareTo(to) < 0 && to.compareTo(RTS) <= 0;
            QpAttributes given =
                    upwards ? side.required(to, AddressHandle.of(PEER), PEER_QP, setup) : new QpAttributes();
            if (ALLOWED.get(from).contains(to)) {
                side.qp.modify(to, given);
            } else {
                assertThatIllegalStateException()
                        .isThrownBy(() -> side.qp.modify(to, given))
                        .withMessageContaining("from " + from + " to " + to);
            }
            assertThat(side.qp.state()).isEqualTo(ALLOWED.get(from).contains(to) ? to : from);
        }
    }

    @ParameterizedTest
    @MethodSource("typesInStates")
    void eachStateTreatsPostsItsOwnWayAndCanBeClosed(QpType type, QpState state) {
        a = inState(new Side(device("10.0.0.1"), type), state);
        if (state == RESET) {
            assertThatIllegalStateException().isThrownBy(() -> a.receive(1));
        } else {
            a.receive(1);
        }
        SendRequest request =
                a.request(1).to(AddressHandle.of(PEER), PEER_QP, 1).id(7).signalled(false);
        if (state.compareTo(RTS) < 0) {
            assertThatIllegalStateException().isThrownBy(() -> a.post(request));
        } else {
            a.post(request);
        }
        assertThat(wire).hasSize(state == RTS ? 1 : 0);
        switch (state) {
            case ERR -> a.expectCompletions("RECEIVE 1 FLUSHED", "SEND 7 FLUSHED");
            case SQE -> a.expectCompletions("SEND 7 FLUSHED");
            default -> a.expectCompletions();
        }

        wire.clear();
        a.qp.close();
        a.qp.close();
        network.runUntilQuiet();
        expectSilence();
        a.expectCompletions();
        assertThatIllegalStateException().isThrownBy(() -> a.post(request)).withMessageContaining("closed");
    }

    static Stream<Arguments> typesInStates() {
        return Stream.of(QpType.values())
                .flatMap(type -> Stream.of(QpState.values())
                        .filter(state -> state != SQE || type != QpType.RC)
                        .map(state -> Arguments.of(type, state)));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "RC | RESET | INIT | missing [access]: not allowed [timeout]",
                "UD | RESET | INIT | missing [qKey]: not allowed [timeout]",
                "RC | INIT | RTR | missing [destination, pathMtu, destinationQp, receivePsn, maxResponderReads, minRnrTimer]: not allowed [timeout]",
                "UC | INIT | RTR | missing [destination, pathMtu, destinationQp, receivePsn]: not allowed [timeout]",
                "RC | RTR | RTS | missing [sendPsn, maxRequesterReads, retryCount, rnrRetryCount]",
                "UD | RTR | RTS | missing [sendPsn]: not allowed [timeout]",
                "RC | RTS | RTS | not allowed [timeout]",
                "UC | SQD | SQD | not allowed [timeout]",
                "RC | RTS | ERR | not allowed [timeout]"
            })
    void aRefusalNamesTheStatesAndTheAttributesAtFault(QpType type, QpState from, QpState to, String fault) {
        a = inState(new Side(device("10.0.0.1"), type), from);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> a.qp.modify(to, new QpAttributes().timeout(3)))
                .withMessageEndingWith("from " + from + " to " + to + ": " + fault);
        assertThat(a.qp.state()).isEqualTo(from);
        assertThat(a.qp.query().timeout()).isNotEqualTo(3);
    }

    @Test
    void aQueryGivesTheAttributesAndTheCurrentPsns() {
        setup.access = new Access[] {REMOTE_WRITE};
        setup.retries = 5;
        setup.rnrRetries = 6;
        script(QpType.RC);
        a.post(a.request(600));
        play(WRITE_ONLY.at(100));
        QpAttributes now = a.qp.query();
        assertThat(List.of(
                        now.grantedAccess(),
                        now.destination(),
                        now.destinationQp(),
                        now.pathMtu(),
                        now.sendPsn(),
                        now.receivePsn(),
                        now.timeout(),
                        now.retryCount(),
                        now.rnrRetryCount(),
                        now.minRnrTimer(),
                        now.maxRequesterReads(),
                        now.maxResponderReads()))
                .isEqualTo(List.of(
                        Set.of(REMOTE_WRITE),
                        AddressHandle.of(PEER),
                        PEER_QP,
                        Mtu.MTU_256,
                        103,
                        101,
                        14,
                        5,
                        6,
                        12,
                        4,
                        4));
    }

    @Test
    void theFirstRequestInRtrIsServedAndAnnounced() {
        a = toPeer(new Side(device("10.0.0.1"), QpType.RC), RTR);
        play(WRITE_ONLY.at(100));
        play(WRITE_ONLY.at(101));
        expect("ACK 100", "ACK 101");
        a.expectEvents(COMMUNICATION_ESTABLISHED);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void sqdFinishesWhatHasStartedAndHoldsTheRest(boolean notify) {
        script(QpType.RC);
        a.post(a.request(300));
        expect("SEND_FIRST 100", "SEND_LAST 101");
        a.qp.modify(SQD, new QpAttributes().notifyDrained(notify));
        a.post(a.request(1));
        play(nak(101, 0x60));
        play(WRITE_ONLY.at(100));
        expect("SEND_LAST 101", "ACK 100");
        assertRefused(Reason.BUSY, () -> a.qp.modify(RTS));
        a.expectEvents();

        play(ACK.at(101));
        a.expectEvents(notify ? new AsyncEvent.Type[] {SQ_DRAINED} : new AsyncEvent.Type[0]);
        AddressHandle elsewhere =
                AddressHandle.of(ip("10.0.0.8")).withTrafficClass(0x68).withHopLimit(7);
        a.qp.modify(SQD, new QpAttributes().destination(elsewhere));
        expectSilence();
        a.qp.modify(RTS);
        assertThat(wire)
                .singleElement()
                .returns(elsewhere.address(), SimulatedPacket::destination)
                .returns(0x68, SimulatedPacket::trafficClass)
                .returns(7, SimulatedPacket::hopLimit);
        expect("SEND_ONLY 102");
    }

    @Test
    void aReadThatSqdLeftWithNoDepthFailsInsteadOfWaitingForEver() {
        script(QpType.RC);
        a.qp.modify(SQD);
        a.post(a.request(1).read(0, 1));
        a.qp.modify(SQD, new QpAttributes().maxRequesterReads(0));
        a.qp.modify(RTS);
        network.runUntilQuiet();
        a.expectCompletions("READ 1 LOCAL_OPERATION_ERROR");
    }

    @ParameterizedTest
    @EnumSource(names = {"UC", "UD"})
    void sqeFlushesSendsAndGoesOnReceiving(QpType type) {
        pair(type);
        a.receive(100);
        b.receive(100);
        b.receive(100);
        a.post(a.datagram(1, b), a.datagram(0, b).local(a.domain.createFastRegion(), 0, 1), a.datagram(1, b));
        b.post(b.datagram(1, a));
        settle();
        a.expectCompletions("SEND 1", "SEND 2 LOCAL_PROTECTION_ERROR", "SEND 3 FLUSHED", "RECEIVE 1");
        assertThat(a.qp.state()).isEqualTo(SQE);

        a.qp.modify(RTS);
        a.perform(a.datagram(1, b)).check();
        settle();
        b.expectCompletions("SEND 1", "RECEIVE 1", "RECEIVE 2");
        assertThat(a.qp.failure()).isNull();
    }

    @Test
    void errFlushesEverythingInOrderAndFallsSilent() {
        script(QpType.RC);
        a.receive(600);
        a.receive(600);
        a.post(a.request(1).signalled(false), a.request(1));
        play(SEND_FIRST.at(100).bytes(256));
        wire.clear();

        a.qp.modify(ERR);
        a.expectCompletions("SEND 1 FLUSHED", "SEND 2 FLUSHED", "RECEIVE 1 FLUSHED", "RECEIVE 2 FLUSHED");
        play(SEND_LAST.at(101).bytes(1), ACK.at(101));
        network.runUntilQuiet();
        expectSilence();
        a.expectCompletions();
    }

    @Test
    void resetForgetsEverythingWithoutCompletions() {
        script(QpType.RC);
        a.receive(600);
        a.post(a.request(1));
        Frame atomic = FETCH_ADD.at(100).to(a.region.remote());
        play(atomic, SEND_FIRST.at(101).bytes(256));
        wire.clear();

        a.qp.modify(RESET);
        setup.psn = 101;
        toPeer(a, RTS);
        play(atomic);
        network.runUntilQuiet();
        expectSilence();
        play(SEND_ONLY.at(101));
        assertThat(expect("NAK 0x2c 101").get(0).msn).isZero();
        a.expectCompletions();
    }

    private Side inState(Side side, QpState state) {
        toPeer(side, state);
        if (state == SQE) {
            side.perform(side.datagram(0, side).local(side.domain.createFastRegion(), 0, 1));
        } else if (state.compareTo(RTS) > 0) {
            side.qp.modify(state);
        }
        assertThat(side.qp.state()).isEqualTo(state);
        return side;
    }
}
