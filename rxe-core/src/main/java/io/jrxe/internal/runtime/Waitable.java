package io.jrxe.internal.runtime;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Something of a device that threads wait on for a change. Guarded by the engine lock. */
public final class Waitable {
    private final List<Thread> parked = new ArrayList<>(0);
    private @Nullable Runnable waker;
    private int version;

    /** Differs from an earlier reading if there was a {@link #signal} since. */
    public int version() {
        return version;
    }

    /** Wakes each waiter, once. */
    public void signal() {
        version++;
        while (!parked.isEmpty()) {
            LockSupport.unpark(parked.remove(parked.size() - 1));
        }
        if (waker != null) {
            waker.run();
            waker = null;
        }
    }

    public void addParked(Thread thread) {
        parked.add(thread);
    }

    public void removeParked(Thread thread) {
        parked.remove(thread);
    }

    /** How to wake the one thread that sleeps on the socket, while it waits for this. */
    public void setWaker(@Nullable Runnable waker) {
        this.waker = waker;
    }
}
