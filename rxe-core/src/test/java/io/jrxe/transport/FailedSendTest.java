package io.jrxe.transport;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.internal.spi.Link;
import io.jrxe.testing.Side;
import io.jrxe.testing.Simulation;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QpType;
import java.io.IOException;
import java.util.Random;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A socket that is full, or a host that refuses a packet, loses nothing in silence and stops nobody else. */
class FailedSendTest extends Simulation {
    private BooleanSupplier full = () -> false;
    private boolean refusesBatches;
    private boolean batchWasRefused;

    @Override
    protected Device device(String address) {
        return device(address, this::unreliable);
    }

    @ParameterizedTest
    @EnumSource
    void whatFindsTheSocketFullLeavesLaterAndCompletesOnlyThen(QpType type) {
        pair(type);
        full = () -> true;
        for (int i = 0; i < 3; i++) {
            b.receive(1000);
            a.post(a.datagram(300L * i, b));
        }
        network.run(ofMillis(5));
        a.expectCompletions();
        assertThat(a.count(Counter.SEND_BUFFER_FULL)).isPositive();

        full = () -> false;
        network.run(ofMillis(5));
        a.expectCompletions("SEND 1", "SEND 2", "SEND 3");
        b.expectCompletions("RECEIVE 1", "RECEIVE 2", "RECEIVE 3");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aSocketThatIsOftenFullCostsNoResend(boolean gso) {
        options.gso(gso);
        pair(QpType.RC);
        full = new Random(1)::nextBoolean;
        for (int round = 0; round < 20; round++) {
            byte[] message = a.fill(round);
            a.post(a.request(message.length).write(b.region.remote()).signalled(false));
            a.perform(a.request(message.length).read(b.region.remote())).check();
            assertThat(a.bytes()).isEqualTo(message).isEqualTo(b.bytes());
        }
        assertThat(a.count(Counter.COMPLETER_RETRY_ERR)).isZero();
    }

    @ParameterizedTest
    @EnumSource
    void aQueuePairMayBeResetWhileItsPacketsWait(QpType type) {
        pair(type);
        full = () -> true;
        a.post(a.datagram(1, b));
        a.qp.modify(QpState.RESET);
        full = () -> false;
        network.runUntilQuiet();
        a.expectCompletions();
    }

    @Test
    void aRouteThatTakesNoBatchesGetsSinglePackets() {
        pair(QpType.UC);
        refusesBatches = true;
        byte[] message = a.fill(1);
        b.receive(message.length);
        a.perform(a.request(message.length)).check();
        b.next().check();
        assertThat(b.bytes()).isEqualTo(message);
        assertThat(batchWasRefused).isTrue();
    }

    @Test
    void rcRidesOutALostRouteAndOtherwiseNamesIt() {
        pair(QpType.RC);
        setLink(false, 9000);
        a.post(a.request(1).write(b.region.remote()));
        network.run(setup.ackTimeout().multipliedBy(3));
        setLink(true, 9000);
        a.next().check();

        setLink(false, 9000);
        assertThat(a.perform(a.request(1)).cause())
                .contains("RETRY_EXC_ERR", "refused to send", "Network is unreachable");
    }

    @Test
    void aTimeoutBlamesNoTroubleThatIsOver() {
        pair(QpType.RC);
        network.drop(packet -> true);
        setLink(false, 9000);
        a.post(a.request(1));
        network.run(setup.ackTimeout().multipliedBy(3));
        setLink(true, 9000);
        assertThat(a.next().cause()).contains("RETRY_EXC_ERR").doesNotContain("refused", "RNR");
    }

    @Test
    void aTimeoutTellsOfTheRnrNaksBeforeIt() {
        pair(QpType.RC);
        a.post(a.request(1));
        network.run(ofMillis(2));
        network.drop(packet -> true);
        assertThat(a.next().cause()).contains("RETRY_EXC_ERR", "no receive posted", "RNR NAKs");
    }

    @Test
    void aPacketThatIsTooLargeStopsNoOtherQueuePair() {
        setup.mtu = Mtu.MTU_4096;
        pair(QpType.RC);
        Side small = a.sibling();
        Side.connect(small, b.sibling(), setup);
        setLink(true, 1500);

        a.post(a.request(4096));
        small.perform(small.request(1000).write(b.region.remote())).check();
        assertThat(network.now()).isLessThan(ofMillis(1));
        String[] told = {"Message too long", "4140 bytes", "MTU of 1500", "path MTU of at most 1024"};
        assertThat(a.next().cause()).contains(told);
        assertThat(log.lines).singleElement().asString().contains(told);
    }

    @ParameterizedTest
    @EnumSource(names = {"UC", "UD"})
    void aRefusedUnreliableSendFailsByItself(QpType type) {
        pair(type);
        setLink(false, 9000);
        a.post(a.datagram(1000, b).signalled(false), a.datagram(1, b));
        a.expectCompletions("SEND 1 GENERAL_ERROR", "SEND 2 GENERAL_ERROR");

        setLink(true, 9000);
        b.receive(100);
        a.perform(a.datagram(1, b)).check();
        b.next().check();
    }

    private void setLink(boolean up, int mtu) {
        network.setLink(a.device.address().getAddress(), up, mtu);
    }

    private Link unreliable(Link link) {
        return altered(link, (method, arguments, call) -> {
            if (method.equals("maxSegments") && batchWasRefused) {
                return 1;
            }
            if (method.equals("send") && full.getAsBoolean()) {
                return false;
            }
            if (method.equals("send") && refusesBatches && (int) arguments[1] > (int) arguments[2]) {
                batchWasRefused = true;
                throw new IOException("Input/output error");
            }
            return call.call();
        });
    }
}
