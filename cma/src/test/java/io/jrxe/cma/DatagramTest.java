package io.jrxe.cma;

import static io.jrxe.cma.CmEvent.Type.*;
import static io.jrxe.cma.CmHost.DEFAULTS;
import static io.jrxe.cma.CmHost.TIMEOUT;
import static io.jrxe.cma.ConnectTest.filled;
import static io.jrxe.cma.PortSpace.UDP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jrxe.verbs.Completion;
import io.jrxe.verbs.ReceiveRequest;
import io.jrxe.verbs.SendRequest;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The UDP port space: service lookup and multicast. */
class DatagramTest {
    private static final InetAddress GROUP = CmHost.ip("239.1.2.3");

    @AutoClose
    private final CmNetwork fabric = new CmNetwork();

    private final CmHost server = fabric.server;
    private final CmHost client = fabric.client;

    @Test
    void aLookupTellsWhereToSend() throws InterruptedException {
        EventRecorder listener = server.listen(UDP, server.address(), 0);
        EventRecorder active = ask(DEFAULTS.withPrivateData(filled(180)));
        CmEvent request = listener.next(CONNECT_REQUEST);
        EventRecorder service = server.equip(EventRecorder.of(request.id()));
        service.id.accept(DEFAULTS.withPrivateData(filled(136)));
        CmEvent found = active.next(ESTABLISHED);

        assertThat(request.privateData()).isEqualTo(filled(180));
        assertThat(found.privateData()).isEqualTo(filled(136));
        assertThat(found.qKey()).isEqualTo(0x01234567);
        assertThat(arrives(active, found, service)).isTrue();
        assertThat(service.events).isEmpty();
        assertThatIllegalStateException().isThrownBy(active.id::disconnect);
    }

    @Test
    void refusalsAreUnreachableWithTheirStatus() {
        server.listen();
        assertThat(ask(DEFAULTS).next(UNREACHABLE).status()).isEqualTo(1);

        EventRecorder listener = server.listen(UDP, server.address(), 0);
        EventRecorder active = ask(DEFAULTS);
        listener.nextRequest().id.reject((byte) 5);
        CmEvent refused = active.next(UNREACHABLE);
        assertThat(refused.status()).isEqualTo(2);
        assertThat(refused.privateData()).startsWith(5);
    }

    @Test
    void aMemberReceivesUntilItLeaves() throws InterruptedException {
        EventRecorder member = server.equip(bound(server));
        member.id.join(GROUP);
        member.next(MULTICAST_JOIN);
        EventRecorder sender = client.newId(UDP);
        sender.id.resolveAddress(new InetSocketAddress(GROUP, 0), TIMEOUT);
        sender.next(ADDRESS_RESOLVED);
        client.equip(sender).id.joinSendOnly(GROUP);
        CmEvent joined = sender.next(MULTICAST_JOIN);

        assertThat(joined.qpNumber()).isEqualTo(0xFFFFFF);
        assertThat(arrives(sender, joined, member)).isTrue();
        member.id.leave(GROUP);
        assertThat(arrives(sender, joined, member)).isFalse();
    }

    @Test
    void aQueuePairMadeAfterTheJoinIsAttached() throws InterruptedException {
        EventRecorder member = bound(server);
        member.id.join(GROUP);
        CmEvent joined = member.next(MULTICAST_JOIN);
        assertThat(arrives(client.equip(bound(client)), joined, server.equip(member)))
                .isTrue();
    }

    @Test
    void leavingWithdrawsTheJoinsEvent() {
        EventRecorder member = bound(server);
        member.id.join(GROUP);
        assertThatThrownBy(() -> member.id.joinSendOnly(GROUP)).hasMessageContaining("already");
        member.id.leave(GROUP);
        fabric.settle();

        assertThat(member.events).isEmpty();
        assertThatIllegalArgumentException().isThrownBy(() -> member.id.leave(GROUP));
        assertThatIllegalArgumentException().isThrownBy(() -> member.id.join(CmHost.ip("192.0.2.9")));
    }

    @Test
    void aJoinThatTheDeviceRefusesIsAnError() {
        EventRecorder member = server.equip(bound(server));
        member.queuePair().close();
        member.id.join(GROUP);
        assertThat(member.next(MULTICAST_ERROR).failure()).hasMessageContaining("239.1.2.3");
    }

    private EventRecorder ask(ConnectParameters parameters) {
        EventRecorder side = client.equip(client.route(client.newId(UDP), server.address()));
        side.id.connect(parameters, TIMEOUT);
        return side;
    }

    private static EventRecorder bound(CmHost host) {
        EventRecorder side = host.newId(UDP);
        side.id.bind(host.address());
        return side;
    }

    private boolean arrives(EventRecorder sender, CmEvent target, EventRecorder receiver) throws InterruptedException {
        receiver.queuePair().post(new ReceiveRequest().local(server.memory));
        sender.queuePair()
                .post(new SendRequest()
                        .send()
                        .local(client.memory, 0, 8)
                        .to(target.addressHandle(), target.qpNumber(), target.qKey()));
        return server.completions.await(new Completion(), TIMEOUT);
    }
}
