package io.jrxe.internal.endpoint;

import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.queue.Cqe;
import io.jrxe.internal.queue.Ring;
import io.jrxe.verbs.WorkOpcode;
import java.nio.ByteBuffer;

/** Where the bytes of an endpoint's unread messages are. Each call is about the oldest. Guarded by the lane lock. */
interface MessageStore {
    static int lengthOf(Cqe entry) {
        return entry.opcode == WorkOpcode.RECEIVE ? (int) entry.length : 0;
    }

    byte[] copy(Cqe entry);

    /** To the position of a buffer that has room. The message is not empty. */
    void copy(Cqe entry, ByteBuffer into) throws Fault;

    void release(Cqe entry);

    /** The completion brings no message, or comes after the {@link #stop}. */
    default void drop(Cqe entry) {}

    /** Whether the message has gone straight to this call's buffer. */
    default boolean isIn(Call taker) {
        return false;
    }

    /** A call has begun to wait. */
    default void onTaker() {}

    /** A message has found no call that takes it. */
    default void onUnread() {}

    /** A call is about to give up. If this throws, a message is lost. */
    default void onLeaving(Call taker) throws Fault {}

    /** No more will come. Leaves the unread messages in {@code kept}, and removes those that the heap has no room for. */
    default void stop(Ring<Cqe> unread, PagedMessages kept) {}
}
