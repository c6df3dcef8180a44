package io.jrxe.internal.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jrxe.internal.Internals;
import io.jrxe.lockdep.LockReport;
import io.jrxe.lockdep.LockValidator;
import io.jrxe.testing.Side;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class WorkQueueTest {
    private static final long AN_HOUR_NS = Duration.ofHours(1).toNanos();

    private final LockValidator validator = LockValidator.create();
    private final Scheduler scheduler = new SystemScheduler();
    private final WorkQueue ordered = new WorkQueue("ordered", 1, 3, scheduler, Internals.LOCKDEP.of(validator));
    private final WorkQueue pooled = new WorkQueue("pooled", 2, 100, scheduler, Internals.LOCKDEP.of(validator));
    private final List<String> log = new CopyOnWriteArrayList<>();
    private final Semaphore started = new Semaphore(0);
    private final Semaphore resume = new Semaphore(0);

    @AfterEach
    void closeAll() {
        ordered.close();
        pooled.close();
        scheduler.close();
        assertThat(validator.drainReports()).isEmpty();
    }

    @Test
    void anOrderedQueueKeepsOrderMergesAndIsBounded() {
        start(paused(ordered));
        WorkItem first = logging(ordered, "first");
        assertThat(first.enqueue()).isTrue();
        assertThat(logging(ordered, "second").enqueue()).isTrue();
        assertThat(logging(ordered, "third").enqueue()).isTrue();
        assertThat(first.enqueue()).isFalse();
        assertThatThrownBy(logging(ordered, "fourth")::enqueue)
                .isInstanceOf(RejectedExecutionException.class)
                .hasMessageContaining("ordered is full");

        resume.release();
        awaitSize(ordered, 0);
        assertThat(log).containsExactly("paused", "first", "second", "third");
    }

    @Test
    void anItemNeverRunsBesideItselfAndDoesNotHoldUpOthers() {
        WorkItem work = start(paused(pooled));
        for (int i = 0; i < 200; i++) {
            assertThat(work.enqueue()).isEqualTo(i == 0);
        }
        WorkItem other = logging(pooled, "other");
        other.enqueue();
        awaitSize(pooled, 2);
        assertThat(started.availablePermits()).isZero();
        assertThat(pooled.size()).isEqualTo(2);

        resume.release(2);
        awaitSize(pooled, 0);
        assertThat(log).containsExactly("other", "paused", "paused");
    }

    @Test
    void aDelayEndsByItselfOrByEnqueue() {
        WorkItem work = logging(ordered, "run");
        assertThat(work.enqueueAfter(AN_HOUR_NS)).isTrue();
        assertThat(work.enqueueAfter(1)).isFalse();
        assertThat(log).isEmpty();
        assertThat(work.enqueue()).isFalse();
        awaitSize(ordered, 0);
        assertThat(log).hasSize(1);

        ordered.newWork("timed", started::release).enqueueAfter(1000);
        started.acquireUninterruptibly();
    }

    @Test
    void cancelWithdrawsADueOrDelayedRun() {
        start(paused(ordered));
        WorkItem work = logging(ordered, "cancelled");
        work.enqueue();
        assertThat(work.cancel()).isTrue();
        work.enqueueAfter(AN_HOUR_NS);
        assertThat(work.cancel()).isTrue();
        assertThat(work.cancel()).isFalse();

        resume.release();
        awaitSize(ordered, 0);
        assertThat(log).containsExactly("paused");
        assertThat(ordered.size()).isZero();
    }

    @Test
    void closeLetsDueRunsFinishAndDropsTheRest() {
        start(paused(ordered));
        logging(ordered, "due").enqueue();
        logging(ordered, "delayed").enqueueAfter(AN_HOUR_NS);
        ordered.close();
        assertThat(logging(ordered, "late").enqueue()).isFalse();

        resume.release();
        awaitSize(ordered, 0);
        assertThat(log).containsExactly("paused", "due");
        assertThat(ordered.size()).isZero();
    }

    @Test
    void aTaskThatThrowsHarmsNoOther() {
        ordered.newWork("broken", () -> Integer.parseInt("expected by the test"))
                .enqueue();
        logging(ordered, "next").enqueue();
        awaitSize(ordered, 0);
        assertThat(log).containsExactly("next");
    }

    @Test
    void workThatKeepsALockIsReported() {
        pooled.newWork("leaky", validator.newLock("app")::lock).enqueue();
        awaitSize(pooled, 0);
        assertOnlyReport(LockReport.Kind.UNBALANCED, "app");
    }

    /** Waits until all but this many runs have ended. */
    private static void awaitSize(WorkQueue queue, int size) {
        Side.spinUntil(() -> queue.size() == size);
    }

    private WorkItem logging(WorkQueue queue, String kind) {
        return queue.newWork(kind, () -> log.add(kind));
    }

    private WorkItem paused(WorkQueue queue) {
        return queue.newWork("paused", () -> {
            started.release();
            resume.acquireUninterruptibly();
            log.add("paused");
        });
    }

    private WorkItem start(WorkItem work) {
        work.enqueue();
        started.acquireUninterruptibly();
        return work;
    }

    private void assertOnlyReport(LockReport.Kind kind, String... lockClasses) {
        assertThat(validator.drainReports()).singleElement().satisfies(report -> {
            assertThat(report.kind()).isEqualTo(kind);
            assertThat(report.lockClasses()).containsExactly(lockClasses);
        });
    }
}
