package io.jrxe.internal.runtime;

import org.jspecify.annotations.Nullable;

/** A queue whose members hold the links, so adding one cannot fail. Each is in it at most once. Not thread safe. */
public final class Fifo<T extends Fifo.Node<T>> {
    private @Nullable T first;
    private @Nullable T last;
    private int size;

    public int size() {
        return size;
    }

    public boolean isEmpty() {
        return first == null;
    }

    /** Returns false, having changed nothing, if it is here already. */
    public boolean add(T member) {
        Node<T> node = member;
        if (node.queued) {
            return false;
        }
        node.queued = true;
        Node<T> before = last;
        if (before == null) {
            first = member;
        } else {
            before.next = member;
        }
        last = member;
        size++;
        return true;
    }

    public @Nullable T peek() {
        return first;
    }

    public @Nullable T poll() {
        T member = first;
        Node<T> node = member;
        if (node != null) {
            first = node.next;
            last = first == null ? null : last;
            node.next = null;
            node.queued = false;
            size--;
        }
        return member;
    }

    /** A member, of one queue at a time. */
    public static class Node<T> {
        private @Nullable T next;
        private boolean queued;
    }
}
