package io.jrxe.internal.lockdep;

import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;

/**
 * Shows the validator a wait that is not a lock: for an id's last reference, say. It excludes
 * nobody. Whoever can be waited for runs between {@link #enter} and {@link #exit}; whoever waits calls {@link #await}.
 */
public final class PseudoLock {
    private final Lockdep lockdep;
    private final Hold hold;
    private final Queue<Thread> owners = new ConcurrentLinkedQueue<>();
    private final Queue<Thread> waiters = new ConcurrentLinkedQueue<>();

    PseudoLock(Lockdep lockdep, String lockClass) {
        this.lockdep = lockdep;
        this.hold = new Hold(this, lockClass);
    }

    public void enter() {
        if (lockdep.enabled) {
            lockdep.acquired(hold);
            owners.add(Thread.currentThread());
        }
    }

    public void exit() {
        if (lockdep.enabled) {
            owners.remove(Thread.currentThread());
            lockdep.released(this, hold.lockClass());
        }
    }

    /** Checks the order, then waits to the end under the watchdog. An interrupt stays pending. */
    public void await(TimedWait wait) {
        if (lockdep.enabled) {
            lockdep.mayWaitFor(hold);
        }
        waiters.add(Thread.currentThread());
        try {
            lockdep.watchdog.await(hold.lockClass(), wait, () -> List.copyOf(owners), () -> waiters);
        } finally {
            waiters.remove(Thread.currentThread());
        }
    }

    /** Takes one mode of a read-write lock that this stands for. */
    public void lock(Lock mode) {
        if (lockdep.enabled) {
            await(ns -> mode.tryLock(ns, TimeUnit.NANOSECONDS));
            enter();
        } else {
            mode.lock();
        }
    }

    public void unlock(Lock mode) {
        try {
            mode.unlock();
        } catch (IllegalMonitorStateException e) {
            if (lockdep.enabled) {
                lockdep.reportNotReleasable(hold.lockClass());
            }
            throw e;
        }
        exit();
    }

    @Override
    public String toString() {
        return hold.lockClass();
    }
}
