package io.jrxe.verbs;

import io.jrxe.internal.device.AsyncEventQueue;

/** Something that happened to a device or its resources outside any work request ({@code ibv_async_event}). Immutable. */
public final class AsyncEvent {
    private final AsyncEventQueue.Event event;

    AsyncEvent(AsyncEventQueue.Event event) {
        this.event = event;
    }

    /** What happened. */
    public Type type() {
        return event.type();
    }

    /** The {@link QueuePair}, {@link CompletionQueue}, {@link SharedReceiveQueue} or {@link Device} concerned. */
    public Object source() {
        return event.source();
    }

    /** One line that tells the cause. */
    public String description() {
        return event.description();
    }

    @Override
    public String toString() {
        return type() + ": " + description();
    }

    /** The kinds of event ({@code ibv_event_type}). Later releases may add more. */
    public enum Type {
        /** A completion queue overran, and takes no more entries. */
        CQ_ERROR,
        /** A queue pair failed for a local reason: a completion queue overran, or memory is gone. */
        QP_FATAL,
        /** A queue pair failed on an opcode that was out of order. */
        QP_REQUEST_ERROR,
        /** A queue pair failed on a request with a wrong key, range, right, length or alignment. */
        QP_ACCESS_ERROR,
        /** A queue pair in RTR got its first request. */
        COMMUNICATION_ESTABLISHED,
        /** A queue pair in SQD has finished the sends that had started. */
        SQ_DRAINED,
        /** A shared receive queue has fallen below its limit, which is now 0. */
        SRQ_LIMIT_REACHED,
        /** A queue pair in ERR will take no more receives from its shared queue. */
        LAST_WQE_REACHED,
        /** The port has come up. */
        PORT_ACTIVE,
        /** The port has gone down. */
        PORT_ERROR,
        /** The device's address has left its interface, or has come back. */
        GID_CHANGE
    }
}
