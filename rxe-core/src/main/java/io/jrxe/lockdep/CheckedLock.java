package io.jrxe.lockdep;

import io.jrxe.internal.lockdep.TrackedLock;

/**
 * A mutex under a {@link LockValidator} (Linux: {@code struct mutex}). Taking it twice does not block, but is reported.
 * Thread safe, and a wait for it pins no virtual thread.
 */
public final class CheckedLock {
    private final TrackedLock lock;

    CheckedLock(TrackedLock lock) {
        this.lock = lock;
    }

    /** Takes the lock, waiting as long as it takes. An interrupt stays pending. */
    public void lock() {
        lock.lock();
    }

    /** Takes the lock if it is free. This cannot deadlock, so it is allowed in any order. */
    public boolean tryLock() {
        return lock.tryLock();
    }

    /**
     * Releases the lock. Locks may be released in any order.
     *
     * @throws IllegalMonitorStateException if this thread does not hold it
     */
    public void unlock() {
        lock.unlock();
    }

    /** Tells whether this thread holds the lock. */
    public boolean isHeldByCurrentThread() {
        return lock.isHeldByCurrentThread();
    }

    /** Makes a report unless this thread holds the lock (Linux: {@code lockdep_assert_held}). */
    public void assertHeld() {
        lock.assertHeld();
    }

    @Override
    public String toString() {
        return lock.toString();
    }
}
