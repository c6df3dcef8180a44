package io.jrxe.ucma;

import static io.jrxe.cma.CmEvent.Type.ADDRESS_RESOLVED;
import static io.jrxe.ucma.Background.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.cma.PortSpace;
import io.jrxe.internal.cma.Tracer.Point;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Linux bug 4: queued work runs on an id that was destroyed. No work here sends a packet. */
class QueuedWorkTest {
    enum Job {
        LOOPBACK_ADDRESS,
        ADDRESS,
        ROUTE,
        MULTICAST
    }

    @AutoClose
    private final LoopbackCm cm = new LoopbackCm(1);

    private final BlockingQueue<CmEvent> events = new LinkedBlockingQueue<>();
    private final CmId id = cm.manager.createId(PortSpace.UDP, events::add);

    @Test
    void closeWaitsForALoopbackResolution() throws InterruptedException {
        closeMarksTheIdAndWaitsForItsWorker(Job.LOOPBACK_ADDRESS, Point.RESOLVING);
    }

    @ParameterizedTest
    @CsvSource({
        "LOOPBACK_ADDRESS, DELIVERING",
        "ADDRESS, RESOLVING",
        "ADDRESS, DELIVERING",
        "ROUTE, RESOLVING",
        "ROUTE, DELIVERING",
        "MULTICAST, RESOLVING",
        "MULTICAST, DELIVERING"
    })
    void closeMarksTheIdAndWaitsForItsWorker(Job job, Point point) throws InterruptedException {
        cm.breakpoint.holdAt(point, prepare(job));

        Background close = Background.start(id::close);
        boolean waited = close.blocksIn("awaitTeardown");
        CmId.State stateMeanwhile = id.state();
        List<CmId> tornDownMeanwhile = List.copyOf(cm.breakpoint.tornDown);
        cm.breakpoint.open();
        close.finishes("close");
        flushWorkers();

        assertThat(cm.logged).as("the worker found its id alive").isEmpty();
        assertThat(waited).as("close waited for the worker").isTrue();
        assertThat(stateMeanwhile).isEqualTo(CmId.State.CLOSED);
        assertThat(tornDownMeanwhile).isEmpty();

        assertThat(events).isEmpty();
        assertThat(cm.breakpoint.tornDown).containsExactly(id);
    }

    @ParameterizedTest
    @EnumSource
    void aWorkerThatRunsFirstReleasesOnlyItsOwnReference(Job job) throws InterruptedException {
        prepare(job).run();
        nextEvent().check();
        flushWorkers();
        assertThat(cm.breakpoint.tornDown).isEmpty();

        id.close();
        assertThat(cm.breakpoint.tornDown).containsExactly(id);
    }

    @Test
    void workThatHasNotBegunIsWithdrawnWithoutAWait() throws InterruptedException {
        CmId ahead = cm.manager.createId(PortSpace.UDP, event -> true);
        cm.breakpoint.holdAt(Point.RESOLVING, () -> ahead.resolveAddress(LoopbackCm.BOUND, PATIENCE));
        id.resolveAddress(LoopbackCm.BOUND, PATIENCE);

        Background.start(id::close).finishes("close");
        cm.breakpoint.open();
        flushWorkers();
        assertThat(events).isEmpty();
    }

    private Runnable prepare(Job job) throws InterruptedException {
        if (job == Job.LOOPBACK_ADDRESS || job == Job.ADDRESS) {
            InetSocketAddress peer = job == Job.ADDRESS ? new InetSocketAddress("192.0.2.1", 1) : LoopbackCm.BOUND;
            return () -> id.resolveAddress(peer, PATIENCE);
        }
        id.resolveAddress(LoopbackCm.BOUND, PATIENCE);
        nextEvent().expect(ADDRESS_RESOLVED);
        return job == Job.ROUTE
                ? id::resolveRoute
                : () -> id.joinSendOnly(new InetSocketAddress("239.1.2.3", 0).getAddress());
    }

    /** Both queues have one thread, so another id's event comes after all earlier work. */
    private void flushWorkers() throws InterruptedException {
        CmId marker = cm.manager.createId(PortSpace.UDP, events::add);
        marker.resolveAddress(LoopbackCm.BOUND, PATIENCE);
        assertThat(nextEvent().id()).isSameAs(marker);
    }

    private CmEvent nextEvent() throws InterruptedException {
        CmEvent event = events.poll(PATIENCE.toSeconds(), TimeUnit.SECONDS);
        assertThat(event).isNotNull();
        return event;
    }
}
