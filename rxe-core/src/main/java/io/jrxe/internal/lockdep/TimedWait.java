package io.jrxe.internal.lockdep;

/** A wait that can be cut short and taken up again, so that the waiter can be its own watchdog. */
@FunctionalInterface
public interface TimedWait {
    /** Returns true once the wait is over, or false if the time ran out first. */
    boolean await(long timeoutNs) throws InterruptedException;
}
