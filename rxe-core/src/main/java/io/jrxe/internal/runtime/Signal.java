package io.jrxe.internal.runtime;

import io.jrxe.internal.Wait;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BooleanSupplier;

/** A wait queue that works under any {@link Scheduler} and pins no virtual thread. Wait with no lock held. */
public final class Signal {

    private final Scheduler scheduler;
    private final Queue<Thread> waiters = new ConcurrentLinkedQueue<>();

    public Signal(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    /** Waits until the condition holds, and returns false if the time ran out first. */
    public boolean await(BooleanSupplier condition, long timeoutNs) throws InterruptedException {
        long deadlineNs = scheduler.nanoTime() + Math.min(timeoutNs, Nanos.FOREVER);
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
        Wait.uninterruptibly(() -> condition.getAsBoolean() || await(condition, Nanos.FOREVER));
    }

    /** Makes every waiter test its condition again. Call it after the change; any lock may be held. */
    public void signalAll() {
        if (!waiters.isEmpty()) {
            waiters.forEach(scheduler::unpark);
        }
    }
}
