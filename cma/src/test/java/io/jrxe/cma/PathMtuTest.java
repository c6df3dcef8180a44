package io.jrxe.cma;

import static io.jrxe.cma.CmEvent.Type.ESTABLISHED;
import static io.jrxe.cma.CmEvent.Type.REJECTED;
import static io.jrxe.cma.CmEvent.Type.UNREACHABLE;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.cma.CmNetwork.Pair;
import io.jrxe.internal.Internals;
import io.jrxe.internal.mad.Bytes;
import io.jrxe.internal.mad.CmMessage;
import io.jrxe.internal.mad.CmMessage.Rej;
import io.jrxe.internal.mad.CmMessage.Req;
import io.jrxe.internal.mad.RejectReason;
import io.jrxe.internal.sim.SimulatedHost;
import io.jrxe.verbs.Access;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.SendRequest;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How the two ends of a standard connection come to an MTU that both carry. */
class PathMtuTest {
    @AutoClose
    private final CmNetwork fabric = CmNetwork.standard(limits -> limits);

    private final CmHost server = fabric.server;
    private final CmHost client = fabric.client;
    private final EventRecorder listener = server.listen();

    @ParameterizedTest
    @CsvSource({
        "9000, 9000, 9000, MTU_4096, 1",
        "1500, 9000, 9000, MTU_1024, 1",
        "9000, 1500, 9000, MTU_1024, 2",
        "9000, 9000, 1500, MTU_1024, 2",
        "2500, 1000, 9000, MTU_512, 2",
        "1120, 1119, 9000, MTU_512, 2"
    })
    void theNarrowestOfRoutesAndPortsDecides(int there, int back, int serverLink, Mtu agreed, int requests)
            throws InterruptedException {
        setRouteMtu(client, server.address(), there);
        setRouteMtu(server, client.address(), back);
        setServerLink(serverLink);

        Pair pair = fabric.establish(listener);

        assertThat(List.of(pair.client(), pair.server())).allSatisfy(side -> {
            assertThat(side.id.pathMtu()).isEqualTo(agreed);
            assertThat(side.queuePair().query().pathMtu()).isEqualTo(agreed);
        });
        assertThat(fabric.sent(Req.class)).hasSize(requests);
        SendRequest request = new SendRequest().local(client.domain.allocate(9000, Access.LOCAL_WRITE));
        var far = server.domain.allocate(9000, Access.LOCAL_WRITE, Access.REMOTE_WRITE, Access.REMOTE_READ);
        pair.client().queuePair().post(request.write(far.remote()));
        client.completion().check();
        pair.client().queuePair().post(request.read(far.remote()));
        client.completion().check();
    }

    @Test
    void aLateCopyOfTheFirstRequestEndsNothing() throws InterruptedException {
        setRouteMtu(server, client.address(), 1500);
        fabric.network.delayOnce(CmNetwork.carrying(Req.class), Duration.ofSeconds(1));

        Pair pair = fabric.establish(listener);
        fabric.settle();

        assertThat(pair.client().types()).endsWith(ESTABLISHED);
        fabric.assertWrites(pair.client());
    }

    @Test
    void theSecondRequestKeepsTheDeadlineOfTheFirst() {
        setRouteMtu(server, client.address(), 1500);
        fabric.network.latency(Duration.ofSeconds(1));

        CmEvent event = client.connect(server.address()).next(UNREACHABLE);

        assertThat(event.failure()).hasMessageContaining("within 5000 ms");
    }

    /** Linux would not ask again. */
    @Test
    void aPeerThatWouldGiveUpIsHeldToThePortAndNotToTheRoute() {
        RawMadPeer linux = new RawMadPeer(fabric);
        setRouteMtu(server, RawMadPeer.ADDRESS, 600);
        linux.send(linux.request(1, 0x11));
        assertThat(listener.nextRequest().id.pathMtu()).isEqualTo(Mtu.MTU_1024);

        setServerLink(1000);
        Rej reject = (Rej) linux.send(linux.request(2, 0x12)).get(0);
        assertThat(reject.reason()).isEqualTo(26);
        assertThat(reject.info().toArray()).containsExactly(0x20);
    }

    @ParameterizedTest
    @CsvSource({"0, 5", "3, 2", "5, 1", "15, 1"})
    void aServerThatRejectsEveryMtuIsNotAskedForEver(int acceptableCode, int requests) {
        RawMadPeer peer = new RawMadPeer(fabric);
        EventRecorder active = server.connect(new InetSocketAddress(RawMadPeer.ADDRESS.getAddress(), CmHost.PORT));
        fabric.network.run(Duration.ofMillis(1));

        for (int i = 0; i < requests; i++) {
            CmMessage.Ids ids = peer.heard.get(i).ids().swapped();
            peer.send(new Rej(
                    ids, CmMessage.ABOUT_REQ, RejectReason.INVALID_MTU, Rej.mtuInfo(acceptableCode), Bytes.EMPTY));
        }

        assertThat(active.next(REJECTED).status()).isEqualTo(26);
        assertThat(peer.heard).hasSize(requests);
    }

    private void setServerLink(int mtu) {
        fabric.network.setLink(server.address().getAddress(), true, mtu);
        fabric.network.run(Duration.ofMillis(1));
    }

    private static void setRouteMtu(CmHost from, InetSocketAddress to, int mtu) {
        ((SimulatedHost) Internals.STACK.of(from.rxe).environment.host()).setRouteMtu(to.getAddress(), mtu);
    }
}
