package io.jrxe.ucma;

import static io.jrxe.cma.CmCounter.CONNECTED;
import static io.jrxe.cma.CmCounter.LOST_CANCEL;
import static io.jrxe.cma.CmCounter.LOST_ERROR;
import static io.jrxe.cma.CmCounter.LOST_RESET;
import static io.jrxe.cma.CmCounter.LOST_TIMEOUT;
import static io.jrxe.cma.CmCounter.OPEN_CONNECTIONS;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.cma.CmCounter;
import io.jrxe.sim.SimulatedNetwork;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.RemoteRegion;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What an operator graphs, and what the log says of a lost connection. */
@SuppressWarnings("FutureReturnValueIgnored")
class MetricsTest extends TwoHosts {
    private static final List<CmCounter> LOSSES = List.of(LOST_TIMEOUT, LOST_RESET, LOST_ERROR, LOST_CANCEL);

    private final Logger logger = Logger.getLogger("io.jrxe");
    private final List<String> logged = new CopyOnWriteArrayList<>();

    @BeforeEach
    void keepLog() {
        logger.setFilter(entry -> !logged.add(entry.getMessage()));
    }

    @AfterEach
    void releaseLog() {
        logger.setFilter(null);
    }

    @Test
    void trafficIsCountedAlikeAtBothEnds() throws InterruptedException {
        network.latency(Duration.ofMillis(1));
        connect();
        Device sender = client.id().device();
        Device receiver = server.id().device();
        for (int i = 0; i < 3; i++) {
            client.send(ByteBuffer.allocate(10_000), TIMEOUT);
        }
        network.run(Duration.ofSeconds(25)); // keepalives are no messages

        assertThat(List.of(sender.counter(Counter.SENT_MESSAGES), receiver.counter(Counter.RCVD_MESSAGES)))
                .containsOnly(3L);
        assertThat(sender.counter(Counter.SENT_BYTES)).isBetween(30_000L, 40_000L);
        assertThat(sender.counter(Counter.SENT_BYTES)).isEqualTo(receiver.counter(Counter.RCVD_BYTES));
        assertThat(sender.counter(Counter.RTT_SUM_US) / sender.counter(Counter.RTT_SAMPLES))
                .isBetween(2000L, 3500L);
        assertThat(sender.counter(Counter.RESENT_PKTS)).isZero();

        network.dropOnce(packet -> packet.payload().length == 77);
        client.send(ByteBuffer.allocate(77), TIMEOUT);
        assertThat(sender.counter(Counter.RESENT_PKTS)).isOne();
    }

    @Test
    void aCloseOrAShutdownIsNoLoss() throws InterruptedException {
        connect();
        client.close();
        connect();
        assertThat(count(OPEN_CONNECTIONS)).isOne();
        server.shutdown(TIMEOUT);
        network.run(Duration.ofMinutes(1));

        assertThat(count(CONNECTED)).isEqualTo(2);
        assertThat(count(OPEN_CONNECTIONS)).isZero();
        assertThat(LOSSES).allMatch(kind -> count(kind) == 0);
        assertThat(logged).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"LOST_TIMEOUT, no ACK", "LOST_RESET, port", "LOST_ERROR, 0x4242", "LOST_CANCEL, cancelled"})
    void aLossIsCountedAndLoggedOnceWithItsCause(CmCounter kind, String cause) throws InterruptedException {
        connect();
        SimulatedNetwork.Rule silence = network.drop(packet -> kind != LOST_ERROR);
        if (kind == LOST_RESET) {
            servers.connectionManager().rxe().close();
            silence.close();
        }
        CompletableFuture<?> read = client.readAsync(new RemoteRegion(0, 0x4242, 8), ByteBuffer.allocate(8));
        if (kind == LOST_CANCEL) {
            read.cancel(false);
        }
        network.run(Duration.ofMinutes(1));

        assertThat(LOSSES).allMatch(each -> count(each) == (each == kind ? 1 : 0));
        assertThat(count(OPEN_CONNECTIONS)).isZero();
        assertThat(logged)
                .filteredOn(line -> line.startsWith("The connection with 192.0.2.1:7471 was lost"))
                .singleElement()
                .asString()
                .contains(cause);
    }

    private long count(CmCounter counter) {
        return clients.connectionManager().counter(counter);
    }
}
