package io.jrxe.ucma;

import static io.jrxe.cma.CmEvent.Type.*;
import static io.jrxe.cma.PortSpace.TCP;
import static io.jrxe.ucma.Background.PATIENCE;
import static io.jrxe.ucma.Background.await;
import static io.jrxe.ucma.Background.awaitUntil;
import static io.jrxe.ucma.Rig.next;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.cma.CmCounter;
import io.jrxe.cma.CmId;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What a callback that blocks or throws can hold up, and what it cannot. */
class BlockedCallbackTest {
    @AutoClose
    private final Rig rig = new Rig(2);

    private final CompletableFuture<Void> release = new CompletableFuture<>();
    private final AtomicInteger blocked = new AtomicInteger();

    @AfterEach
    void releaseCallbacks() {
        release.complete(null);
    }

    @Test
    void oneBlockedCallbackLeavesOtherIdsAloneAndCloseWaitsForIt() {
        CmId stuck = block();
        awaitUntil(() -> blocked.get() == 1, "the callback");
        rig.manager.listen(TCP, Rig.BOUND, 0, event -> false);
        rig.request(rig.device);
        next(rig.clients, REJECTED);

        Background close = Background.start(stuck::close);
        assertThat(close.blocksIn("awaitCallback")).isTrue();
        release.complete(null);
        close.finishes("close");
    }

    @Test
    void aFullPoolStopsNeitherMessagesNorTimersNorTheAddressQueue() {
        block();
        block();
        CmId third = block();
        awaitUntil(() -> blocked.get() == 2 && third.state() == CmId.State.ADDRESS_RESOLVED, "the address queue");

        rig.request(rig.device);
        assertThat(next(rig.clients, REJECTED).status()).isEqualTo(8);

        rig.manager.listen(TCP, Rig.BOUND, 0, event -> true);
        third.resolveRoute();
        awaitUntil(() -> third.state() == CmId.State.ROUTE_RESOLVED, "the route");
        third.connect(rig.offer(), PATIENCE);
        awaitUntil(() -> rig.manager.counter(CmCounter.RESENT) > 0, "a timer");
        assertThat(blocked).hasValue(2);
    }

    @Test
    void aCallbackThatThrowsClosesOnlyItsId() {
        CmId bystander = rig.manager.createId(TCP, event -> true);
        CmId thrower = rig.manager.createId(TCP, event -> {
            throw new AssertionError("a bug in the application");
        });
        thrower.resolveAddress(Rig.BOUND, PATIENCE);

        awaitUntil(() -> rig.gate.tornDown.contains(thrower), "the teardown");
        assertThat(rig.logged.remove()).hasMessage("a bug in the application");
        assertThat(bystander.state()).isEqualTo(CmId.State.IDLE);
    }

    @Test
    void twoCallbacksMayCloseEachOther() {
        Phaser bothInside = new Phaser(2);
        CmId[] ids = new CmId[2];
        for (int i = 0; i < 2; i++) {
            int other = 1 - i;
            ids[i] = rig.manager.createId(TCP, event -> {
                bothInside.arriveAndAwaitAdvance();
                ids[other].close();
                return true;
            });
        }
        ids[0].resolveAddress(Rig.BOUND, PATIENCE);
        ids[1].resolveAddress(Rig.BOUND, PATIENCE);

        awaitUntil(() -> rig.manager.counter(CmCounter.OPEN_IDS) == 0, "both teardowns");
    }

    private CmId block() {
        CmId id = rig.manager.createId(TCP, event -> {
            blocked.incrementAndGet();
            await(release, "the test");
            return true;
        });
        id.setPeerUdpPort(rig.device.address().getPort());
        id.resolveAddress(Rig.BOUND, PATIENCE);
        return id;
    }
}
