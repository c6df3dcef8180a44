package io.jrxe.ucma;

import static io.jrxe.cma.CmEvent.Type.*;
import static io.jrxe.cma.PortSpace.TCP;
import static io.jrxe.ucma.Background.PATIENCE;
import static io.jrxe.ucma.LoopbackCm.next;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.internal.cma.CmInternals;
import io.jrxe.internal.cma.Tracer.Point;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Linux bug 1: an id migrates while its event is on the way to the old file. */
class MigrationTest {
    @AutoClose
    private final LoopbackCm cm = new LoopbackCm(2);

    private final EventFile first = EventFile.open(cm.manager);
    private final EventFile second = EventFile.open(cm.manager);

    @Test
    void anEventInFlightFollowsItsId() {
        CmId id = first.createId(TCP);
        migrateDuring(id, () -> id.resolveAddress(LoopbackCm.BOUND, PATIENCE), ADDRESS_RESOLVED);

        id.resolveRoute();
        next(second, ROUTE_RESOLVED);
        first.createId(TCP).resolveAddress(LoopbackCm.BOUND, PATIENCE);
        next(first, ADDRESS_RESOLVED);
    }

    @Test
    void aRequestInFlightFollowsItsWildcardListener() {
        CmId listener = first.listen(TCP, LoopbackCm.WILDCARD, 0);
        CmEvent request = migrateDuring(listener, () -> cm.request(cm.device), CONNECT_REQUEST);

        request.id().accept(cm.offer());
        next(cm.clients, CONNECT_RESPONSE).id().establish();
        next(second, ESTABLISHED);
    }

    private CmEvent migrateDuring(CmId id, Runnable cause, CmEvent.Type type) {
        cm.breakpoint.holdAt(Point.FILE_CHOSEN, cause);
        Background migration = Background.start(() -> second.migrate(id));
        boolean waited = migration.blocksIn("betweenEvents");
        cm.breakpoint.open();
        migration.finishes("the migration");

        CmInternals.ID.of(id).events.betweenEvents(() -> {}); // The handler has returned.
        assertThat(cm.validator.drainReports())
                .as("the handler unlocked what it had locked")
                .isEmpty();
        assertThat(first.poll()).as("the event stayed on the old file").isNull();
        assertThat(waited).as("the migration waited for the handler lock").isTrue();
        CmEvent event = next(second, type);
        assertThat(second.poll()).isNull();
        return event;
    }
}
