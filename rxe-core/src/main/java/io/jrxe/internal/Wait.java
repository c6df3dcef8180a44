package io.jrxe.internal;

/** A wait that an interrupt or a timeout may cut short. */
@FunctionalInterface
public interface Wait {
    /** Returns whether the wait is over. */
    boolean attempt() throws InterruptedException;

    /** Repeats it until it is over. An interrupt stays pending. */
    static void uninterruptibly(Wait wait) {
        boolean interrupted = false;
        for (boolean over = false; !over; ) {
            try {
                over = wait.attempt();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
