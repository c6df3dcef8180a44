package io.jrxe.internal.lockdep;

import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Shows the validator a wait that is not a lock: for a work item, a reference or an acknowledgement. It excludes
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
        if (lockdep.isEnabled()) {
            lockdep.acquired(hold);
            owners.add(Thread.currentThread());
        }
    }

    public void exit() {
        if (lockdep.isEnabled()) {
            owners.remove(Thread.currentThread());
            lockdep.released(this, hold.lockClass());
        }
    }

    /** Checks the order as if this thread waited. Call it even when there happens to be nothing to wait for. */
    public void mayWait() {
        if (lockdep.isEnabled()) {
            lockdep.mayWaitFor(hold);
        }
    }

    /** Checks the order, then waits to the end under the watchdog. An interrupt stays pending. */
    public void await(TimedWait wait) {
        mayWait();
        waiters.add(Thread.currentThread());
        try {
            lockdep.watchdog().await(hold.lockClass(), wait, () -> List.copyOf(owners), () -> waiters);
        } finally {
            waiters.remove(Thread.currentThread());
        }
    }

    @Override
    public String toString() {
        return hold.lockClass();
    }

    void reportNotEntered() {
        if (lockdep.isEnabled()) {
            lockdep.reportNotReleasable(hold.lockClass());
        }
    }
}
