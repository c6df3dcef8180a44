package io.jrxe.lockdep;

import io.jrxe.internal.lockdep.PseudoLock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * A lock for many readers or one writer, under a {@link LockValidator} (Linux: {@code struct rw_semaphore}).
 *
 * <p>A waiting writer blocks new readers, so both modes count alike in the order, and a second read by one thread is
 * reported. Thread safe, and a wait for it pins no virtual thread.
 */
public final class CheckedReadWriteLock {
    private final ReadWriteLock modes = new ReentrantReadWriteLock();
    private final PseudoLock shadow;

    CheckedReadWriteLock(PseudoLock shadow) {
        this.shadow = shadow;
    }

    /** Takes the lock for reading, waiting as long as it takes. An interrupt stays pending. */
    public void lockRead() {
        shadow.lock(modes.readLock());
    }

    /**
     * Ends a read.
     *
     * @throws IllegalMonitorStateException if this thread does not hold the lock for reading
     */
    public void unlockRead() {
        shadow.unlock(modes.readLock());
    }

    /** Takes the lock for writing, waiting as long as it takes. An interrupt stays pending. */
    public void lockWrite() {
        shadow.lock(modes.writeLock());
    }

    /**
     * Ends a write.
     *
     * @throws IllegalMonitorStateException if this thread does not hold the lock for writing
     */
    public void unlockWrite() {
        shadow.unlock(modes.writeLock());
    }

    @Override
    public String toString() {
        return shadow.toString();
    }
}
