package io.jrxe.transport;

import static io.jrxe.testing.Op.ACK;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.testing.Simulation;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.QpType;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A sender whose peer posts receives late, slowly or never. */
class BackPressureTest extends Simulation {
    private static final int MESSAGE = 1024;

    @Test
    void aPeerThatDoesNotReceiveGetsAFewSinglePackets() {
        start(32);
        network.run(ofSeconds(2));
        wire.clear();
        network.run(ofSeconds(10));
        assertThat(sent()).filteredOn(it -> it.op != ACK).hasSizeBetween(5, 11).allMatch(it -> it.psn == 100);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 10, 100, 1000, 10_000})
    void aLateReceiveCostsAboutAsLongAsItWasLate(int millis) {
        start(1);
        network.run(ofMillis(millis));
        b.receive(MESSAGE);
        a.next().check();
        assertThat(network.now()).isLessThan(ofMillis(millis + millis / 2 + 1));
    }

    @Test
    void aSlowReaderIsSentLittleInVain() {
        start(64);
        for (int taken = 0; taken < 64; taken++) {
            b.receive(MESSAGE);
            a.next().check();
        }
        assertThat(a.count(Counter.SENT_PKTS)).isLessThan(4 * 64 * MESSAGE / 256);
    }

    @Test
    void aFiniteCountStillMeansSoManyOfThePeersWaits() {
        setup.rnrRetries = 6;
        setup.rnrTimer = 20;
        start(1);
        assertThat(a.next().status()).isEqualTo(CompletionStatus.RNR_RETRY_EXCEEDED);
        assertThat(network.now()).isBetween(ofNanos(6 * 10_240_000), ofNanos(6 * 10_300_000));
    }

    private void start(int messages) {
        pair(QpType.RC);
        IntStream.range(0, messages).forEach(unused -> a.post(a.request(MESSAGE)));
    }
}
