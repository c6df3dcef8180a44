package io.jrxe.internal.link;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.internal.Wait;
import io.jrxe.internal.runtime.Failures;
import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.runtime.SystemScheduler;
import io.netty.channel.IoHandlerFactory;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A thread that sleeps on sockets, with one alarm. It is no Netty event loop, since an {@code Error} ends one of those
 * for good, and each of their timers takes memory. Thread safe.
 */
public final class BackgroundThread {
    private static final Failures FAILURES =
            new Failures("A device's background thread has met a failure, and goes on");

    /** The thread ends at once unless it is in a user's handler, which must not hang a close. */
    private static final long END_WAIT_NS = SECONDS.toNanos(2);

    /** Register with it before {@link #start}, or from a task. */
    public final IoSleeper sleeper;

    private final Thread thread;
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final long neverNs = System.nanoTime() + Nanos.FOREVER;
    private final AtomicLong alarmNs = new AtomicLong(neverNs);
    private volatile Runnable onAlarm = () -> {};
    private volatile boolean closed;

    public BackgroundThread(String name, IoHandlerFactory handlers) {
        thread = SystemScheduler.daemons(name).newThread(this::run);
        sleeper = new IoSleeper(handlers);
    }

    public void start(Runnable newOnAlarm) {
        onAlarm = newOnAlarm;
        thread.start();
    }

    /** An alarm is only ever brought forward. One that comes too early finds nothing to do, and is set again. */
    void wakeBy(long deadlineNs) {
        for (long setNs = alarmNs.get(); deadlineNs - setNs < 0; setNs = alarmNs.get()) {
            if (alarmNs.compareAndSet(setNs, deadlineNs)) {
                wake();
                return;
            }
        }
    }

    /** Tasks that come before {@link #close} all run. */
    public void execute(Runnable task) {
        tasks.add(task);
        wake();
    }

    boolean isCurrent() {
        return Thread.currentThread().equals(thread);
    }

    public void close() {
        closed = true;
        if (thread.getState() == Thread.State.NEW) {
            sleeper.close();
        } else {
            wake();
        }
    }

    /** An interrupt stays pending. */
    public void awaitEnd() {
        long deadlineNs = System.nanoTime() + END_WAIT_NS;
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

    private void takeTurn() {
        Runnable task = tasks.poll();
        if (task != null) {
            task.run();
        } else if (System.nanoTime() - alarmNs.get() >= 0) {
            alarmNs.set(neverNs);
            onAlarm.run();
        }
        Thread.interrupted(); // a handler may have left one, which would end every sleep
        sleeper.sleepUntil(closed || !tasks.isEmpty() ? System.nanoTime() : alarmNs.get());
    }
}
