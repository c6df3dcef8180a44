package io.jrxe.internal.progress;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.runtime.Scheduler;
import io.jrxe.internal.spi.Link;
import io.jrxe.internal.spi.Link.Watcher;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether the device's loop watches the socket, or stands by because callers run the engine.
 *
 * <p>A loop that woke for each packet would compete with them for a core and the lock. So it stands by while a caller
 * leads, and between calls if callers have been coming back at once. Packets may be held for batching only then. In
 * case nobody does come back, a tick looks at the time of the last poll, and takes over.
 */
final class Standby {
    /** How long after the last poll the loop takes over. With what a busy device holds back, it stays under 2 ms. */
    private static final long TICK_NS = MICROSECONDS.toNanos(1250);

    /** Behind a thread that spins on {@code poll}, whose latency would show each tick. */
    private static final long SLOW_TICK_NS = MILLISECONDS.toNanos(15);

    // Callers are prompt once this many calls have each begun this soon after another's end.
    private static final int PROMPT_CALLS = 8;
    private static final long PROMPT_NS = MICROSECONDS.toNanos(50);

    // A thread that polls this many times, with no longer gap, is assumed to keep polling.
    private static final int STREAK_POLLS = 16;
    private static final long STREAK_GAP_NS = MICROSECONDS.toNanos(400);

    /** So is one that takes completions as often, and has sent this many posts singly among them. */
    private static final int STREAK_SENDS = 64;

    /** After this many polls without a sleep, the socket is removed from epoll. */
    private static final int POLLS_TO_BE_AWAKE = 1024;

    private final Progress progress;
    private final Link link;
    private final Scheduler clock;
    private final boolean canLead;
    private Watcher watcher = Watcher.NOBODY;
    private int pollsAwake;
    private int promptCalls;
    private int singleSends;
    private long leftNs;
    private boolean exiting;

    // The tick reads these without the lock, so as not to disturb a busy caller.
    private volatile @Nullable Tick tick;
    private volatile long polledNs;
    private volatile int streak;
    private volatile boolean led;

    Standby(Progress progress, Link link, Scheduler clock) {
        this.progress = progress;
        this.link = link;
        this.clock = clock;
        canLead = link.sleeper() != null;
    }

    boolean loopServes() {
        return watcher == Watcher.LOOP || watcher == Watcher.USER_LOOP;
    }

    boolean userLoopServes() {
        return watcher == Watcher.USER_LOOP;
    }

    /** Returns false, having changed nothing, unless the device's own loop watches. */
    boolean leaveToUserLoop() {
        boolean watching = watcher == Watcher.LOOP;
        if (watching) {
            watch(Watcher.USER_LOOP);
        }
        return watching;
    }

    boolean hasLeader() {
        return led;
    }

    /** Whether a caller that gets its result is likely to be back within microseconds. */
    boolean callersArePrompt() {
        return promptCalls >= PROMPT_CALLS;
    }

    /** A blocking call begins. One long gap among short ones, such as a preemption, changes little. */
    void arrive(long nowNs) {
        if (nowNs - leftNs > PROMPT_NS) {
            promptCalls /= 2;
        } else if (promptCalls < 4 * PROMPT_CALLS && canLead && !exiting) {
            promptCalls++;
        }
        if (streak != 0) {
            streak = 0;
        }
    }

    /** A blocking call ends. */
    void leave(long nowNs) {
        leftNs = nowNs;
        if (callersArePrompt()) {
            expectCaller();
        } else {
            progress.handOver();
        }
    }

    /**
     * The time that a caller spends sending is no gap between its calls or polls. Otherwise its posts, sent singly while
     * the loop serves, would keep it from ever being expected back.
     */
    @SuppressWarnings("NonAtomicVolatileUpdate") // only the holder of the lock writes it
    void onSent(long durationNs) {
        leftNs += durationNs;
        if (loopServes()) {
            polledNs += durationNs;
            singleSends = Math.min(STREAK_SENDS, singleSends + 1);
        }
    }

    void beginLead() {
        led = true;
        if (canLead && loopServes()) {
            watch(Watcher.SLEEPER);
        }
    }

    void endLead() {
        led = false;
    }

    void beforeSleep() {
        pollsAwake = 0;
        watch(Watcher.SLEEPER);
    }

    /** Leaves the engine to a caller that is on its way. */
    void expectCaller() {
        Tick current = tick;
        if (current == null || current.periodNs != TICK_NS) {
            startTick(TICK_NS);
        }
        if (loopServes()) {
            watch(Watcher.SLEEPER);
        }
    }

    /** The leader, or a thread in {@code poll}, has looked at the socket. */
    void polled(long nowNs, boolean hasSleeper) {
        polledNs = nowNs;
        if (watcher == Watcher.SLEEPER && !hasSleeper && ++pollsAwake >= POLLS_TO_BE_AWAKE) {
            watch(Watcher.NOBODY);
        }
    }

    /** Comes before {@link #polled} for a call of {@code poll}. Returns whether that has made the loop stand by. */
    boolean countPoll(long nowNs) {
        int polls = streak;
        if (nowNs - polledNs > STREAK_GAP_NS || exiting) {
            streak = 1;
        } else if (polls < STREAK_POLLS) {
            streak = polls + 1;
        }
        if (streak < STREAK_POLLS || !loopServes()) {
            return false;
        }
        if (tick == null) {
            startTick(SLOW_TICK_NS);
        }
        watch(Watcher.SLEEPER);
        return true;
    }

    /**
     * A thread has taken some more of a backlog of completions. Returns whether that has made the loop stand by, which
     * it does for one tick if the thread has been sending post after post meanwhile.
     */
    boolean countBacklog(long nowNs) {
        if (!loopServes()) {
            return false;
        }
        if (nowNs - polledNs > STREAK_GAP_NS || exiting) {
            singleSends = 0;
        }
        polledNs = nowNs;
        if (singleSends < STREAK_SENDS) {
            return false;
        }
        expectCaller();
        return true;
    }

    void takeOver() {
        streak = 0;
        singleSends = 0;
        pollsAwake = 0;
        watch(Watcher.LOOP);
    }

    /** The loop could not take over, as on a kernel that is short of epoll watches. */
    void retryLater() {
        Tick retry = new Tick(SLOW_TICK_NS);
        tick = retry;
        link.schedule(SLOW_TICK_NS, retry);
    }

    /** No caller is expected from now on. */
    void onExit() {
        exiting = true;
        promptCalls = 0;
    }

    private void watch(Watcher wanted) {
        if (watcher != wanted) {
            link.watch(wanted);
            watcher = wanted;
        }
    }

    @DontInline
    private void startTick(long periodNs) {
        Tick next = new Tick(periodNs);
        link.schedule(Math.max(0, next.dueInNs(clock.nanoTime())), next);
        tick = next;
    }

    private final class Tick implements Runnable {
        final long periodNs;

        Tick(long periodNs) {
            this.periodNs = periodNs;
        }

        long dueInNs(long nowNs) {
            return led ? periodNs : polledNs + periodNs - nowNs;
        }

        @Override
        public void run() {
            long nowNs = clock.nanoTime();
            long dueInNs = dueInNs(nowNs);
            if (tick == this && dueInNs > 0 && periodNs == periodAt(nowNs)) {
                link.schedule(dueInNs, this);
                return;
            }
            progress.enter();
            try {
                if (tick == this) {
                    reconsider(clock.nanoTime());
                }
            } catch (RuntimeException | Error e) {
                progress.engine.io.dropLog.unexpected(e);
                retryLater();
            } finally {
                progress.exit();
            }
        }

        private long periodAt(long nowNs) {
            return streak >= STREAK_POLLS && nowNs - polledNs <= STREAK_GAP_NS ? SLOW_TICK_NS : TICK_NS;
        }

        private void reconsider(long nowNs) {
            tick = null;
            if (loopServes() || progress.isClosed()) {
                return;
            }
            if (led || nowNs - polledNs < TICK_NS) {
                startTick(periodAt(nowNs));
            } else {
                promptCalls = 0;
                progress.handOver();
            }
        }
    }
}
