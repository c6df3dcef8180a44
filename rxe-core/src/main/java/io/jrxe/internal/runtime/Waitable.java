package io.jrxe.internal.runtime;

import org.jspecify.annotations.Nullable;

/** Something of a device that threads wait on for a change. Guarded by the lane lock. */
public class Waitable {
    private @Nullable Waiter waiters;
    private int version;

    /** Differs from an earlier reading if there was a {@link #signal} since. */
    public final int version() {
        return version;
    }

    /** Wakes each waiter, once. */
    public final void signal() {
        version++;
        for (Waiter waiter = waiters; waiter != null; waiter = waiters) {
            waiters = waiter.next;
            waiter.wake();
        }
    }

    public final void add(Waiter waiter) {
        waiter.next = waiters;
        waiters = waiter;
    }

    /** Harmless if a signal has taken it off already. */
    public final void remove(Waiter waiter) {
        if (waiters == waiter) {
            waiters = waiter.next;
        }
        for (Waiter before = waiters; before != null; before = before.next) {
            if (before.next == waiter) {
                before.next = waiter.next;
            }
        }
    }

    /** A thread that is blocked. */
    public abstract static class Waiter {
        private @Nullable Waiter next;

        protected abstract void wake();
    }
}
