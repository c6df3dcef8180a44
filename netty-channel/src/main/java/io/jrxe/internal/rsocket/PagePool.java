package io.jrxe.internal.rsocket;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;

/** The free pages of a device's rsockets. The last one freed is used first, since it is still in the cache. */
final class PagePool {
    static final int PAGE_BYTES = 16 << 10;

    private static final int MAX_FREE_PAGES = (8 << 20) / PAGE_BYTES;

    private final ArrayDeque<ByteBuffer> free = new ArrayDeque<>(MAX_FREE_PAGES + 1);

    /** A heap buffer that may hold another connection's bytes. */
    ByteBuffer take() {
        ByteBuffer page = free.pollLast();
        return page == null ? ByteBuffer.allocate(PAGE_BYTES) : page;
    }

    void give(ByteBuffer page) {
        if (free.size() < MAX_FREE_PAGES) {
            free.addLast(page);
        }
    }
}
