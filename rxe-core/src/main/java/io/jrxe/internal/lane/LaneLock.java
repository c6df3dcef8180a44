package io.jrxe.internal.lane;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.lockdep.Lockdep;
import io.jrxe.internal.lockdep.TrackedLock;
import io.jrxe.internal.runtime.CloseOnce;
import io.jrxe.internal.runtime.Failures;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A lane's one lock. No other lane's is taken under it, and foreign code is put off until it has been released. So are wake-ups, since a woken
 * thread wants the lock next. None of its methods throws, even when the heap is full.
 */
final class LaneLock {
    private static final Failures FAILURES = new Failures("A completion handler, or its executor, failed");

    /** Most holds are shorter than a park. Row: {@code endpoint-general callers-4}. */
    private static final int SPINS_BEFORE_PARKING = 200;

    private final TrackedLock lock;
    private final AtomicInteger contenders = new AtomicInteger();
    private final Chain wakeUps = new Chain();
    private final Chain tasks = new Chain();

    LaneLock(Lockdep lockdep) {
        lock = lockdep.newFairLock("device.lane");
    }

    void lock() {
        if (!lock.tryLock()) {
            contend();
        }
    }

    /** For a thread that spins: it holds the lock nearly all the time, and would starve everyone else. */
    void lockAfterOthers() {
        for (int i = 0; contenders.get() > 0; i++) {
            if (i == SPINS_BEFORE_PARKING) {
                lock.lockAgain();
                return;
            }
            Thread.onSpinWait();
        }
        lock();
    }

    /** Whether a thread, a task or a wake-up is waiting for the lock to be released. */
    boolean isWanted() {
        return wakeUps.first != null || hasTasks() || contenders.get() > 0;
    }

    boolean hasTasks() {
        return tasks.first != null;
    }

    void defer(Deferred task) {
        tasks.add(task);
    }

    /** These go before the tasks, which may take any time. */
    void deferWakeUp(Deferred wakeUp) {
        wakeUps.add(wakeUp);
    }

    void unlock() {
        if (wakeUps.first == null && tasks.first == null) {
            lock.unlock();
        } else {
            unlockAndRun();
        }
    }

    @DontInline
    private void unlockAndRun() {
        Deferred firstWakeUp = wakeUps.take();
        Deferred firstTask = tasks.take();
        lock.unlock();
        runAll(firstWakeUp);
        if (firstTask != null) {
            CloseOnce.runCallback(firstTask, LaneLock::runAll);
        }
    }

    @DontInline
    private void contend() {
        contenders.incrementAndGet();
        try {
            for (int i = 0; i < SPINS_BEFORE_PARKING; i++) {
                Thread.onSpinWait();
                if (lock.tryLock()) {
                    return;
                }
            }
            lock.lockAgain();
        } finally {
            contenders.decrementAndGet();
        }
    }

    /** Whoever happened to hold the lock must not suffer for another's handler. */
    private static void runAll(@Nullable Deferred first) {
        for (Deferred task = first; task != null; ) {
            Deferred next = task.next;
            task.next = null;
            task.queued = false;
            try {
                task.run();
            } catch (RuntimeException | Error e) {
                FAILURES.log(e);
            }
            task = next;
        }
    }

    private static final class Chain {
        @Nullable
        Deferred first;

        private @Nullable Deferred last;

        void add(Deferred task) {
            if (task.queued) {
                return;
            }
            task.queued = true;
            if (last == null) {
                first = task;
            } else {
                last.next = task;
            }
            last = task;
        }

        @Nullable
        Deferred take() {
            Deferred taken = first;
            first = null;
            last = null;
            return taken;
        }
    }
}
