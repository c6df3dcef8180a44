package io.jrxe.internal.cma;

import io.jrxe.cma.CmHandler;

/**
 * The handler of one id, which keeps its events for a reader. A request that it keeps stays in the backlog, and its id
 * stays silent, until {@link CmaAccess#adopt}.
 */
public interface EventSink extends CmHandler {
    /** The id is being torn down, and no callback runs or will. Must not block. */
    void discard();

    /** Lets other threads finish with the events that they have read. No lock is held. */
    void awaitReaders();
}
