package io.jrxe.internal.queue;

import io.jrxe.internal.runtime.MemoryBudget;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;

/** The free pages of a lane's streams and endpoints. The last one freed is used first, since it is still in the cache. */
public final class PagePool {
    static final int PAGE_BYTES = 16 << 10;

    public static final int DEVICE_BYTES = 8 << 20;

    /** Enough for short messages both ways. Room for more is drawn from what the device's lanes share. */
    private static final int OWN_PAGES = 4;

    private final MemoryBudget budget;
    private final ArrayDeque<ByteBuffer> free = new ArrayDeque<>(OWN_PAGES + DEVICE_BYTES / PAGE_BYTES + 1);
    private int capacity = OWN_PAGES;

    public PagePool(MemoryBudget budget) {
        this.budget = budget;
    }

    /** A heap buffer that may hold another connection's bytes. */
    ByteBuffer take() {
        ByteBuffer page = free.pollLast();
        return page == null ? ByteBuffer.allocate(PAGE_BYTES) : page;
    }

    /** Makes sure of the next {@link #take}. Returns false if the heap is full. */
    public boolean prepare() {
        try {
            give(take());
            return true;
        } catch (OutOfMemoryError e) {
            return false;
        }
    }

    long freeBytes() {
        return (long) free.size() * PAGE_BYTES;
    }

    void give(ByteBuffer page) {
        if (free.size() == capacity) {
            capacity += budget.take(PAGE_BYTES, 0, 1) / PAGE_BYTES;
        }
        if (free.size() < capacity) {
            free.addLast(page);
        }
    }

    /** One of its users has gone, and with it the need for more than its own pages. */
    public void shrink() {
        budget.give((long) (capacity - OWN_PAGES) * PAGE_BYTES);
        capacity = OWN_PAGES;
        while (free.size() > capacity) {
            free.removeFirst();
        }
    }
}
