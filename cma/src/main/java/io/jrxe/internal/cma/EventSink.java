package io.jrxe.internal.cma;

/**
 * The event file's side of one id. A request that its handler keeps stays in the backlog, and its id stays silent,
 * until {@link IdEventQueue#adopt}.
 */
public interface EventSink {
    /** The id is being torn down, and no callback runs or will. Must not block. */
    void discard();

    /** Lets other threads finish with the events that they have read. No lock is held. */
    void awaitReaders();
}
