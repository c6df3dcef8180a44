package io.jrxe.lockdep;

import io.jrxe.internal.Internals;
import io.jrxe.internal.lockdep.Lockdep;
import java.time.Duration;
import java.util.List;

/**
 * Finds deadlocks that have not happened yet (Linux: {@code lockdep}).
 *
 * <p>Every lock belongs to a named class. The validator remembers in which order classes were taken, and reports the
 * first acquisition that could close a cycle, whether or not any thread blocks. It also reports recursion, unbalanced
 * unlocks, failed assertions and waits that last too long. It logs each report, keeps it for {@link #drainReports},
 * and goes on checking.
 *
 * <p>To check your locks together with jrxe's, make them with the validator of your {@code Rxe}. A {@code synchronized}
 * block is invisible to it. Thread safe.
 */
public final class LockValidator implements AutoCloseable {
    private static final Duration DEFAULT_PATIENCE = Duration.ofSeconds(30);

    static {
        Internals.LOCKDEP.define(validator -> validator.lockdep);
    }

    private final Lockdep lockdep;

    private LockValidator(Lockdep lockdep) {
        this.lockdep = lockdep;
    }

    /** Makes a validator that checks nothing. Its locks cost as much as a {@code ReentrantLock}. */
    public static LockValidator disabled() {
        return new LockValidator(Lockdep.disabled());
    }

    /** Makes a validator whose watchdog reports a wait of 30 seconds. */
    public static LockValidator create() {
        return create(DEFAULT_PATIENCE);
    }

    /**
     * Makes a validator whose watchdog reports a wait that lasts as long as {@code patience}.
     *
     * @throws IllegalArgumentException if {@code patience} is not positive
     */
    public static LockValidator create(Duration patience) {
        return new LockValidator(Lockdep.enabled(patience));
    }

    /** Tells whether this validator checks anything. */
    public boolean isEnabled() {
        return lockdep.enabled;
    }

    /** Makes a lock. Locks with the same class name share one place in the order. */
    public CheckedLock newLock(String lockClass) {
        return new CheckedLock(lockdep.newLock(lockClass));
    }

    /** Makes a lock with read and write modes. Locks with the same class name share one place in the order. */
    public CheckedReadWriteLock newReadWriteLock(String lockClass) {
        return new CheckedReadWriteLock(lockdep.newPseudoLock(lockClass));
    }

    /** Removes and returns the reports so far, oldest first. Repeats of a report that is still here are left out. */
    public List<LockReport> drainReports() {
        return lockdep.drainFindings().stream().map(LockReport::new).toList();
    }

    /** Stops the watchdog. The locks go on working, and the reports can still be drained. */
    @Override
    public void close() {
        lockdep.stopWatchdog();
    }
}
