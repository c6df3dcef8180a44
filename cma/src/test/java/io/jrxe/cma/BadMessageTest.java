package io.jrxe.cma;

import static io.jrxe.cma.CmEvent.Type.*;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.cma.CmNetwork.Pair;
import io.jrxe.internal.mad.Bytes;
import io.jrxe.internal.mad.CmMessage;
import io.jrxe.internal.mad.CmMessage.Drep;
import io.jrxe.internal.mad.CmMessage.Dreq;
import io.jrxe.internal.mad.CmMessage.Ids;
import io.jrxe.internal.mad.CmMessage.Rej;
import io.jrxe.internal.mad.CmMessage.Rep;
import io.jrxe.internal.mad.CmMessage.Req;
import io.jrxe.internal.mad.CmMessage.Rtu;
import io.jrxe.internal.mad.Mad;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the CM does with messages that are wrong, stale, from the wrong place, or too many. */
class BadMessageTest {
    @AutoClose
    private final CmNetwork fabric =
            CmNetwork.standard(limits -> limits.maxHalfOpen(8).maxTimewait(4));

    private final CmHost server = fabric.server;
    private final EventRecorder listener = server.listen();
    private final RawMadPeer rawPeer = new RawMadPeer(fabric);

    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "port, 15, 1, 8",
        "port space, 13, 17, 8",
        "transport, 43, 2, 9",
        "P_Key, 49, 0, 12",
        "MTU of zero, 50, 0, 26",
        "MTU past 4096, 50, 96, 26",
        "local GID, 71, 2, 12",
        "remote GID, 87, 11, 12",
        "alternate path, 97, 1, 18",
        "header version, 140, 1, 28",
        "IP version, 141, 80, 28",
        "header source, 159, 2, 12",
        "header destination, 175, 11, 12"
    })
    void aBadFieldIsRejectedWithItsReasonAndCostsNoState(String field, int offset, byte value, int reason) {
        byte[] request = Mad.encode(rawPeer.request(1, 17)).array();
        request[24 + offset] = value;

        assertThat(reasons(rawPeer.send(RawMadPeer.ADDRESS, request))).as(field).containsExactly(reason);
        assertThat(listener.events).isEmpty();
        fabric.assertNoSessions();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 24, 255, 257, 1024})
    void aDatagramOfAnotherLengthDoesNotHarmQp1(int length) {
        byte[] datagram = Arrays.copyOf(Mad.encode(rawPeer.request(1, 17)).array(), length);
        assertThat(rawPeer.send(RawMadPeer.ADDRESS, datagram)).isEmpty();
        fabric.establish(listener);
        assertThat(listener.events).hasSize(1);
    }

    @Test
    void theRightIdsFromTheWrongAddressChangeNothing() throws InterruptedException {
        Pair pair = fabric.establish(listener);
        Ids ids = fabric.sent(Rtu.class).get(0).ids();
        Dreq disconnect = new Dreq(ids, pair.server().queuePair().number());

        assertThat(rawPeer.send(disconnect)).isEmpty();
        assertThat(rawPeer.send(new Rej(ids, 2, 28, Bytes.EMPTY, Bytes.EMPTY))).isEmpty();
        assertThat(server.counter(CmCounter.WRONG_SOURCE)).isEqualTo(2);
        InetSocketAddress client = fabric.client.device.address();
        rawPeer.send(
                client,
                Mad.encode(new Dreq(ids, disconnect.remoteQpNumber() ^ 1)).array());
        fabric.assertWrites(pair.client());
        assertThat(pair.server().types()).containsExactly(ESTABLISHED);

        rawPeer.send(client, Mad.encode(disconnect).array());
        pair.server().next(DISCONNECTED);
    }

    @Test
    void aQueuePairOfferedTwiceEndsItsOlderConnection() {
        rawPeer.send(rawPeer.request(1, 17));
        EventRecorder older = server.accept(listener.nextRequest());
        fabric.network.run(Duration.ofMillis(1));
        rawPeer.send(new Rtu(rawPeer.heard.get(0).ids().swapped()));
        older.next(ESTABLISHED);

        List<CmMessage> answers = rawPeer.send(rawPeer.request(2, 17));
        assertThat(reasons(answers)).containsExactly(10);
        assertThat(answers.get(0)).isInstanceOf(Dreq.class);

        rawPeer.send(new Drep(answers.get(0).ids().swapped()));
        older.next(DISCONNECTED);
        rawPeer.send(rawPeer.request(3, 17));
        listener.nextRequest();
    }

    @Test
    void aDisconnectOfNothingIsConfirmed() {
        assertThat(rawPeer.send(new Dreq(new Ids(9, 1, 2), 17))).containsExactly(new Drep(new Ids(9, 2, 1)));
    }

    @Test
    void halfOpenConnectionsAreLimitedAndExpire() throws InterruptedException {
        Pair live = fabric.establish(listener);
        IntStream.rangeClosed(1, 20).forEach(i -> rawPeer.send(rawPeer.request(i, i)));

        assertThat(server.counter(CmCounter.HALF_OPEN)).isEqualTo(8);
        assertThat(reasons(rawPeer.heard)).hasSize(12).containsOnly(3);
        fabric.assertWrites(live.client());

        fabric.settle();
        IntStream.range(0, 8).forEach(i -> listener.nextRequest().next(UNREACHABLE));
        fabric.establish(listener);
    }

    @Test
    void timewaitIsLimited() {
        listener.reaction = event -> false;
        IntStream.rangeClosed(1, 20).forEach(i -> rawPeer.send(rawPeer.request(i, i)));

        assertThat(server.counter(CmCounter.TIMEWAIT)).isEqualTo(4);
        assertThat(server.counter(CmCounter.TIMEWAIT_CUT_SHORT)).isEqualTo(16);
        assertThat(server.counter(CmCounter.TIMERS)).isEqualTo(4);
    }

    @Test
    void everyBitOfCommIdsAndFirstPsnsVaries() {
        IntStream.range(0, 64).forEach(i -> fabric.establish(listener));

        assertRandom(fabric.sent(Req.class).stream().mapToInt(req -> req.ids().local()), 32);
        assertRandom(fabric.sent(Rep.class).stream().mapToInt(rep -> rep.ids().local()), 32);
        assertRandom(fabric.sent(Req.class).stream().mapToInt(req -> req.qp().psn()), 24);
        assertRandom(fabric.sent(Rep.class).stream().mapToInt(rep -> rep.qp().psn()), 24);
    }

    /** A counter, also one that is offset or masked, flips its high bits rarely and its lowest always. */
    private static void assertRandom(IntStream numbers, int bits) {
        int[] all = numbers.toArray();
        for (int bit = 0; bit < bits; bit++) {
            int mask = 1 << bit;
            assertThat(IntStream.range(1, all.length).filter(i -> ((all[i] ^ all[i - 1]) & mask) != 0))
                    .hasSizeBetween(12, 51);
        }
    }

    private static List<Integer> reasons(List<CmMessage> messages) {
        return messages.stream()
                .filter(Rej.class::isInstance)
                .map(message -> ((Rej) message).reason())
                .toList();
    }
}
