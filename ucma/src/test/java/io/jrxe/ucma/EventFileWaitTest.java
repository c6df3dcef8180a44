package io.jrxe.ucma;

import static io.jrxe.cma.CmEvent.Type.*;
import static io.jrxe.cma.PortSpace.TCP;
import static io.jrxe.ucma.Background.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Threads that wait on an event file. */
class EventFileWaitTest {
    private static final Duration FOR_EVER = Duration.ofSeconds(Long.MAX_VALUE);

    @AutoClose
    private final LoopbackCm cm = new LoopbackCm(2);

    private final EventFile file = EventFile.open(cm.manager);
    private final CmId id = file.createId(TCP);

    @Test
    void aSelectorSeesTheFileWhileEventsWait() throws IOException {
        try (Selector selector = Selector.open()) {
            file.selectable().register(selector, SelectionKey.OP_READ);
            assertThat(selector.selectNow()).isZero();
            id.resolveAddress(LoopbackCm.BOUND, PATIENCE);
            assertThat(selector.select(key -> {}, PATIENCE.toMillis())).isEqualTo(1);
            assertThat(selector.selectNow(key -> {})).isEqualTo(1);

            assertThat(file.poll().type()).isEqualTo(ADDRESS_RESOLVED);
            assertThat(selector.selectNow(key -> {})).isZero();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"file", "manager", "rxe"})
    void closingWakesAReader(String what) {
        Background reader =
                Background.start(() -> assertThatIllegalStateException().isThrownBy(() -> file.await(FOR_EVER)));
        assertThat(reader.blocksIn("awaitReadable")).isTrue();
        switch (what) {
            case "file" -> file.close();
            case "manager" -> cm.manager.close();
            default -> cm.rxe.close();
        }
        reader.finishes("the reader");
    }

    @Test
    void anInterruptEndsARead() {
        Background reader = Background.start(
                () -> assertThatThrownBy(() -> file.await(FOR_EVER)).isInstanceOf(InterruptedException.class));
        assertThat(reader.blocksIn("awaitReadable")).isTrue();
        reader.interrupt();
        reader.finishes("the reader");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void closeAndMigrateWaitForAnotherThreadsAcknowledgement(boolean migrate) throws InterruptedException {
        id.resolveAddress(LoopbackCm.BOUND, PATIENCE);
        CmEvent event = file.await(PATIENCE);

        Background other =
                Background.start(migrate ? () -> EventFile.open(cm.manager).migrate(id) : id::close);
        assertThat(other.blocksIn("awaitReaders")).isTrue();
        file.acknowledge(event);
        other.finishes("the wait for the acknowledgement");
    }

    @Test
    void aReaderDoesNotWaitForItself() {
        id.resolveAddress(LoopbackCm.BOUND, PATIENCE);
        Background reader = Background.start(() -> file.await(PATIENCE).id().close());
        assertThat(reader.blocksIn("awaitReaders")).isFalse();
        reader.finishes("the reader");
    }

    @Test
    void anIdClosedByAnotherThreadInMidConnectRefusesItsPeerOnce() {
        file.listen(TCP, LoopbackCm.BOUND, 0);
        CmId client = cm.request(cm.device);
        LoopbackCm.next(file, CONNECT_REQUEST);

        Background.start(client::close).finishes("close");
        assertThat(LoopbackCm.next(file, REJECTED).status()).isEqualTo(4);
        assertThat(cm.clients.poll()).isNull();
    }
}
