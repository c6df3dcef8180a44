package io.jrxe.cma;

import static io.jrxe.cma.CmEvent.Type.*;
import static io.jrxe.cma.RawFlowPeer.*;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.cma.CmNetwork.Pair;
import io.jrxe.internal.mad.CmMessage.Dreq;
import io.jrxe.internal.mad.CmMessage.Rej;
import io.jrxe.internal.mad.CmMessage.Rep;
import io.jrxe.internal.mad.CmMessage.Req;
import io.jrxe.internal.mad.CmMessage.Rtu;
import io.jrxe.internal.mad.Mad;
import io.jrxe.internal.transport.io.FlowTable;
import io.jrxe.sim.SimulatedNetwork;
import io.jrxe.sim.SimulatedPacket;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What forged packets can and cannot do to a listener's port and its flows. */
class StrangerTest {
    private static final InetSocketAddress STRANGER = at(40_000);

    @AutoClose
    private final CmNetwork fabric = new CmNetwork();

    private final CmHost server = fabric.server;
    private final EventRecorder listener = server.listen();
    private final RawFlowPeer raw = new RawFlowPeer(fabric);

    @ParameterizedTest
    @ValueSource(ints = {PROBE, PROBE_REPLY, PING, PONG, RESET, 0x04, 0x11})
    void aStrangerGetsNoMoreThanItSentAndCostsNoSocket(int opcode) {
        int sockets = fabric.wire.sockets();
        for (int length : new int[] {0, 4, 16, 1044}) {
            byte[] packet = packet(opcode, 0x123456789AL, new byte[length]);
            raw.heard.clear();
            raw.send(STRANGER, server.address(), packet);
            fabric.settle();

            assertThat(raw.heard).hasSizeLessThan(2).allSatisfy(answer -> {
                assertThat(answer.bytes().length).isLessThan(packet.length + (opcode == PROBE ? 1 : 0));
                assertThat(token(answer)).isEqualTo(0x123456789AL);
            });
        }
        assertThat(raw.heard).as("the answer to a long one").hasSize(1);
        assertThat(fabric.wire.sockets()).isEqualTo(sockets);
    }

    @Test
    void resetsAreRationed() {
        for (int i = 0; i < 1000; i++) {
            raw.send(STRANGER, server.address(), packet(PING, i, new byte[16]));
        }

        assertThat(fabric.network.now()).isLessThan(Duration.ofMillis(101));
        assertThat(raw.heard).hasSizeBetween(500, 550);
    }

    @Test
    void onlyTheCookieOfItsOwnAddressAdmitsARequest() {
        Req request = RawMadPeer.request(STRANGER, server.address(), 1, 17);

        List<SimulatedPacket> answers = raw.send(STRANGER, with(raw.cookie(at(40_001)), request));
        assertThat(answers)
                .singleElement()
                .extracting(answer -> ((Rej) CmNetwork.decode(answer)).reason())
                .isEqualTo(6);
        assertThat(listener.events).isEmpty();

        raw.send(STRANGER, with(raw.cookie(STRANGER), request));
        assertThat(listener.nextRequest().id.remoteAddress()).isEqualTo(STRANGER);
    }

    @Test
    void aStandardRequestOnTheListenersPortGetsOneAnswer() {
        Req request = RawMadPeer.request(STRANGER, server.address(), 1, 17);
        fabric.network.inject(
                STRANGER,
                server.address(),
                RawMadPeer.packetOf(Mad.encode(request).array()));
        server.accept(listener.nextRequest());
        fabric.network.run(Duration.ofSeconds(60));

        assertThat(raw.heard).singleElement().matches(CmNetwork.carrying(Rep.class));
    }

    @Test
    void aListenersPortLeadsToNoOtherListener() {
        InetSocketAddress guarded = new InetSocketAddress(server.address().getAddress(), 7000);
        EventRecorder other = server.listen(PortSpace.TCP, guarded, 0);
        Req request = RawMadPeer.request(STRANGER, guarded, 1, 17);
        fabric.network.inject(
                STRANGER,
                server.address(),
                RawMadPeer.packetOf(Mad.encode(request).array()));
        fabric.settle();

        assertThat(raw.heard).singleElement().matches(CmNetwork.carrying(Rej.class));
        assertThat(other.events).isEmpty();
        assertThat(listener.events).isEmpty();
    }

    @Test
    void forgedRefusalsAndResetsEndNoConnectionWhosePeerAnswers() throws InterruptedException {
        Pair pair = fabric.establish(listener);
        InetSocketAddress client =
                pair.server().queuePair().query().destination().address();
        fabric.network.latency(Duration.ofMillis(40));
        for (int i = 0; i < 200; i++) {
            raw.refuse(client, server.address());
            raw.refuse(server.address(), client);
            raw.send(client, server.address(), packet(RESET, i, new byte[0]));
            raw.send(server.address(), client, packet(RESET, i, new byte[0]));
            fabric.network.run(Duration.ofMillis(17));
        }
        fabric.settle();

        fabric.assertWrites(pair.client());
        assertThat(pair.server().types()).containsExactly(ESTABLISHED);
    }

    @Test
    void aResetThatEchoesNoPingSparesEvenAPausedPeer() throws InterruptedException {
        Pair pair = fabric.establish(listener);
        InetSocketAddress client =
                pair.server().queuePair().query().destination().address();
        SimulatedNetwork.Rule pause = fabric.network.drop(packet -> true);
        raw.send(server.address(), client, packet(RESET, 1, new byte[0]));
        fabric.network.run(Duration.ofSeconds(10));
        pause.close();

        fabric.assertWrites(pair.client());
    }

    @Test
    void anotherPortOfThePeersHostCannotEndItsConnection() throws InterruptedException {
        Pair pair = fabric.establish(listener);
        Dreq disconnect = new Dreq(
                fabric.sent(Rtu.class).get(0).ids(), pair.server().queuePair().number());

        raw.send(new InetSocketAddress(fabric.client.address().getAddress(), 40_000), disconnect);
        assertThat(server.counter(CmCounter.WRONG_SOURCE)).isOne();
        fabric.assertWrites(pair.client());

        raw.send(pair.server().queuePair().query().destination().address(), disconnect);
        pair.server().next(DISCONNECTED);
    }

    @Test
    void flowsPastTheBoundShareTheListenersSocketUntilItCloses() {
        int sockets = fabric.wire.sockets();
        int flows = FlowTable.MAX_SOCKETS_PER_PORT + 10;
        for (int i = 1; i <= flows; i++) {
            raw.send(at(i), with(raw.cookie(at(i)), RawMadPeer.request(at(i), server.address(), i, 17)));
            server.accept(listener.nextRequest());
        }
        assertThat(fabric.wire.sockets() - sockets).isEqualTo(FlowTable.MAX_SOCKETS_PER_PORT);

        listener.id.close();

        assertThat(fabric.wire.sockets() - sockets).isEqualTo(flows - 1);
        assertThat(raw.send(at(flows), server.address(), packet(PING, 7, new byte[16])))
                .anyMatch(answer -> answer.opcode() == PONG);
    }
}
