package io.jrxe.cma;

import static io.jrxe.cma.CmEvent.Type.*;
import static io.jrxe.cma.CmHost.DEFAULTS;
import static io.jrxe.cma.CmNetwork.carrying;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.jrxe.cma.CmNetwork.Pair;
import io.jrxe.internal.mad.CmMessage;
import io.jrxe.internal.mad.CmMessage.Drep;
import io.jrxe.internal.mad.CmMessage.Dreq;
import io.jrxe.internal.mad.CmMessage.Mra;
import io.jrxe.internal.mad.CmMessage.Rej;
import io.jrxe.internal.mad.CmMessage.Rep;
import io.jrxe.internal.mad.CmMessage.Req;
import io.jrxe.internal.mad.CmMessage.Rtu;
import io.jrxe.internal.mad.CmMessage.SidrRep;
import io.jrxe.internal.mad.CmMessage.SidrReq;
import io.jrxe.sim.SimulatedNetwork;
import io.jrxe.sim.SimulatedPacket;
import io.jrxe.verbs.QpState;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Each CM message is dropped, duplicated and delayed in turn, and then all of them at random. */
class UnreliableNetworkTest {
    enum Fault {
        DROP,
        DUPLICATE,
        DELAY_PAST_A_RESEND,
        DELAY_PAST_TIMEWAIT
    }

    enum Leaver {
        CLIENT,
        SERVER,
        BOTH
    }

    @AutoClose
    private final CmNetwork fabric = new CmNetwork();

    private final SimulatedNetwork network = fabric.network;
    private final CmHost server = fabric.server;
    private final CmHost client = fabric.client;
    private final EventRecorder listener = server.listen();
    private boolean struck;

    static Stream<Object> faults() {
        return Stream.of(Req.class, Mra.class, Rep.class, Rtu.class, Dreq.class, Drep.class)
                .flatMap(kind -> Stream.of(Fault.values())
                        .flatMap(fault -> Stream.of(Leaver.values()).map(leaver -> arguments(kind, fault, leaver))));
    }

    @ParameterizedTest
    @MethodSource("faults")
    void bothSidesAgree(Class<? extends CmMessage> kind, Fault fault, Leaver leaver) throws InterruptedException {
        strike(kind, fault);
        EventRecorder active = client.connect(server.address());
        EventRecorder passive = listener.nextRequest();
        network.run(Duration.ofMillis(300)); // Slow enough for a copy of the REQ to draw an MRA.
        server.accept(passive);
        active.next(ESTABLISHED);
        passive.next(ESTABLISHED);
        fabric.assertWrites(active);

        disconnect(new Pair(active, passive), leaver);

        assertThat(struck).isTrue();
        assertEndedAlike(new Pair(active, passive));
        // A request that outlives timewait looks new, as it does to Linux. Its sender disowns it.
        if (listener.events.size() > 1) {
            assertThat(List.of(kind, fault)).containsExactly(Req.class, Fault.DELAY_PAST_TIMEWAIT);
            listener.nextRequest().next(UNREACHABLE);
        }
        fabric.assertNoSessions();
    }

    @ParameterizedTest
    @EnumSource
    void aRejectIsHeardOnce(Fault fault) {
        strike(Rej.class, fault);
        EventRecorder active = client.connect(server.address());
        EventRecorder passive = listener.nextRequest();
        passive.id.reject((byte) 7);
        passive.id.close();
        fabric.settle();

        assertThat(struck).isTrue();
        assertThat(active.next(REJECTED).privateData()).startsWith(7);
        assertThat(active.types()).containsExactly(ADDRESS_RESOLVED, ROUTE_RESOLVED, REJECTED);
        assertThat(listener.events).hasSize(1);
    }

    static Stream<Object> lookupFaults() {
        return Stream.of(SidrReq.class, SidrRep.class)
                .flatMap(kind -> Stream.of(Fault.values()).map(fault -> arguments(kind, fault)));
    }

    @ParameterizedTest
    @MethodSource("lookupFaults")
    void aDatagramServiceIsFoundOnce(Class<? extends CmMessage> kind, Fault fault) {
        strike(kind, fault);
        server.listen(PortSpace.UDP, server.address(), 0).reaction = event -> {
            event.id().accept(DEFAULTS.withQpNumber(99));
            return false;
        };
        EventRecorder active = client.route(client.newId(PortSpace.UDP), server.address());
        active.id.connect(DEFAULTS, CmHost.TIMEOUT);
        fabric.settle();

        assertThat(struck).isTrue();
        assertThat(active.types()).containsExactly(ADDRESS_RESOLVED, ROUTE_RESOLVED, ESTABLISHED);
        assertThat(active.next(ESTABLISHED).qpNumber()).isEqualTo(99);
        fabric.assertNoSessions();
    }

    @Test
    void aLostRequestCostsAQuarterOfASecond() {
        network.dropOnce(carrying(Req.class));
        fabric.establish(listener);
        assertThat(network.now()).isBetween(Duration.ofMillis(250), Duration.ofMillis(260));
    }

    @Test
    void dataThatOvertakesTheRtuEstablishes() throws InterruptedException {
        network.drop(carrying(Rtu.class));
        EventRecorder active = client.connect(server.address());
        EventRecorder passive = server.accept(listener.nextRequest());
        active.next(ESTABLISHED);

        fabric.assertWrites(active);

        passive.next(ESTABLISHED);
        assertThat(fabric.sent(Rep.class)).hasSize(1);
    }

    @Test
    void aSlowPeerGetsAsLongAsOnLinuxToConfirm() {
        network.drop(carrying(Rtu.class));
        client.connect(server.address());
        EventRecorder passive = server.accept(listener.nextRequest());

        passive.next(UNREACHABLE);
        assertThat(network.now()).isBetween(Duration.ofSeconds(66), Duration.ofSeconds(71));
        assertThat(passive.queuePair().state()).isEqualTo(QpState.ERR);
    }

    @Test
    void anMraGivesAPeerThatIsSlowToConfirmMoreTime() {
        CmHost impatient = fabric.host(limits -> limits.responseTimeout(Duration.ofSeconds(2)), "192.0.2.3");
        EventRecorder listening = impatient.listen();
        EventRecorder active = client.route(client.newId(PortSpace.TCP), impatient.address());
        active.id.connect(DEFAULTS.withQpNumber(77), CmHost.TIMEOUT);
        EventRecorder passive = impatient.accept(listening.nextRequest());

        network.run(Duration.ofSeconds(60));
        active.id.establish();

        passive.next(ESTABLISHED);
    }

    @Test
    void aDisconnectThatIsNeverAnsweredStillEnds() {
        Pair pair = fabric.establish(listener);
        network.drop(packet -> true);
        pair.client().id.disconnect();

        assertThat(pair.client().next(DISCONNECTED).status()).isEqualTo(-110);
        pair.client().next(TIMEWAIT_EXIT);
    }

    @Test
    void aDisconnectRightAfterAcceptWaitsForTheRtu() {
        EventRecorder active = client.connect(server.address());
        EventRecorder passive = server.accept(listener.nextRequest());
        disconnect(new Pair(active, passive), Leaver.SERVER);
        assertEndedAlike(new Pair(active, passive));
    }

    @Test
    void bothSidesAgreeUnderRandomFaults() {
        LongStream.range(0, 60).forEach(seed -> {
            try (CmNetwork lossy = new CmNetwork(seed, limits -> limits)) {
                lossy.network.loss(0.15);
                lossy.network.duplication(0.2);
                lossy.network.jitter(Duration.ofMillis(400));
                EventRecorder listening = lossy.server.listen();
                EventRecorder active = lossy.client.prepare(lossy.server.address());
                active.id.connect(DEFAULTS, Duration.ofMinutes(1));
                Pair pair = new Pair(active, lossy.server.accept(listening.nextRequest()));
                active.next(ESTABLISHED);
                leave(pair, Leaver.values()[(int) seed % 3]);
                lossy.settle();
                assertEndedAlike(pair);
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("seed " + seed, e);
            }
        });
    }

    private void strike(Class<? extends CmMessage> kind, Fault fault) {
        Predicate<SimulatedPacket> victim = packet -> {
            boolean hit = carrying(kind).test(packet);
            struck |= hit;
            return hit;
        };
        switch (fault) {
            case DROP -> network.dropOnce(victim);
            case DUPLICATE -> network.duplicateOnce(victim);
            case DELAY_PAST_A_RESEND -> network.delayOnce(victim, Duration.ofMillis(400));
            case DELAY_PAST_TIMEWAIT -> network.delayOnce(victim, Duration.ofSeconds(4));
        }
    }

    private void disconnect(Pair pair, Leaver leaver) {
        leave(pair, leaver);
        fabric.settle();
    }

    private static void leave(Pair pair, Leaver leaver) {
        for (EventRecorder side : List.of(pair.client(), pair.server())) {
            side.reaction = event -> {
                if (event.type() == DISCONNECTED) {
                    side.id.disconnect();
                }
                return true;
            };
        }
        if (leaver != Leaver.SERVER) {
            pair.client().id.disconnect();
        }
        if (leaver != Leaver.CLIENT) {
            pair.server().id.disconnect();
        }
    }

    private static void assertEndedAlike(Pair pair) {
        assertThat(pair.client().types())
                .containsExactly(ADDRESS_RESOLVED, ROUTE_RESOLVED, ESTABLISHED, DISCONNECTED, TIMEWAIT_EXIT);
        assertThat(pair.server().types()).containsExactly(ESTABLISHED, DISCONNECTED, TIMEWAIT_EXIT);
        for (EventRecorder side : List.of(pair.client(), pair.server())) {
            assertThat(side.events).allMatch(event -> event.status() == 0);
            assertThat(side.id.state()).isEqualTo(CmId.State.DISCONNECT);
            assertThat(side.queuePair().state()).isEqualTo(QpState.ERR);
        }
    }
}
