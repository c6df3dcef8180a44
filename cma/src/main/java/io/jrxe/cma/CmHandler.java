package io.jrxe.cma;

/**
 * Hears an id's events ({@code rdma_cm_event_handler}).
 *
 * <p>It runs on one of the manager's callback threads, under the id's handler lock: one event of an id at a time, in
 * order. A {@code CONNECT_REQUEST} counts as the listener's event, and the new id's own events come after it. A handler
 * may call anything, and may block, which holds that one thread.
 */
@FunctionalInterface
public interface CmHandler {
    /**
     * Handles an event. What it throws is logged, and counts as {@code false}.
     *
     * @return true to keep {@link CmEvent#id()}, false to close it; for a request, that refuses the peer and leaves the
     *     listener alone
     */
    boolean onEvent(CmEvent event);
}
