package io.jrxe.internal.progress;

import static io.jrxe.internal.runtime.Logging.LOG;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.lockdep.Lockdep;
import io.jrxe.internal.lockdep.TrackedLock;
import io.jrxe.internal.runtime.CloseOnce;
import java.lang.System.Logger.Level;
import java.util.ArrayDeque;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A device's one lock. It is a leaf: foreign code is put off until it has been released. So are wake-ups, since a woken
 * thread wants the lock next.
 */
final class EngineLock {
    private static final int SPINS_BEFORE_PARKING = 200;

    private final TrackedLock lock;
    private final AtomicInteger contenders = new AtomicInteger();
    private Deferred deferred = new Deferred();
    private volatile @Nullable Deferred spare;

    EngineLock(Lockdep lockdep) {
        lock = lockdep.newFairLock("device.engine");
    }

    void lock() {
        if (!lock.tryLock()) {
            contend();
        }
    }

    boolean tryLock() {
        return lock.tryLock();
    }

    /** For a thread that spins: it holds the lock nearly all the time, and would starve everyone else. */
    void lockAfterOthers() {
        for (int i = 0; contenders.get() > 0; i++) {
            if (i == SPINS_BEFORE_PARKING) {
                lock.lock();
                return;
            }
            Thread.onSpinWait();
        }
        lock();
    }

    /** Whether a thread, a task or a wake-up is waiting for the lock to be released. */
    boolean isWanted() {
        return deferred.any || contenders.get() > 0;
    }

    void defer(Runnable task) {
        deferred.tasks.add(task);
        deferred.any = true;
    }

    void unparkLater(Thread thread) {
        deferred.threads.add(thread);
        deferred.any = true;
    }

    boolean hasTasks() {
        return deferred.any && !deferred.tasks.isEmpty();
    }

    void unlock() {
        if (deferred.any) {
            unlockAndRun();
        } else {
            lock.unlock();
        }
    }

    @DontInline
    private void unlockAndRun() {
        Deferred due = deferred;
        try {
            Deferred next = spare;
            deferred = next == null ? new Deferred() : next;
            spare = null;
        } finally {
            lock.unlock();
        }
        for (Thread thread = due.threads.poll(); thread != null; thread = due.threads.poll()) {
            LockSupport.unpark(thread);
        }
        if (!due.tasks.isEmpty()) {
            CloseOnce.runCallback(due);
        }
        due.any = false;
        spare = due;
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
            lock.lock();
        } finally {
            contenders.decrementAndGet();
        }
    }

    private static final class Deferred implements Runnable {
        final ArrayDeque<Thread> threads = new ArrayDeque<>();
        final ArrayDeque<Runnable> tasks = new ArrayDeque<>();
        boolean any;

        /** Whoever happened to hold the lock must not suffer for another's handler. */
        @Override
        public void run() {
            for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
                try {
                    task.run();
                } catch (RuntimeException | Error e) {
                    LOG.log(Level.ERROR, "A completion handler, or its executor, failed", e);
                }
            }
        }
    }
}
