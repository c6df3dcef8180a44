package io.jrxe.stress;

import io.jrxe.internal.runtime.Scheduler;
import java.util.Comparator;
import java.util.Queue;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.locks.LockSupport;

/** Time that passes only when a timer is run. A park ignores its timeout, which would hide a lost wake-up. */
final class FakeScheduler implements Scheduler {
    private record Task(long dueNs, Runnable action) {}

    private final Queue<Task> timers = new PriorityBlockingQueue<>(4, Comparator.comparingLong(Task::dueNs));
    private volatile long nowNs;
    volatile boolean parked;

    /** Jumps to the next timer and runs it. Returns false if none is set. One thread at a time. */
    boolean runTimer() {
        Task task = timers.poll();
        if (task != null) {
            nowNs = Math.max(nowNs, task.dueNs());
            task.action().run();
        }
        return task != null;
    }

    @Override
    public long nanoTime() {
        return nowNs;
    }

    @Override
    public Timer schedule(long delayNs, Runnable action) {
        Task task = new Task(nowNs + delayNs, action);
        timers.add(task);
        return () -> timers.remove(task);
    }

    @Override
    public void park(long timeoutNs) throws InterruptedException {
        parked = true;
        long limitNs = Patience.limit().toNanos();
        long startNs = System.nanoTime();
        LockSupport.parkNanos(limitNs);
        if (System.nanoTime() - startNs >= limitNs) {
            throw new InterruptedException("nobody unparked it");
        }
    }

    @Override
    public Pool newPool(String name, int maxThreads) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void close() {}
}
