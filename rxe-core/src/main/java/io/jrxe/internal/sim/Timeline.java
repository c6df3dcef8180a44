package io.jrxe.internal.sim;

import io.jrxe.internal.runtime.Scheduler;
import java.util.Comparator;
import java.util.NavigableSet;
import java.util.TreeSet;

/** The virtual clock, and what is to happen when. Events of one instant run in the order in which they were added. */
public final class Timeline {
    private final NavigableSet<Task> events =
            new TreeSet<>(Comparator.comparingLong(Task::atNs).thenComparingLong(Task::order));
    private long nowNs;
    private long added;

    public long nowNs() {
        return nowNs;
    }

    Scheduler.Timer schedule(long delayNs, Runnable task) {
        Task event = new Task(nowNs + Math.max(0, delayNs), added++, task);
        events.add(event);
        return () -> events.remove(event);
    }

    /** Runs the next event, if there is one by the deadline. */
    boolean runNext(long deadlineNs) {
        if (events.isEmpty() || events.first().atNs > deadlineNs) {
            return false;
        }
        Task event = events.first();
        events.remove(event);
        advanceTo(event.atNs);
        event.task.run();
        return true;
    }

    public void advanceTo(long ns) {
        nowNs = Math.max(nowNs, ns);
    }

    private record Task(long atNs, long order, Runnable task) {}
}
