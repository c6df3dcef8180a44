package io.jrxe.cma;

import static io.jrxe.cma.CmEvent.Type.*;
import static io.jrxe.cma.CmHost.DEFAULTS;
import static io.jrxe.cma.CmHost.TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jrxe.cma.CmNetwork.Pair;
import io.jrxe.internal.mad.CmMessage.Rep;
import io.jrxe.internal.mad.CmMessage.Req;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.QpAttributes;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.ReceiveRequest;
import io.jrxe.verbs.SendRequest;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ConnectTest {
    @AutoClose
    private final CmNetwork fabric = new CmNetwork();

    private final CmHost server = fabric.server;
    private final CmHost client = fabric.client;
    private final EventRecorder listener = server.listen();

    @Test
    void connectsWritesAndDisconnects() throws InterruptedException {
        Pair pair = fabric.establish(listener);
        fabric.assertWrites(pair.client());
        assertThat(pair.server().id.remoteAddress()).isEqualTo(pair.client().id.localAddress());
        assertThat(pair.server().id.localAddress()).isEqualTo(server.address());
        pair.server().queuePair().post(new ReceiveRequest().local(server.memory));

        pair.client().id.disconnect();
        pair.server().next(DISCONNECTED);
        assertThat(pair.server().queuePair().state()).isEqualTo(QpState.RTS);
        pair.server().id.disconnect();

        assertThat(server.completion().status()).isEqualTo(CompletionStatus.FLUSHED);
        assertThat(pair.client().next(DISCONNECTED).status()).isZero();
        pair.client().next(TIMEWAIT_EXIT);
        pair.server().next(TIMEWAIT_EXIT);
        fabric.assertNoSessions();
    }

    @Test
    void privateDataOfTheFullSizeCrossesBothWays() {
        EventRecorder active = client.prepare(server.address());
        assertThatIllegalArgumentException()
                .isThrownBy(() -> active.id.connect(DEFAULTS.withPrivateData(filled(57)), TIMEOUT))
                .withMessageContaining("at most 56");
        active.id.connect(DEFAULTS.withPrivateData(filled(56)), TIMEOUT);

        CmEvent request = listener.next(CONNECT_REQUEST);
        assertThat(request.privateData()).isEqualTo(filled(56));
        assertThat(request.listener()).isSameAs(listener.id);
        server.equip(EventRecorder.of(request.id()));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> request.id().accept(DEFAULTS.withPrivateData(filled(197))));
        request.id().accept(DEFAULTS.withPrivateData(filled(196)));

        assertThat(active.next(ESTABLISHED).privateData()).isEqualTo(filled(196));
    }

    @Test
    void aRejectCarriesItsReasonAndData() {
        EventRecorder active = client.connect(server.address());
        listener.nextRequest().id.reject(filled(3));

        CmEvent rejected = active.next(REJECTED);
        assertThat(rejected.status()).isEqualTo(28);
        assertThat(rejected.privateData()).isEqualTo(Arrays.copyOf(filled(3), 148));
        assertThat(active.queuePair().state()).isEqualTo(QpState.ERR);
        assertThatIllegalStateException().isThrownBy(() -> active.id.connect(DEFAULTS, TIMEOUT));
    }

    @Test
    void aPortWithoutListenerIsNamed() {
        EventRecorder active =
                client.connect(new InetSocketAddress(server.address().getAddress(), 9));
        assertThat(active.next(REJECTED).failure())
                .hasMessage("192.0.2.1:9 rejected the connection: nothing listens on that port (reason 8)");
    }

    @Test
    void aSilentPeerIsUnreachableAtTheCallersDeadline() {
        EventRecorder active = client.prepare(new InetSocketAddress("192.0.2.99", 9));
        Duration start = fabric.network.now();
        active.id.connect(DEFAULTS, Duration.ofMillis(1300));

        CmEvent event = active.next(UNREACHABLE);
        assertThat(fabric.network.now().minus(start).toMillis()).isEqualTo(1300);
        assertThat(event.status()).isEqualTo(-110);
        assertThat(event.failure()).hasMessage("no answer from 192.0.2.99:9 within 1300 ms");
    }

    @Test
    void acceptFailsCleanlyOnceThePeerHasGivenUp() {
        client.connect(server.address());
        EventRecorder request = server.equip(listener.nextRequest());

        assertThat(request.next(REJECTED).status()).isEqualTo(4);
        assertThatThrownBy(() -> request.id.accept(DEFAULTS))
                .isInstanceOf(RdmaException.class)
                .hasMessageContaining("gave up");
        fabric.establish(listener);
    }

    @Test
    void bothQueuePairsGetTheAgreedAttributes() {
        EventRecorder active = client.newId(PortSpace.TCP);
        active.id.setTypeOfService(0x68);
        active.id.setAckTimeout(14);
        active.id.setMaxPathMtu(Mtu.MTU_512);
        client.equip(client.route(active, server.address()));
        ConnectParameters asked = DEFAULTS.withInitiatorDepth(8).withResponderResources(2);
        active.id.connect(asked.withRetryCount(5).withRnrRetryCount(3), TIMEOUT);
        CmEvent request = listener.next(CONNECT_REQUEST);
        assertThat(List.of(request.responderResources(), request.initiatorDepth()))
                .containsExactly(8, 2);
        EventRecorder passive = server.equip(EventRecorder.of(request.id()));
        passive.id.accept(DEFAULTS.withResponderResources(4).withRnrRetryCount(6));
        active.next(ESTABLISHED);

        QpAttributes ours = active.queuePair().query();
        QpAttributes theirs = passive.queuePair().query();
        assertThat(List.of(ours.maxRequesterReads(), ours.maxResponderReads(), ours.rnrRetryCount()))
                .containsExactly(4, 2, 6);
        assertThat(List.of(theirs.maxRequesterReads(), theirs.maxResponderReads(), theirs.rnrRetryCount()))
                .containsExactly(2, 4, 3);
        assertThat(ours.sendPsn()).isEqualTo(fabric.sent(Rep.class).get(0).qp().psn());
        assertThat(theirs.sendPsn())
                .isEqualTo(fabric.sent(Req.class).get(0).qp().psn());
        assertThat(List.of(ours, theirs)).allSatisfy(both -> {
            assertThat(both.pathMtu()).isEqualTo(Mtu.MTU_512);
            assertThat(both.timeout()).isEqualTo(14);
            assertThat(both.retryCount()).isEqualTo(5);
            assertThat(both.destination().trafficClass()).isEqualTo(0x68);
        });
    }

    @Test
    void aReceivePostedOneMillisecondLateCostsAboutOneMillisecond() throws InterruptedException {
        Pair pair = fabric.establish(listener);
        Duration start = fabric.network.now();
        pair.client().queuePair().post(new SendRequest().send().local(client.memory));
        fabric.network.run(Duration.ofMillis(1));
        pair.server().queuePair().post(new ReceiveRequest().local(server.memory));

        server.completion().check();
        assertThat(fabric.network.now().minus(start)).isLessThan(Duration.ofMillis(2));
    }

    @Test
    void theCallersOwnQueuePairsConnect() throws InterruptedException {
        EventRecorder active = client.route(client.newId(PortSpace.TCP), server.address());
        QueuePair ours = client.queuePair(QpType.RC).create();
        QueuePair theirs = server.queuePair(QpType.RC).create();
        assertThatIllegalStateException().isThrownBy(() -> active.id.connect(DEFAULTS, TIMEOUT));
        active.id.connect(DEFAULTS.withQpNumber(ours.number()), TIMEOUT);
        EventRecorder passive = listener.nextRequest();
        ready(theirs, passive.id);
        passive.id.accept(DEFAULTS.withQpNumber(theirs.number()));
        assertThat(active.next(CONNECT_RESPONSE).qpNumber()).isEqualTo(theirs.number());
        ready(ours, active.id);

        ours.post(new SendRequest().read(server.memory.remote()).local(client.memory));
        client.completion().check();
        passive.id.notifyEstablished();
        passive.next(ESTABLISHED);
        active.id.establish();
        fabric.settle();

        assertThat(passive.types()).containsExactly(ESTABLISHED);
        active.id.close();
        assertThat(ours.state()).isEqualTo(QpState.RTS);
    }

    @Test
    void aQueuePairThatCannotBeReadiedEndsTheAttemptOnBothSides() {
        EventRecorder active = client.connect(server.address());
        active.queuePair().close();
        EventRecorder passive = server.accept(listener.nextRequest());

        assertThat(active.next(CONNECT_ERROR).failure()).hasMessageContaining("192.0.2.1:7471");
        assertThat(passive.next(REJECTED).status()).isEqualTo(28);
    }

    @Test
    void aFailedAcceptRejectsThePeerAndLeavesTheListener() {
        EventRecorder active = client.connect(server.address());
        EventRecorder passive = server.equip(listener.nextRequest());
        passive.queuePair().close();

        assertThatIllegalStateException().isThrownBy(() -> passive.id.accept(DEFAULTS));
        active.next(REJECTED);
        fabric.establish(listener);
    }

    @Test
    void connectsOverIpv6() {
        InetSocketAddress address = new InetSocketAddress("2001:db8::1", CmHost.PORT);
        EventRecorder listening = server.listen(PortSpace.TCP, address, 0);
        EventRecorder active = client.route(client.newId(PortSpace.TCP), address);
        active.id.connect(DEFAULTS.withQpNumber(77), TIMEOUT);
        EventRecorder passive = listening.nextRequest();
        passive.id.accept(DEFAULTS.withQpNumber(78));
        active.next(CONNECT_RESPONSE);
        active.id.establish();

        passive.next(ESTABLISHED);
        assertThat(passive.id.remoteAddress().getAddress()).isEqualTo(CmHost.ip("2001:db8::2"));
    }

    @Test
    void aQueuePairOfTheWrongTypeOrDeviceIsRefused() {
        CmId id = client.route(client.newId(PortSpace.TCP), server.address()).id;
        assertThatIllegalArgumentException().isThrownBy(() -> id.createQueuePair(client.queuePair(QpType.UD)));
        assertThatIllegalArgumentException().isThrownBy(() -> id.createQueuePair(server.queuePair(QpType.RC)));
        assertThat(id.hasQueuePair()).isFalse();
    }

    @Test
    void aSecondManagerIsRefusedUntilTheFirstIsClosed() {
        assertThatThrownBy(() -> ConnectionManager.create(server.rxe)).hasMessageContaining("QP 1");
        server.manager.close();
        ConnectionManager.create(server.rxe).listen(PortSpace.TCP, server.address(), 0, event -> false);
        assertThat(client.connect(server.address()).next(REJECTED).status()).isEqualTo(28);
    }

    private static void ready(QueuePair queuePair, CmId id) {
        for (QpState state : List.of(QpState.INIT, QpState.RTR, QpState.RTS)) {
            queuePair.modify(state, id.queuePairAttributes(state));
        }
    }

    static byte[] filled(int length) {
        byte[] bytes = new byte[length];
        for (int i = 0; i < length; i++) {
            bytes[i] = (byte) (i + 1);
        }
        return bytes;
    }
}
