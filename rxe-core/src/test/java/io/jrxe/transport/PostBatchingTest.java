package io.jrxe.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.internal.Internals;
import io.jrxe.internal.sim.Timeline;
import io.jrxe.internal.spi.Link;
import io.jrxe.testing.Side;
import io.jrxe.testing.Simulation;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.SendRequest;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Which posts share a system call. The ACK timer is off, so nothing is ever sent twice by chance. */
class PostBatchingTest extends Simulation {
    private static final int POSTS = 40;
    private static final int BACKLOG = 128;
    private static final Duration BOUND = Duration.ofMillis(2);

    private final Timeline clock = Internals.SIMULATOR.of(network).timeline;
    private final Completion done = new Completion();
    private long sendTakesNs;

    @BeforeEach
    void connect() {
        setup.timeout = 0;
        a = new Side(device("10.0.0.1", this::withSlowSends), QpType.RC);
        b = new Side(device("10.0.0.2"), QpType.RC);
        Side.connect(a, b, setup);
    }

    @Test
    void manyQueuePairsWithShortQueuesShareBatches() {
        List<Side> sides = Stream.generate(() -> a.sibling(builder -> builder.sendDepth(1)))
                .limit(POSTS)
                .toList();
        sides.forEach(side -> Side.connect(side, b.sibling(), setup));
        spin();
        sides.forEach(side -> side.post(side.request(0)));
        a.cq.poll(done);

        assertThat(a.count(Counter.SENT_PKTS)).isEqualTo(POSTS);
        assertThat(a.count(Counter.SEND_CALLS)).isLessThan(POSTS / 4);
    }

    @Test
    void theTimeThatSingleSendsTakeDoesNotKeepThemSingle() {
        sendTakesNs = 500_000;
        for (int i = 0; i < POSTS; i++) {
            a.cq.poll(done);
            a.post(write());
        }
        long before = a.count(Counter.SEND_CALLS);
        for (int i = 0; i < POSTS; i++) {
            a.post(write());
        }
        a.cq.poll(done);

        assertThat(a.count(Counter.SEND_CALLS) - before).isOne();
    }

    @Test
    void aThreadThatWorksThroughABacklogGetsBatchesAndLeavesNothingBehindForLong() {
        completeBacklog();
        long before = a.count(Counter.SEND_CALLS);
        for (int i = 0; i < BACKLOG; i++) {
            assertThat(a.cq.poll(done)).isTrue();
            a.post(write());
        }

        assertThat(a.count(Counter.SEND_CALLS) - before).isLessThan(BACKLOG * 4 / 5);
        assertThat(network.runUntil(() -> b.count(Counter.RCVD_PKTS) == 2 * BACKLOG, BOUND))
                .isTrue();
    }

    @Test
    void oneThatTakesItsTimeOverThemHasNothingHeld() {
        completeBacklog();
        for (int i = 0; i < POSTS; i++) {
            clock.advanceTo(clock.nowNs() + 200_000);
            assertThat(a.cq.poll(done)).isTrue();
            a.post(write());
        }

        assertThat(a.count(Counter.SENT_PKTS)).isEqualTo(BACKLOG + POSTS);
    }

    @Test
    void aLoneQueuePairHoldsNoMoreThanHalfItsQueue() {
        Side lone = a.sibling(builder -> builder.sendDepth(2));
        Side.connect(lone, b.sibling(), setup);
        spin();
        lone.post(lone.request(0));
        lone.post(lone.request(0));

        assertThat(a.count(Counter.SENT_PKTS)).isEqualTo(2);
    }

    @Test
    void aFailureInTheMiddleOfAListLetsThoseBeforeItComplete() {
        sendTakesNs = 5000; // so that the first ACK covers only the first WRITE
        MemoryRegion closed = a.domain.allocate(8);
        spin();
        a.post(write());
        a.post(write(), write(), write().local(closed, 0, 8), write());
        closed.close();
        a.cq.poll(done);
        network.run(Duration.ofMillis(50));

        a.expectCompletions("WRITE 1", "WRITE 2", "WRITE 3", "WRITE 4 LOCAL_PROTECTION_ERROR", "WRITE 5 FLUSHED");
    }

    private void spin() {
        for (int i = 0; i < 100; i++) {
            a.cq.poll(done);
        }
    }

    private void completeBacklog() {
        for (int i = 0; i < BACKLOG; i++) {
            a.post(write());
        }
        network.run(BOUND);
    }

    private SendRequest write() {
        return a.request(8).write(b.region.remote());
    }

    private Link withSlowSends(Link link) {
        return altered(link, (method, arguments, call) -> {
            if (method.equals("send")) {
                clock.advanceTo(clock.nowNs() + sendTakesNs);
            }
            return call.call();
        });
    }
}
