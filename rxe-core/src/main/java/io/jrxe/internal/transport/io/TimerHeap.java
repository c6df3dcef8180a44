package io.jrxe.internal.transport.io;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.runtime.Nanos;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * A heap of deadlines. A timer that is postponed, as by each ACK, is not moved: it expires early, finds that nothing is
 * due, and sets itself again. So the packet path only compares.
 */
public final class TimerHeap {
    /**
     * A sleep that ends before the kernel's next tick has the hardware timer set and unset, which in a virtual machine adds a
     * tenth to a blocking round trip. This outlasts the usual tick of 4 ms. Row: {@code targets lat-block}.
     */
    private static final long CHEAP_SLEEP_NS = MILLISECONDS.toNanos(5);

    private final List<Entry> heap = new ArrayList<>();
    private int exactTimers;

    public long nextDeadline(long nowNs) {
        return heap.isEmpty() ? nowNs + Nanos.FOREVER : heap.get(0).deadlineNs;
    }

    /** When a thread that sleeps now should wake: later than the next deadline, if all timers are rough and that is cheaper. */
    public long wakeUpTime(long nowNs) {
        long deadlineNs = nextDeadline(nowNs);
        return exactTimers > 0 ? deadlineNs : nowNs + Math.max(deadlineNs - nowNs, CHEAP_SLEEP_NS);
    }

    public void setNoLaterThan(Entry timer, long deadlineNs) {
        setRoughly(timer, deadlineNs);
        if (!timer.exact) {
            timer.exact = true;
            exactTimers++;
        }
    }

    /** For a timer that hardly ever comes due, and may then be a few milliseconds late. */
    public void setRoughly(Entry timer, long deadlineNs) {
        if (timer.index < 0) {
            heap.add(timer);
            timer.index = heap.size() - 1;
        } else if (deadlineNs - timer.deadlineNs >= 0) {
            return;
        }
        timer.deadlineNs = deadlineNs;
        siftUp(timer);
    }

    public void cancel(Entry timer) {
        if (timer.index < 0) {
            return;
        }
        Entry last = heap.remove(heap.size() - 1);
        if (timer.index < heap.size()) {
            place(last, timer.index);
            siftUp(last);
            siftDown(last);
        }
        timer.index = -1;
        if (timer.exact) {
            timer.exact = false;
            exactTimers--;
        }
    }

    /** Drops those of the earliest timers that are known to have nothing to do. */
    public void dropUnneeded() {
        while (!heap.isEmpty() && !heap.get(0).isNeeded()) {
            cancel(heap.get(0));
        }
    }

    @DontInline
    public void expire(long nowNs) {
        while (nextDeadline(nowNs) - nowNs <= 0) {
            Entry due = heap.get(0);
            cancel(due);
            try {
                due.expire();
            } catch (RuntimeException | Error e) {
                due.onThrow.accept(e);
            }
        }
    }

    private void siftUp(Entry timer) {
        while (timer.index > 0 && timer.isBefore(heap.get((timer.index - 1) / 2))) {
            swap(timer, heap.get((timer.index - 1) / 2));
        }
    }

    private void siftDown(Entry timer) {
        for (int left = 2 * timer.index + 1; left < heap.size(); left = 2 * timer.index + 1) {
            Entry child = heap.get(left);
            if (left + 1 < heap.size() && heap.get(left + 1).isBefore(child)) {
                child = heap.get(left + 1);
            }
            if (!child.isBefore(timer)) {
                return;
            }
            swap(timer, child);
        }
    }

    private void swap(Entry a, Entry b) {
        int index = a.index;
        place(a, b.index);
        place(b, index);
    }

    private void place(Entry timer, int index) {
        heap.set(index, timer);
        timer.index = index;
    }

    public abstract static class Entry {
        private final Consumer<Throwable> onThrow;
        private long deadlineNs;
        private int index = -1;
        private boolean exact;

        protected Entry(Consumer<Throwable> onThrow) {
            this.onThrow = onThrow;
        }

        /** May set the timer again, but only to a time after the present. */
        public abstract void expire();

        protected boolean isNeeded() {
            return true;
        }

        private boolean isBefore(Entry other) {
            return deadlineNs - other.deadlineNs < 0;
        }
    }
}
