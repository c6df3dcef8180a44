package io.jrxe.internal.endpoint;

import org.jspecify.annotations.Nullable;

/** Calls, oldest first. They hold the links themselves, so that any can leave at no cost. */
final class CallList {
    private @Nullable Call first;
    private @Nullable Call last;
    private int size;

    int size() {
        return size;
    }

    @Nullable
    Call peek() {
        return first;
    }

    @Nullable
    Call poll() {
        Call oldest = first;
        if (oldest != null) {
            remove(oldest);
        }
        return oldest;
    }

    void add(Call call) {
        call.list = this;
        call.previous = last;
        if (last == null) {
            first = call;
        } else {
            last.next = call;
        }
        last = call;
        size++;
    }

    void remove(Call call) {
        if (call.previous == null) {
            first = call.next;
        } else {
            call.previous.next = call.next;
        }
        if (call.next == null) {
            last = call.previous;
        } else {
            call.next.previous = call.previous;
        }
        call.list = null;
        call.previous = null;
        call.next = null;
        size--;
    }

    static int countAfter(Call call) {
        int count = 0;
        for (Call later = call.next; later != null; later = later.next) {
            count++;
        }
        return count;
    }
}
