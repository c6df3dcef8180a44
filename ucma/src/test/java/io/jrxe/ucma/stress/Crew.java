package io.jrxe.ucma.stress;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadFactory;

/** A round's threads. A hang among them prints all stacks. */
final class Crew {
    private final ThreadFactory virtualThreads = virtualThreads();
    private final List<Thread> threads = new ArrayList<>();
    private int started;

    /** Makes a platform thread after all if the JDK has no virtual ones. */
    synchronized void add(String name, boolean virtual, Runnable task) {
        Thread thread = virtual ? virtualThreads.newThread(task) : new Thread(task);
        thread.setName(name);
        thread.setDaemon(true);
        threads.add(thread);
    }

    /** Starts the threads that were added since last time, and returns whether all ended in time. */
    boolean run(Duration limit) throws InterruptedException {
        threads.subList(started, threads.size()).forEach(Thread::start);
        started = threads.size();
        long endNs = System.nanoTime() + limit.toNanos();
        for (Thread thread : threads) {
            thread.join(Math.max(1, (endNs - System.nanoTime()) / 1_000_000));
        }
        return threads.stream().noneMatch(Thread::isAlive);
    }

    synchronized String stacks() {
        List<Thread> all = new ArrayList<>(threads); // the JVM does not list virtual ones
        Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> !threads.contains(thread))
                .forEach(all::add);
        StringBuilder text = new StringBuilder();
        for (Thread thread : all) {
            if (thread.isAlive()) {
                text.append('\n').append(thread).append(' ').append(thread.getState());
                for (StackTraceElement frame : thread.getStackTrace()) {
                    text.append("\n\tat ").append(frame);
                }
            }
        }
        return text.toString();
    }

    private static ThreadFactory virtualThreads() {
        if (Runtime.version().feature() < 21) {
            return Thread::new;
        }
        try {
            Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
            return (ThreadFactory) Class.forName("java.lang.Thread$Builder")
                    .getMethod("factory")
                    .invoke(builder);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("No virtual threads", e);
        }
    }
}
