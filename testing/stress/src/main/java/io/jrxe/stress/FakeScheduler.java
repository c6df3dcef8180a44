package io.jrxe.stress;

import io.jrxe.internal.runtime.Scheduler;
import java.util.concurrent.locks.LockSupport;

/** Time that passes only when an alarm rings. A park ignores its timeout, which would hide a lost wake-up. */
final class FakeScheduler implements Scheduler {

    private volatile long nowNs;
    volatile boolean parked;

    /** One thread at a time. */
    void advanceTo(long ns) {
        nowNs = Math.max(nowNs, ns);
    }

    @Override
    public long nanoTime() {
        return nowNs;
    }

    @Override
    public Timer schedule(long delayNs, Runnable action) {
        throw new UnsupportedOperationException();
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
