package io.jrxe.internal.work;

import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** A wait queue that works under any {@link Scheduler} and pins no virtual thread. Wait with no lock held. */
public final class Signal {
    /** About 146 years: as good as for ever, and still safe to add to a clock reading. */
    public static final long FOREVER_NS = Long.MAX_VALUE / 2;

    private static final Duration FOREVER = Duration.ofNanos(FOREVER_NS);

    private final Scheduler scheduler;
    private final Queue<Thread> waiters = new ConcurrentLinkedQueue<>();

    public Signal(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    /** Converts a caller's timeout, of any size or sign, without overflow. */
    public static long toNanos(Duration timeout) {
        if (timeout.isNegative()) {
            return 0;
        }
        return timeout.compareTo(FOREVER) < 0 ? timeout.toNanos() : FOREVER_NS;
    }

    /** Waits until the condition holds, and returns false if the time ran out first. */
    public boolean await(BooleanSupplier condition, long timeoutNs) throws InterruptedException {
        long deadlineNs = scheduler.nanoTime() + Math.min(timeoutNs, FOREVER_NS);
        Thread self = Thread.currentThread();
        waiters.add(self);
        try {
            while (!condition.getAsBoolean()) {
                long leftNs = deadlineNs - scheduler.nanoTime();
                if (leftNs <= 0) {
                    return false;
                }
                scheduler.park(leftNs);
            }
            return true;
        } finally {
            waiters.remove(self);
        }
    }

    /** Waits for a condition that is sure to come. An interrupt stays pending. */
    public void awaitUninterruptibly(BooleanSupplier condition) {
        boolean interrupted = false;
        while (!condition.getAsBoolean()) {
            try {
                await(condition, FOREVER_NS);
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Makes every waiter test its condition again. Call it after the change; any lock may be held. */
    public void signalAll() {
        if (!waiters.isEmpty()) {
            waiters.forEach(LockSupport::unpark);
        }
    }
}
