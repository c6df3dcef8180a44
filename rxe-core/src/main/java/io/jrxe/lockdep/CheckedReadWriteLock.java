package io.jrxe.lockdep;

import io.jrxe.internal.lockdep.TrackedReadWriteLock;

/**
 * A lock for many readers or one writer, under a {@link LockValidator} (Linux: {@code struct rw_semaphore}).
 *
 * <p>A waiting writer blocks new readers, so both modes count alike in the order, and a second read by one thread is
 * reported. Thread safe, and a wait for it pins no virtual thread.
 */
public final class CheckedReadWriteLock {
    private final TrackedReadWriteLock lock;

    CheckedReadWriteLock(TrackedReadWriteLock lock) {
        this.lock = lock;
    }

    /** Takes the lock for reading, waiting as long as it takes. An interrupt stays pending. */
    public void lockRead() {
        lock.lockRead();
    }

    /**
     * Ends a read.
     *
     * @throws IllegalMonitorStateException if this thread does not hold the lock for reading
     */
    public void unlockRead() {
        lock.unlockRead();
    }

    /** Takes the lock for writing, waiting as long as it takes. An interrupt stays pending. */
    public void lockWrite() {
        lock.lockWrite();
    }

    /**
     * Ends a write.
     *
     * @throws IllegalMonitorStateException if this thread does not hold the lock for writing
     */
    public void unlockWrite() {
        lock.unlockWrite();
    }

    @Override
    public String toString() {
        return lock.toString();
    }
}
