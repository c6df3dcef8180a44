package io.jrxe.internal.lockdep;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** A read-write lock under the validator. To the validator it is a pseudo-lock that is awaited and then entered. */
public final class TrackedReadWriteLock {
    private final ReadWriteLock modes = new ReentrantReadWriteLock();
    private final boolean checked;
    private final PseudoLock shadow;

    TrackedReadWriteLock(Lockdep lockdep, String lockClass) {
        this.checked = lockdep.isEnabled();
        this.shadow = lockdep.newPseudoLock(lockClass);
    }

    public void lockRead() {
        lock(modes.readLock());
    }

    public void unlockRead() {
        unlock(modes.readLock());
    }

    public void lockWrite() {
        lock(modes.writeLock());
    }

    public void unlockWrite() {
        unlock(modes.writeLock());
    }

    @Override
    public String toString() {
        return shadow.toString();
    }

    private void lock(Lock mode) {
        if (checked) {
            shadow.await(ns -> mode.tryLock(ns, NANOSECONDS));
            shadow.enter();
        } else {
            mode.lock();
        }
    }

    private void unlock(Lock mode) {
        try {
            mode.unlock();
        } catch (IllegalMonitorStateException e) {
            shadow.reportNotEntered();
            throw e;
        }
        shadow.exit();
    }
}
