package io.jrxe.internal.lockdep;

/**
 * One way to hold one lock.
 *
 * @param lock the instance
 * @param lockClass its class
 * @param nested whether it is taken inside another lock of its class, which gives it a place of its own in the order
 * @param advice what a report that involves it should say; empty, or whole lines
 */
record Hold(Object lock, String lockClass, boolean nested, String advice) {
    Hold(Object lock, String lockClass) {
        this(lock, lockClass, false, "");
    }

    /** Its name in the order graph. */
    String node() {
        return nested ? Lockdep.nested(lockClass) : lockClass;
    }

    @SuppressWarnings("ReferenceEquality")
    boolean isOf(Object instance) {
        return lock == instance;
    }
}
