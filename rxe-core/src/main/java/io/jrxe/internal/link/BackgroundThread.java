package io.jrxe.internal.link;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.internal.Wait;
import io.jrxe.internal.runtime.Failures;
import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.runtime.SystemScheduler;
import io.netty.channel.IoHandlerFactory;
import java.util.Arrays;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A thread that sleeps on the sockets of one lane or several, with an alarm for each. It is no Netty event loop, since an {@code Error} ends one of those
 * for good, and each of their timers takes memory. Thread safe.
 */
public final class BackgroundThread {
    private static final Failures FAILURES =
            new Failures("A device's background thread has met a failure, and goes on");

    /** The thread ends at once unless it is in a user's handler, which must not hang a close. */
    private static final long END_WAIT_NS = SECONDS.toNanos(2);

    /** Alarms that are due so soon ring with the present one, so that busy lanes come to share one wake-up in each lease's term. */
    private static final long EARLY_NS = MILLISECONDS.toNanos(1);

    /** Register with it before {@link #start}, or from a task. */
    public final IoSleeper sleeper;

    private final Thread thread;
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final long neverNs = System.nanoTime() + Nanos.FOREVER;
    private final AtomicLong alarmNs = new AtomicLong(neverNs);
    private volatile Alarm[] alarms = {};
    private volatile long endDeadlineNs;
    private volatile boolean closed;
    private long awakeUntilNs = System.nanoTime();

    public BackgroundThread(String name, IoHandlerFactory handlers) {
        thread = SystemScheduler.daemons(name).newThread(this::run);
        sleeper = new IoSleeper(handlers);
    }

    /** Harmless a second time. */
    public synchronized void start() {
        if (thread.getState() == Thread.State.NEW) {
            thread.start();
        }
    }

    /** The thread closes with its last alarm. */
    synchronized Alarm newAlarm(Runnable onAlarm) {
        Alarm[] more = Arrays.copyOf(alarms, alarms.length + 1);
        more[alarms.length] = new Alarm(onAlarm);
        alarms = more;
        return more[more.length - 1];
    }

    /** Tasks that come before {@link #close} all run. */
    public void execute(Runnable task) {
        tasks.add(task);
        wake();
    }

    /** On this thread: for so long it polls and yields, where it would have slept. */
    public void stayAwake(long durationNs) {
        awakeUntilNs = System.nanoTime() + durationNs;
    }

    boolean isCurrent() {
        return Thread.currentThread().equals(thread);
    }

    public boolean isClosed() {
        return closed;
    }

    public void close() {
        endDeadlineNs = System.nanoTime() + END_WAIT_NS;
        closed = true;
        if (thread.getState() == Thread.State.NEW) {
            sleeper.close();
        } else {
            wake();
        }
    }

    /** After {@link #close}. All waits together are bounded, and an interrupt stays pending. */
    public void awaitEnd() {
        long deadlineNs = closed ? endDeadlineNs : System.nanoTime();
        if (!isCurrent()) {
            Wait.uninterruptibly(() -> {
                NANOSECONDS.timedJoin(thread, deadlineNs - System.nanoTime());
                return !thread.isAlive() || System.nanoTime() - deadlineNs >= 0;
            });
        }
    }

    private void wake() {
        if (!isCurrent()) {
            sleeper.wake();
        }
    }

    private void run() {
        while (!closed || !tasks.isEmpty()) {
            try {
                takeTurn();
            } catch (RuntimeException | Error e) {
                FAILURES.log(e);
                Failures.pause();
            }
        }
        sleeper.close();
    }

    @SuppressWarnings("ThreadPriorityCheck") // whoever is to answer may need this processor
    private void takeTurn() {
        Runnable task = tasks.poll();
        if (task != null) {
            task.run();
        } else if (System.nanoTime() - alarmNs.get() >= 0) {
            alarmNs.set(neverNs);
            for (Alarm alarm : alarms) {
                alarm.ringIfDue();
            }
        }
        Thread.interrupted(); // a handler may have left one, which would end every sleep
        if (System.nanoTime() - awakeUntilNs >= 0) {
            sleeper.sleepUntil(closed || !tasks.isEmpty() ? System.nanoTime() : alarmNs.get());
        } else if (!sleeper.poll()) {
            Thread.yield();
        }
    }

    private synchronized void remove(Alarm alarm) {
        alarms = Arrays.stream(alarms).filter(other -> other != alarm).toArray(Alarm[]::new);
        if (alarms.length == 0) {
            close();
        }
    }

    private static boolean bringForward(AtomicLong timeNs, long deadlineNs) {
        for (long setNs = timeNs.get(); deadlineNs - setNs < 0; setNs = timeNs.get()) {
            if (timeNs.compareAndSet(setNs, deadlineNs)) {
                return true;
            }
        }
        return false;
    }

    /** It is only ever brought forward. One that rings too early finds nothing to do, and is set again. */
    final class Alarm {
        private final AtomicLong dueNs = new AtomicLong(neverNs);
        private final Runnable onAlarm;

        private Alarm(Runnable onAlarm) {
            this.onAlarm = onAlarm;
        }

        void wakeBy(long deadlineNs) {
            if (bringForward(dueNs, deadlineNs) && bringForward(alarmNs, deadlineNs)) {
                wake();
            }
        }

        void close() {
            remove(this);
        }

        private void ringIfDue() {
            long setNs = dueNs.get();
            if (setNs - System.nanoTime() > EARLY_NS) {
                bringForward(alarmNs, setNs);
                return;
            }
            dueNs.set(neverNs);
            try {
                onAlarm.run();
            } catch (RuntimeException | Error e) {
                FAILURES.log(e);
            }
        }
    }
}
