package io.jrxe.internal.progress;

import io.jrxe.internal.lockdep.Lockdep;
import io.jrxe.internal.lockdep.TrackedLock;
import io.jrxe.internal.runtime.CloseOnce;
import java.lang.System.Logger.Level;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A device's one lock. It is a leaf: foreign code is put off until it has been released.
 *
 * <p>A spinning poller holds it nearly all the time and would starve everyone else, so pollers give way to contenders.
 */
final class EngineLock {
    private static final System.Logger LOG = System.getLogger("io.jrxe");
    private static final int SPINS_BEFORE_PARKING = 200;
    private static final int MAX_YIELDS = 1000;

    private final TrackedLock lock;

    private final AtomicInteger contenders = new AtomicInteger();
    private final Queue<Runnable> deferred = new ArrayDeque<>();

    EngineLock(Lockdep lockdep) {
        lock = lockdep.newLock("device.engine");
    }

    void lock() {
        if (!lock.tryLock()) {
            contend();
        }
    }

    @SuppressWarnings("ThreadPriorityCheck") // a contender may need this very core
    void lockYielding() {
        for (int i = 0; i < MAX_YIELDS && isContended(); i++) {
            Thread.yield();
        }
        lock();
    }

    boolean isContended() {
        return contenders.get() > 0;
    }

    void defer(Runnable task) {
        deferred.add(task);
    }

    boolean hasDeferred() {
        return !deferred.isEmpty();
    }

    void unlock() {
        Runnable first = deferred.poll();
        Runnable[] rest = deferred.isEmpty() ? null : deferred.toArray(Runnable[]::new);
        deferred.clear();
        lock.unlock();
        if (first != null) {
            run(first);
        }
        for (int i = 0; rest != null && i < rest.length; i++) {
            run(rest[i]);
        }
    }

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

    /** Whoever happened to hold the lock must not suffer for another's handler. */
    private static void run(Runnable task) {
        try {
            CloseOnce.runCallback(task);
        } catch (RuntimeException | Error e) {
            LOG.log(Level.ERROR, "A completion handler, or its executor, failed", e);
        }
    }
}
