package io.jrxe.ucma;

import static io.jrxe.cma.CmEvent.Type.*;
import static io.jrxe.cma.PortSpace.TCP;
import static io.jrxe.ucma.Rig.next;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.cma.CmCounter;
import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.internal.cma.CmaAccess;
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
    private final Rig rig = new Rig(2);

    private final List<CmEvent> events = new CopyOnWriteArrayList<>();

    @ParameterizedTest
    @CsvSource({"RETURN_FALSE, false", "CLOSE, false", "THROW, false", "RETURN_FALSE, true"})
    void aRefusedIdIsTornDownWithNoHandlerLock(Refusal refusal, boolean wildcard) {
        CmId listener = rig.manager.listen(TCP, wildcard ? Rig.WILDCARD : Rig.BOUND, 0, event -> {
            events.add(event);
            return events.size() == 1 ? refuse(event.id(), refusal) : accept(event);
        });

        CmId refused = rig.gate.holdAt(Point.TEARING_DOWN, () -> rig.request(rig.device));
        Background other = Background.start(() -> CmaAccess.get().betweenEvents(listener, () -> {}));
        boolean locked = other.blocksIn("lockChecked");
        rig.gate.open();

        assertThat(locked).as("the listener's lock was held during teardown").isFalse();
        assertThat(next(rig.clients, REJECTED).status()).isEqualTo(28);
        rig.connect(rig.device);
        assertThat(events).filteredOn(event -> event.id().equals(refused)).hasSize(1);
        assertThat(rig.logged).hasSize(refusal == Refusal.THROW ? 1 : 0);
        rig.logged.clear();
    }

    @Test
    void soIsOneThatLosesItsDeviceBeforeItsCallback() {
        Device doomed = rig.openDevice();
        rig.manager.listen(TCP, Rig.WILDCARD, 0, event -> events.add(event) && accept(event));
        rig.gate.holdAt(Point.DELIVERING, () -> rig.request(doomed));
        doomed.close();
        rig.gate.open();

        assertThat(next(rig.clients, REJECTED).status()).isEqualTo(28);
        rig.connect(rig.device);
        assertThat(events).allMatch(event -> event.id().device().equals(rig.device));
        assertThat(rig.manager.counter(CmCounter.OPEN_IDS)).isEqualTo(2);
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
            event.id().accept(rig.offer());
        }
        return true;
    }
}
