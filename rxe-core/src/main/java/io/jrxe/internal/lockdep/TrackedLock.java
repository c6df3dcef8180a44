package io.jrxe.internal.lockdep;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.jrxe.internal.Stacks;
import io.jrxe.internal.Wait;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A mutex under the validator, with the nesting and reclassification that the connection manager needs. */
public final class TrackedLock {
    /** How long a thread stays in the queue before it tries the lock itself. */
    private static final long TURN_WAIT_NS = MILLISECONDS.toNanos(10);

    private final Mutex mutex;
    private final Lockdep lockdep;
    private final boolean checked;

    @SuppressWarnings("UnnecessaryLambda") // made beforehand, since locking must not need memory
    private final Wait acquisition = () -> tryLockWithin(TURN_WAIT_NS);

    private volatile Hold hold;
    private boolean everTaken; // Guarded by mutex.

    TrackedLock(Lockdep lockdep, String lockClass, boolean fair) {
        this.mutex = new Mutex(fair);
        this.lockdep = lockdep;
        this.checked = lockdep.enabled;
        this.hold = new Hold(this, lockClass);
    }

    public void lock() {
        Stacks.requireRoom();
        lockAs(hold);
    }

    /** For a thread that has checked its stack further up, and must not fail here. */
    public void lockAgain() {
        lockAs(hold);
    }

    /** Takes the lock inside another of its class (Linux: {@code SINGLE_DEPTH_NESTING}). */
    public void lockNested() {
        Stacks.requireRoom();
        lockAs(new Hold(this, hold.lockClass(), true, hold.advice()));
    }

    public void run(Runnable action) {
        lock();
        try {
            action.run();
        } finally {
            unlock();
        }
    }

    public <T extends @Nullable Object> T get(Supplier<T> action) {
        lock();
        try {
            return action.get();
        } finally {
            unlock();
        }
    }

    public boolean tryLock() {
        if (!mutex.tryLock()) {
            return false;
        }
        everTaken = true;
        if (checked) {
            record(hold);
        }
        return true;
    }

    public void unlock() {
        if (checked) {
            lockdep.released(this, lockClass());
        }
        mutex.unlock();
    }

    public boolean isHeldByCurrentThread() {
        return mutex.isHeldByCurrentThread();
    }

    public void assertHeld() {
        if (checked && !mutex.isHeldByCurrentThread()) {
            lockdep.reportNotHeld(lockClass());
        }
    }

    public String lockClass() {
        return hold.lockClass();
    }

    /** Moves a lock that was never taken to another class, or else returns false. The validator need not be on. */
    public boolean tryReclassify(String lockClass) {
        if (!mutex.tryLock()) {
            return false;
        }
        try {
            if (!everTaken) {
                hold = new Hold(this, lockClass, false, hold.advice());
            }
            return !everTaken;
        } finally {
            mutex.unlock();
        }
    }

    /** Names a remedy in every later report of a cycle or recursion that involves this instance. */
    public void advise(String remedy) {
        hold = new Hold(this, lockClass(), false, remedy + "\n");
    }

    @Override
    public String toString() {
        return lockClass();
    }

    private void lockAs(Hold wanted) {
        if (checked) {
            lockChecked(wanted);
        } else {
            Wait.uninterruptibly(acquisition);
        }
        everTaken = true;
    }

    private void lockChecked(Hold wanted) {
        lockdep.mayWaitFor(wanted);
        if (!mutex.tryLock()) {
            lockdep.watchdog.await(wanted.node(), this::tryLockWithin, mutex::owners, mutex::waiters);
        }
        record(wanted);
    }

    /**
     * An unlock wakes only the first in the queue. That may be a virtual thread with no carrier, and then the lock would
     * stand free while all the others wait.
     */
    private boolean tryLockWithin(long timeoutNs) throws InterruptedException {
        for (long leftNs = timeoutNs; leftNs > 0; leftNs -= TURN_WAIT_NS) {
            try {
                if (mutex.tryLock(Math.min(leftNs, TURN_WAIT_NS), NANOSECONDS)) {
                    return true;
                }
            } catch (OutOfMemoryError noPlaceInTheQueue) {
                LockSupport.parkNanos(TURN_WAIT_NS);
            }
            if (mutex.tryLock()) {
                return true;
            }
        }
        return false;
    }

    private void record(Hold taken) {
        // Catches what the list of holds cannot: a try-lock, and a simulated task on top of the lock's owner.
        if (mutex.getHoldCount() > 1) {
            lockdep.reportRecursion(taken, "");
        }
        lockdep.acquired(taken);
    }

    /** Opens what {@link ReentrantLock} shows only to subclasses. */
    private static final class Mutex extends ReentrantLock {
        private static final long serialVersionUID = 1;

        Mutex(boolean fair) {
            super(fair);
        }

        List<Thread> owners() {
            Thread owner = getOwner();
            return owner == null ? List.of() : List.of(owner);
        }

        Collection<Thread> waiters() {
            return getQueuedThreads();
        }
    }
}
