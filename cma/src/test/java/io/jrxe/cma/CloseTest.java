package io.jrxe.cma;

import static io.jrxe.cma.CmEvent.Type.*;
import static io.jrxe.cma.CmHost.DEFAULTS;
import static io.jrxe.cma.CmHost.TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jrxe.cma.CmNetwork.Pair;
import io.jrxe.internal.mad.CmMessage.Dreq;
import io.jrxe.verbs.RdmaException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class CloseTest {
    private static final int CONNECT_STEP = 6;

    @AutoClose
    private final CmNetwork fabric = new CmNetwork();

    private final CmHost server = fabric.server;
    private final CmHost client = fabric.client;
    private final EventRecorder listener = server.listen();
    private final EventRecorder active = client.newId(PortSpace.TCP);
    private EventRecorder passive;

    /** A connection's whole life, in steps that each leave one side in a new state. */
    private final List<Runnable> life = List.of(
            () -> active.id.bind(new InetSocketAddress("0.0.0.0", 0)),
            () -> active.id.resolveAddress(server.address(), TIMEOUT),
            () -> active.next(ADDRESS_RESOLVED),
            () -> active.id.resolveRoute(),
            () -> active.next(ROUTE_RESOLVED),
            () -> client.equip(active),
            () -> active.id.connect(DEFAULTS, TIMEOUT),
            () -> passive = listener.nextRequest(),
            () -> server.accept(passive),
            () -> active.next(ESTABLISHED),
            () -> passive.next(ESTABLISHED),
            () -> active.id.disconnect(),
            () -> passive.next(DISCONNECTED),
            () -> passive.id.disconnect(),
            () -> active.next(DISCONNECTED),
            () -> active.next(TIMEWAIT_EXIT));

    static IntStream clientSteps() {
        return IntStream.rangeClosed(0, 16);
    }

    static IntStream serverSteps() {
        return IntStream.rangeClosed(CONNECT_STEP + 2, 16);
    }

    @ParameterizedTest
    @MethodSource("clientSteps")
    void theClientClosesAfterAnyStep(int steps) {
        life.subList(0, steps).forEach(Runnable::run);
        closeTwice(active);
        assertServerHearsOfIt();
        assertNothingLeft();
    }

    @ParameterizedTest
    @MethodSource("serverSteps")
    void theServerClosesAfterAnyStep(int steps) {
        life.subList(0, steps).forEach(Runnable::run);
        closeTwice(passive);
        assertHearsOneEnding(active);
        assertNothingLeft();
    }

    @ParameterizedTest
    @MethodSource("clientSteps")
    void theClientsDeviceClosesAfterAnyStep(int steps) {
        life.subList(0, steps).forEach(Runnable::run);
        boolean hadDevice = active.id.hasDevice();
        client.device.close();
        fabric.settle();

        if (hadDevice) {
            assertThat(active.types()).endsWith(DEVICE_REMOVAL).containsOnlyOnce(DEVICE_REMOVAL);
            assertThatThrownBy(active.id::resolveRoute).isInstanceOf(RdmaException.class);
        }
        closeTwice(active);
        assertServerHearsOfIt();
        assertNothingLeft();
    }

    @Test
    void aClosedIdRepeatsItsDisconnectUntilItIsHeard() {
        Pair pair = fabric.establish(listener);
        fabric.network.dropOnce(CmNetwork.carrying(Dreq.class));
        pair.client().id.close();
        pair.server().next(DISCONNECTED);
    }

    @Test
    void connectionsOutliveTheirListenerWhosePortIsFreeAtOnce() throws InterruptedException {
        Pair pair = fabric.establish(listener);
        listener.id.close();

        fabric.establish(server.listen());
        fabric.assertWrites(pair.client());
    }

    @Test
    void closingTheManagerTellsEveryPeerAndPacesItself() {
        List<Pair> pairs = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            pairs.add(fabric.establish(listener));
            pairs.get(i).server().reaction = event -> false;
        }
        fabric.network.latency(Duration.ofMillis(1));
        client.manager.close();

        pairs.forEach(pair -> pair.server().next(DISCONNECTED));
        assertThat(fabric.sent(Dreq.class)).hasSize(200);
        assertThatIllegalStateException().isThrownBy(() -> client.newId(PortSpace.TCP));
    }

    @Test
    void aCloseInsideACallbackIsDeferredAndEndsTheEvents() {
        Pair first = fabric.establish(listener);
        Pair second = fabric.establish(listener);
        first.server().reaction = event -> {
            first.server().id.close();
            second.server().id.close();
            assertThat(second.server().queuePair().isClosed()).isFalse();
            return true;
        };
        first.client().id.disconnect();
        fabric.settle();

        assertThat(first.server().types()).containsExactly(ESTABLISHED, DISCONNECTED);
        assertThat(second.server().types()).containsExactly(ESTABLISHED);
        assertThat(second.server().queuePair().isClosed()).isTrue();
        second.client().next(DISCONNECTED);
    }

    @Test
    void aCallbackMayCloseTheWholeRxe() {
        Pair pair = fabric.establish(listener);
        listener.reaction = event -> {
            server.rxe.close();
            return true;
        };
        client.connect(server.address()).next(REJECTED);
        pair.client().next(DISCONNECTED);
    }

    private void closeTwice(EventRecorder side) {
        side.id.close();
        int events = side.events.size();
        side.id.close();
        side.id.disconnect();
        fabric.settle();

        assertThat(side.events).hasSize(events);
        assertThat(side.id.state()).isEqualTo(CmId.State.CLOSED);
        assertThat(!side.id.hasQueuePair() || side.queuePair().isClosed()).isTrue();
    }

    /** A client that closes before its probe is answered has not asked yet. */
    private void assertServerHearsOfIt() {
        if (passive == null) {
            assertThat(listener.events).isEmpty();
        } else {
            assertHearsOneEnding(passive);
        }
    }

    private static void assertHearsOneEnding(EventRecorder side) {
        assertThat(side.types())
                .filteredOn(List.of(REJECTED, DISCONNECTED)::contains)
                .hasSize(1);
        side.id.close();
    }

    private void assertNothingLeft() {
        listener.id.close();
        fabric.settle();
        assertThat(client.counter(CmCounter.OPEN_IDS) + server.counter(CmCounter.OPEN_IDS))
                .isZero();
        fabric.assertNoSessions();
    }
}
