package io.jrxe.internal.lane;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.spi.Link;
import io.jrxe.internal.spi.Link.Watcher;

/**
 * The driver's claim on the socket. While it is held, a packet does not wake the background thread, which would compete
 * with the driver for a processor and the lock. The driver renews it as it polls. One that has gone away, or is stuck,
 * lets it run out.
 */
final class Lease {
    /** The longest that a peer waits for a caller that does not come back. Row: {@code endpoint callers-1}. */
    static final long CALLER_TERM_NS = MILLISECONDS.toNanos(1);
    /** Each end of a term wakes the background thread, which a spinner's latency shows. Row: {@code targets lat}'s p99. */
    private static final long SPINNER_TERM_NS = MILLISECONDS.toNanos(15);
    /** With less, a loop that only waits for a processor would lose the socket. Row: {@code channel callers-200}. */
    private static final long LOOP_TERM_NS = MILLISECONDS.toNanos(4);
    /** Callers that poll this often without a sleep are spinners, and the socket leaves epoll. Row: {@code targets lat}. */
    private static final int SPINNER_POLLS = 1024;

    private final Link link;
    private int pollsSinceSleep;

    private long endNs;

    /** Other threads read it without the lock, so as not to disturb a busy driver. */
    private volatile Watcher watcher = Watcher.NOBODY;

    Lease(Link link) {
        this.link = link;
    }

    boolean isHeld() {
        return watcher != Watcher.BACKGROUND;
    }

    boolean isHeldByLoop() {
        return watcher == Watcher.EVENT_LOOP;
    }

    /** Callers first become spinners late in a warm-up. A branch on that would have all of this method's users compiled again. */
    boolean isHeldByCallers() {
        Watcher current = watcher;
        return current != Watcher.BACKGROUND && current != Watcher.EVENT_LOOP;
    }

    long endNs() {
        return endNs;
    }

    /** @param onlyPolls no caller blocks, so a spinner may have its longer term */
    void renewForCallers(long fromNs, boolean onlyPolls) {
        endNs = fromNs + (onlyPolls && watcher == Watcher.NOBODY ? SPINNER_TERM_NS : CALLER_TERM_NS);
        if (!isHeldByCallers()) {
            watch(Watcher.SLEEPER);
        }
    }

    void renewForLoop(long nowNs) {
        endNs = nowNs + LOOP_TERM_NS;
        watch(Watcher.EVENT_LOOP);
    }

    /** If the kernel is short of epoll watches this throws, and the lease runs for another term. */
    void release(long nowNs) {
        endNs = nowNs + CALLER_TERM_NS;
        watch(Watcher.BACKGROUND);
    }

    /** A caller looks at the socket. */
    @DontInline
    void onPoll(boolean anotherSleeps) {
        if (watcher == Watcher.SLEEPER && !anotherSleeps && ++pollsSinceSleep >= SPINNER_POLLS) {
            watch(Watcher.NOBODY);
        }
    }

    /** A caller is about to sleep on the socket. */
    void beforeSleep() {
        pollsSinceSleep = 0;
        watch(Watcher.SLEEPER);
    }

    private void watch(Watcher wanted) {
        if (watcher != wanted) {
            link.watch(wanted);
            watcher = wanted;
            pollsSinceSleep = 0;
        }
    }
}
