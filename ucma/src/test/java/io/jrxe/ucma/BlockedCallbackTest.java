package io.jrxe.ucma;

import static io.jrxe.cma.CmEvent.Type.*;
import static io.jrxe.cma.PortSpace.TCP;
import static io.jrxe.ucma.Background.PATIENCE;
import static io.jrxe.ucma.Background.await;
import static io.jrxe.ucma.Background.awaitUntil;
import static io.jrxe.ucma.LoopbackCm.next;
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
    private final LoopbackCm cm = new LoopbackCm(2);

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
        cm.manager.listen(TCP, LoopbackCm.BOUND, 0, event -> false);
        cm.request(cm.device);
        next(cm.clients, REJECTED);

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

        cm.request(cm.device);
        assertThat(next(cm.clients, REJECTED).status()).isEqualTo(8);

        cm.manager.listen(TCP, LoopbackCm.BOUND, 0, event -> true);
        third.resolveRoute();
        awaitUntil(() -> third.state() == CmId.State.ROUTE_RESOLVED, "the route");
        third.connect(cm.offer(), PATIENCE);
        awaitUntil(() -> cm.manager.counter(CmCounter.RESENT) > 0, "a timer");
        assertThat(blocked).hasValue(2);
    }

    @Test
    void aCallbackThatThrowsClosesOnlyItsId() {
        CmId bystander = cm.manager.createId(TCP, event -> true);
        CmId thrower = cm.manager.createId(TCP, event -> {
            throw new AssertionError("a bug in the application");
        });
        thrower.resolveAddress(LoopbackCm.BOUND, PATIENCE);

        awaitUntil(() -> cm.breakpoint.tornDown.contains(thrower), "the teardown");
        assertThat(cm.logged.remove()).hasMessage("a bug in the application");
        assertThat(bystander.state()).isEqualTo(CmId.State.IDLE);
    }

    @Test
    void twoCallbacksMayCloseEachOther() {
        Phaser bothInside = new Phaser(2);
        CmId[] ids = new CmId[2];
        for (int i = 0; i < 2; i++) {
            int other = 1 - i;
            ids[i] = cm.manager.createId(TCP, event -> {
                bothInside.arriveAndAwaitAdvance();
                ids[other].close();
                return true;
            });
        }
        ids[0].resolveAddress(LoopbackCm.BOUND, PATIENCE);
        ids[1].resolveAddress(LoopbackCm.BOUND, PATIENCE);

        awaitUntil(() -> cm.manager.counter(CmCounter.OPEN_IDS) == 0, "both teardowns");
    }

    private CmId block() {
        CmId id = cm.manager.createId(TCP, event -> {
            blocked.incrementAndGet();
            await(release, "the test");
            return true;
        });
        id.setPeerUdpPort(cm.device.address().getPort());
        id.resolveAddress(LoopbackCm.BOUND, PATIENCE);
        return id;
    }
}
