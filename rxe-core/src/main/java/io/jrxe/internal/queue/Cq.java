package io.jrxe.internal.queue;

import io.jrxe.internal.runtime.Waitable;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.WorkOpcode;

/** A completion queue. A CQE is made in two steps: {@link #start}, then {@link #publish}. */
public final class Cq {
    public final Waitable changes = new Waitable();

    private final Ring<Cqe> entries = new Ring<>(Cqe::new);
    private final Cqe lost = new Cqe();
    private final Listener listener;
    private int capacity;
    private Arming arming = Arming.NONE;
    private boolean overrun;

    public Cq(int capacity, Listener listener) {
        this.capacity = capacity;
        this.listener = listener;
    }

    public int capacity() {
        return capacity;
    }

    public int size() {
        return entries.size();
    }

    public boolean isEmpty() {
        return entries.isEmpty();
    }

    public boolean isOverrun() {
        return overrun;
    }

    public boolean isArmed() {
        return arming != Arming.NONE;
    }

    public void resize(int newCapacity) {
        if (newCapacity < size()) {
            throw new IllegalArgumentException(
                    "the completion queue holds " + size() + " entries, so it cannot shrink to " + newCapacity);
        }
        capacity = newCapacity;
    }

    public void arm(boolean solicitedOnly) {
        arming = solicitedOnly && arming != Arming.ANY ? Arming.SOLICITED : Arming.ANY;
    }

    public Cqe start(long id, WorkOpcode opcode, int qpNumber, long length) {
        if (!overrun && size() == capacity) {
            overrun = true;
            listener.onOverrun();
        }
        Cqe entry = overrun ? lost : entries.add();
        entry.succeed(id, opcode, qpNumber, length);
        return entry;
    }

    public void publish(Cqe entry) {
        changes.signal();
        if (arming != Arming.NONE
                && (arming == Arming.ANY || entry.solicited || entry.status != CompletionStatus.SUCCESS || overrun)) {
            arming = Arming.NONE;
            listener.onEvent();
        }
    }

    public void addFailure(long id, WorkOpcode opcode, int qpNumber, CompletionStatus status, String cause) {
        Cqe entry = start(id, opcode, qpNumber, 0);
        entry.status = status;
        entry.cause = cause;
        publish(entry);
    }

    /** Takes the oldest entry, in exchange for one that the caller is done with. */
    public Cqe take(Cqe spare) {
        return entries.exchange(spare);
    }

    /** Called under the lane lock, in the middle of the transport's work. */
    public interface Listener {
        void onEvent();

        void onOverrun();
    }

    private enum Arming {
        NONE,
        SOLICITED,
        ANY
    }
}
