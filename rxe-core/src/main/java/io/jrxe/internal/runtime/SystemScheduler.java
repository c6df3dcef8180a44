package io.jrxe.internal.runtime;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.Future;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** The real clock, and named daemon threads. */
public final class SystemScheduler implements Scheduler {
    private static final Failures FAILURES = new Failures("A task of jrxe's failed");

    private static final long IDLE_THREAD_SECONDS = 10;

    private final ScheduledThreadPoolExecutor timers =
            new ScheduledThreadPoolExecutor(1, new ThreadPoolExecutor.DiscardPolicy());

    public SystemScheduler() {
        timers.setRemoveOnCancelPolicy(true);
        nameAndRevive(timers, "timer");
    }

    /** Makes daemon threads named {@code jrxe-<name>-<n>}. */
    public static ThreadFactory daemons(String name) {
        AtomicInteger count = new AtomicInteger();
        return task -> {
            Thread thread = new Thread(task, "jrxe-" + name + "-" + count.incrementAndGet());
            thread.setDaemon(true);
            return thread;
        };
    }

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }

    @Override
    public Timer schedule(long delayNs, Runnable task) {
        Future<?> scheduled = timers.schedule(() -> runLogging(task), delayNs, NANOSECONDS);
        return () -> scheduled.cancel(false);
    }

    @Override
    public Timer atExit(Runnable task) {
        Thread hook = daemons("exit").newThread(task);
        try {
            Runtime.getRuntime().addShutdownHook(hook);
        } catch (IllegalStateException exiting) {
            task.run();
        }
        return () -> {
            try {
                Runtime.getRuntime().removeShutdownHook(hook);
            } catch (IllegalStateException exiting) {
                // It runs anyway, and does no harm.
            }
        };
    }

    @Override
    public Pool newPool(String name, int maxThreads) {
        ThreadPoolExecutor threads = new ThreadPoolExecutor(
                maxThreads,
                maxThreads,
                IDLE_THREAD_SECONDS,
                SECONDS,
                new LinkedTransferQueue<>(), // it has no lock, whose queue would need memory
                new ThreadPoolExecutor.DiscardPolicy());
        threads.allowCoreThreadTimeOut(true);
        nameAndRevive(threads, name);
        return new Pool() {
            @Override
            public void execute(Runnable task) {
                threads.execute(() -> runLogging(task));
            }

            @Override
            public void close() {
                threads.shutdown();
            }
        };
    }

    @Override
    public void park(long timeoutNs) throws InterruptedException {
        LockSupport.parkNanos(this, timeoutNs);
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
    }

    @Override
    public void close() {
        timers.shutdownNow();
    }

    private static void runLogging(Runnable task) {
        try {
            CloseOnce.runCallback(task);
        } catch (RuntimeException | Error e) {
            FAILURES.log(e);
        }
    }

    /** A full heap can end a pool's thread between tasks, and its successor too. The queued tasks would wait for good. */
    private static void nameAndRevive(ThreadPoolExecutor pool, String name) {
        ThreadFactory threads = daemons(name);
        Runnable revive = pool::prestartCoreThread;
        pool.setThreadFactory(worker -> threads.newThread(() -> {
            try {
                worker.run();
            } catch (OutOfMemoryError e) {
                Failures.retry(revive);
            }
        }));
    }
}
