package io.jrxe.internal.rsocket;

import io.jrxe.internal.runtime.MemoryBudget;

/**
 * The size of a receive window that follows the traffic. An offer cannot be taken back, so all of it but a floor is drawn
 * from the stack's budget before it is offered. Guarded by the lane lock.
 */
final class WindowSize {
    /** What each connection has outside the budget, so that none stalls. */
    static final int FLOOR_BYTES = 16 << 10;

    private static final int USUAL_BYTES = 256 << 10;
    // The most that one connection takes of what is left: when it is new and may stay idle, and when its reader keeps
    // up.
    private static final int PARTS_WHEN_NEW = 128;
    private static final int PARTS_WHEN_BUSY = 4;

    private final MemoryBudget budget;
    private int bytes = FLOOR_BYTES;
    private int drawn;

    WindowSize(MemoryBudget budget) {
        this.budget = budget;
    }

    int bytes() {
        return bytes;
    }

    /** Before the first offer. New connections leave half of the budget to those that are busy. */
    void open() {
        add(budget.take(USUAL_BYTES - bytes, budget.total() / 2, PARTS_WHEN_NEW));
    }

    /** All of this size has just been offered. It grows while the reader keeps up, and shrinks otherwise. */
    void onOffer(int unread) {
        int surplus = drawn - (bytes - FLOOR_BYTES); // from before it shrank
        budget.give(surplus);
        drawn -= surplus;
        if (unread > bytes / 2) {
            bytes = Math.max(Math.min(bytes, USUAL_BYTES), bytes - bytes / 8);
        } else {
            add(budget.take(Math.min(bytes / 8, RsocketOptions.MAX_AUTOMATIC_BYTES - bytes), 0, PARTS_WHEN_BUSY));
        }
    }

    /** Nothing is kept from now on, so the size costs nothing. Neither of the other calls may follow. */
    void close() {
        budget.give(drawn);
        drawn = 0;
    }

    private void add(int granted) {
        bytes += granted;
        drawn += granted;
    }
}
