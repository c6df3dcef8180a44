package io.jrxe.ucma;

import static io.jrxe.cma.CmEvent.Type.*;
import static io.jrxe.cma.PortSpace.TCP;
import static io.jrxe.ucma.LoopbackCm.next;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.cma.CmCounter;
import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.internal.cma.CmInternals;
import io.jrxe.internal.cma.Tracer.Point;
import io.jrxe.verbs.Device;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Linux bug 3: a refused request's id is destroyed under the listener's handler lock. */
class DeferredDestroyTest {
    enum Refusal {
        RETURN_FALSE,
        CLOSE,
        THROW
    }

    @AutoClose
    private final LoopbackCm cm = new LoopbackCm(2);

    private final List<CmEvent> events = new CopyOnWriteArrayList<>();

    @ParameterizedTest
    @CsvSource({"RETURN_FALSE, false", "CLOSE, false", "THROW, false", "RETURN_FALSE, true"})
    void aRefusedIdIsTornDownWithNoHandlerLock(Refusal refusal, boolean wildcard) {
        CmId listener = cm.manager.listen(TCP, wildcard ? LoopbackCm.WILDCARD : LoopbackCm.BOUND, 0, event -> {
            events.add(event);
            return events.size() == 1 ? refuse(event.id(), refusal) : accept(event);
        });

        CmId refused = cm.breakpoint.holdAt(Point.TEARING_DOWN, () -> cm.request(cm.device));
        Background other =
                Background.start(() -> CmInternals.ID.of(listener).events.betweenEvents(() -> {}));
        boolean locked = other.blocksIn("lockChecked");
        cm.breakpoint.open();

        assertThat(locked).as("the listener's lock was held during teardown").isFalse();
        assertThat(next(cm.clients, REJECTED).status()).isEqualTo(28);
        cm.connect(cm.device);
        assertThat(events).filteredOn(event -> event.id().equals(refused)).hasSize(1);
        assertThat(cm.logged).hasSize(refusal == Refusal.THROW ? 1 : 0);
        cm.logged.clear();
    }

    @Test
    void soIsOneThatLosesItsDeviceBeforeItsCallback() {
        Device doomed = cm.openDevice();
        cm.manager.listen(TCP, LoopbackCm.WILDCARD, 0, event -> events.add(event) && accept(event));
        cm.breakpoint.holdAt(Point.DELIVERING, () -> cm.request(doomed));
        doomed.close();
        cm.breakpoint.open();

        assertThat(next(cm.clients, REJECTED).status()).isEqualTo(28);
        cm.connect(cm.device);
        assertThat(events).allMatch(event -> event.id().device().equals(cm.device));
        assertThat(cm.manager.counter(CmCounter.OPEN_IDS)).isEqualTo(2);
    }

    private static boolean refuse(CmId id, Refusal refusal) {
        if (refusal == Refusal.THROW) {
            throw new IllegalStateException("the set-up failed");
        } else if (refusal == Refusal.CLOSE) {
            id.close();
        }
        return refusal == Refusal.CLOSE;
    }

    private boolean accept(CmEvent event) {
        if (event.type() == CONNECT_REQUEST) {
            event.id().accept(cm.offer());
        }
        return true;
    }
}
