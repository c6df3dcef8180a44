package io.jrxe.internal.rsocket;

import io.jrxe.internal.runtime.MemoryBudget;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;

/** The free pages of a lane's rsockets. The last one freed is used first, since it is still in the cache. */
final class PagePool {
    static final int PAGE_BYTES = 16 << 10;

    static final int DEVICE_BYTES = 8 << 20;

    /** Enough for short messages both ways. Room for more is drawn from what the device's lanes share. */
    private static final int OWN_PAGES = 4;

    private final MemoryBudget budget;
    private final ArrayDeque<ByteBuffer> free = new ArrayDeque<>(OWN_PAGES + DEVICE_BYTES / PAGE_BYTES + 1);
    private int capacity = OWN_PAGES;

    PagePool(MemoryBudget budget) {
        this.budget = budget;
    }

    /** A heap buffer that may hold another connection's bytes. */
    ByteBuffer take() {
        ByteBuffer page = free.pollLast();
        return page == null ? ByteBuffer.allocate(PAGE_BYTES) : page;
    }

    void give(ByteBuffer page) {
        if (free.size() == capacity) {
            capacity += budget.take(PAGE_BYTES, 0, 1) / PAGE_BYTES;
        }
        if (free.size() < capacity) {
            free.addLast(page);
        }
    }

    /** One of its rsockets has gone, and with it the need for more than its own pages. */
    void shrink() {
        budget.give((long) (capacity - OWN_PAGES) * PAGE_BYTES);
        capacity = OWN_PAGES;
        while (free.size() > capacity) {
            free.removeFirst();
        }
    }
}
