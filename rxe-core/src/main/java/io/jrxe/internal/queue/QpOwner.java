package io.jrxe.internal.queue;

import io.jrxe.verbs.AsyncEvent;
import org.jspecify.annotations.Nullable;

/**
 * Our own code that runs a queue pair for its user: an endpoint, a stream or the rings of another process. Nobody polls
 * for it. The thread that runs the engine calls it, under the lane lock and never in the middle of the queue pair's
 * work, so it may post.
 */
public interface QpOwner {
    /** Never throws. */
    void onCompletion(Cqe entry);

    /** The turn that it has asked for. What it posts now leaves in this flush. */
    default void takeTurn() {}

    /** An asynchronous event of its queue pair. Unlike the others this comes in the middle of the work, so it must not post. */
    default void onEvent(AsyncEvent.Type type) {}

    /** Its turn or a timer has thrown, or the queue pair has failed and could not say so by a completion. */
    void onFailure(String cause);

    /** The peer has gone, or cannot be reached any more. The queue pair fails next. */
    void onPeerLost(String cause);

    /** The queue pair has been closed, with its domain, its id or its device. No completion follows. */
    void onClosed();

    /** How long the peer may be silent, or 0 to go by the queue pair's attributes. It may change at any time. */
    long peerTimeoutNs();

    /** The option by which its user sets that, for messages. */
    String peerTimeoutOption();

    /** Asked once. */
    ReceivePolicy receivePolicy();

    /** Asked once. With a sink, it posts no receives. */
    default @Nullable MessageSink sink() {
        return null;
    }

    enum ReceivePolicy {
        /** A message that finds no receive gets an RNR NAK, as on a NIC. */
        STANDARD,
        /** The owner replaces each receive within moments, so a message waits for one. */
        REPLENISHED,
        /** One receive serves every message, for an owner that wants only the immediates of WRITEs. */
        REUSED
    }
}
