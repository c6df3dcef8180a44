package io.jrxe.internal.work;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jrxe.lockdep.CheckedLock;
import io.jrxe.lockdep.LockReport;
import io.jrxe.lockdep.LockValidator;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class WorkQueueTest {
    private static final long AN_HOUR_NS = Duration.ofHours(1).toNanos();

    private final LockValidator validator = LockValidator.create();
    private final Scheduler scheduler = new SystemScheduler();
    private final WorkQueue ordered = new WorkQueue("ordered", 1, 3, scheduler, validator);
    private final WorkQueue pooled = new WorkQueue("pooled", 2, 100, scheduler, validator);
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
        ordered.flush();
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
        other.flush();
        assertThat(started.availablePermits()).isZero();
        assertThat(pooled.size()).isEqualTo(2);

        resume.release(2);
        work.flush();
        assertThat(log).containsExactly("other", "paused", "paused");
    }

    @Test
    void aDelayEndsByItselfOrByEnqueueOrFlush() {
        WorkItem work = logging(ordered, "run");
        assertThat(work.enqueueAfter(AN_HOUR_NS)).isTrue();
        assertThat(work.enqueueAfter(1)).isFalse();
        ordered.flush();
        assertThat(log).isEmpty();
        assertThat(work.enqueue()).isFalse();
        ordered.flush();
        assertThat(log).hasSize(1);

        work.enqueueAfter(AN_HOUR_NS);
        work.flush();
        assertThat(log).hasSize(2);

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
        assertThat(work.cancelAndWait()).isTrue();
        assertThat(work.cancel()).isFalse();

        resume.release();
        ordered.flush();
        assertThat(log).containsExactly("paused");
        assertThat(ordered.size()).isZero();
    }

    @Test
    void aWaitingCancelOutlastsTheRunAndRefusesNewOnes() throws Exception {
        WorkItem work = start(paused(pooled));
        FutureTask<List<String>> logAfterCancel = new FutureTask<>(() -> {
            work.cancelAndWait();
            return List.copyOf(log);
        });
        Thread canceller = new Thread(logAfterCancel);
        canceller.start();
        while (canceller.isAlive() && canceller.getState() != Thread.State.TIMED_WAITING) {
            Thread.onSpinWait();
        }
        assertThat(work.enqueue()).isFalse();

        resume.release();
        assertThat(logAfterCancel.get()).containsExactly("paused");
    }

    @Test
    void closeLetsDueRunsFinishAndDropsTheRest() {
        start(paused(ordered));
        logging(ordered, "due").enqueue();
        logging(ordered, "delayed").enqueueAfter(AN_HOUR_NS);
        ordered.close();
        assertThat(logging(ordered, "late").enqueue()).isFalse();

        resume.release();
        ordered.flush();
        assertThat(log).containsExactly("paused", "due");
        assertThat(ordered.size()).isZero();
    }

    @Test
    void aTaskThatThrowsHarmsNoOther() {
        ordered.newWork("broken", () -> Integer.parseInt("expected by the test"))
                .enqueue();
        logging(ordered, "next").enqueue();
        ordered.flush();
        assertThat(log).containsExactly("next");
    }

    @Test
    void waitingForAKindOfWorkUnderItsLockIsACycleEvenWhenIdle() {
        CheckedLock lock = lockTakenByWorkOn(pooled);
        lock.lock();
        logging(pooled, "other").flush();
        assertThat(validator.drainReports()).isEmpty();
        logging(pooled, "locker").cancelAndWait();
        lock.unlock();
        assertOnlyReport(LockReport.Kind.CYCLE, "app", "work locker");
    }

    @Test
    void onAnOrderedQueueAFlushOfOneItemWaitsForTheQueue() {
        CheckedLock lock = lockTakenByWorkOn(ordered);
        lock.lock();
        logging(ordered, "other").flush();
        lock.unlock();
        assertOnlyReport(LockReport.Kind.CYCLE, "app", "workqueue ordered");
    }

    @Test
    void workThatWaitsForItselfIsRefused() {
        AtomicReference<WorkItem> self = new AtomicReference<>();
        CompletableFuture<Void> begin = new CompletableFuture<>();
        CompletableFuture<Void> outcome = begin.thenRun(() -> self.get().flush());
        self.set(pooled.newWork("selfish", () -> begin.complete(null)));
        self.get().enqueue();
        pooled.flush();
        assertThatThrownBy(outcome::join).hasCauseInstanceOf(IllegalStateException.class);
        assertOnlyReport(LockReport.Kind.RECURSION, "work selfish");
    }

    @Test
    void workThatKeepsALockIsReported() {
        pooled.newWork("leaky", validator.newLock("app")::lock).enqueue();
        pooled.flush();
        assertOnlyReport(LockReport.Kind.UNBALANCED, "app");
    }

    private CheckedLock lockTakenByWorkOn(WorkQueue queue) {
        CheckedLock lock = validator.newLock("app");
        WorkItem work = queue.newWork("locker", () -> {
            lock.lock();
            lock.unlock();
        });
        work.enqueue();
        work.flush();
        return lock;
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
