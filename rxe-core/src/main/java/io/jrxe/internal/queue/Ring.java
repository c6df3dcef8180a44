package io.jrxe.internal.queue;

import java.util.function.Supplier;

/**
 * A queue of reusable slots, addressed by indexes that never wrap. It grows to its high-water mark and then allocates
 * nothing, so a deep queue that is little used stays small and warm.
 */
public final class Ring<T> {
    private static final Object[] NO_SLOTS = {};

    private final Supplier<T> newSlot;
    private Object[] slots = NO_SLOTS;
    private long head;
    private long tail;

    public Ring(Supplier<T> newSlot) {
        this.newSlot = newSlot;
    }

    /** The index of the oldest slot. */
    public long head() {
        return head;
    }

    /** The index that the next slot will have. */
    public long tail() {
        return tail;
    }

    public int size() {
        return (int) (tail - head);
    }

    public boolean isEmpty() {
        return head == tail;
    }

    /** Appends a slot, which still holds what it held last time. */
    public T add() {
        if (size() == slots.length) {
            grow();
        }
        return get(tail++);
    }

    @SuppressWarnings("unchecked")
    public T get(long index) {
        return (T) slots[(int) index & (slots.length - 1)];
    }

    public T first() {
        return get(head);
    }

    /** Removes the oldest slot, which may be read until the next {@link #add}. */
    public T remove() {
        return get(head++);
    }

    /** Removes the oldest slot and gives it to the caller, in exchange for a spare one. */
    public T exchange(T spare) {
        T taken = first();
        slots[(int) head++ & (slots.length - 1)] = spare;
        return taken;
    }

    /** Drops the slots from this index on. */
    public void truncate(long index) {
        tail = index;
    }

    private void grow() {
        Object[] bigger = new Object[Math.max(2, slots.length * 2)];
        for (long index = head; index < head + bigger.length; index++) {
            bigger[(int) index & (bigger.length - 1)] = index < tail ? get(index) : newSlot.get();
        }
        slots = bigger;
    }
}
