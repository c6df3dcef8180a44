package io.jrxe.internal.runtime;

import java.util.concurrent.atomic.AtomicLong;

/** Bytes of heap that peers may be promised. Thread safe. */
public final class MemoryBudget {
    private final long total;
    private final AtomicLong left;

    public MemoryBudget(long total) {
        this.total = total;
        left = new AtomicLong(total);
    }

    public long total() {
        return total;
    }

    public long left() {
        return left.get();
    }

    /** Returns how much of it was granted: at most one part in {@code parts} of what is left above {@code reserve}. */
    public int take(int wanted, long reserve, int parts) {
        while (true) {
            long before = left.get();
            int granted = (int) Math.max(0, Math.min(wanted, (before - reserve) / parts));
            if (granted == 0 || left.compareAndSet(before, before - granted)) {
                return granted;
            }
        }
    }

    public void give(long bytes) {
        left.addAndGet(bytes);
    }
}
