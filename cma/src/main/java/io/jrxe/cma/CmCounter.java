package io.jrxe.cma;

/** What a {@link ConnectionManager} counts, over all its devices. Later releases may add more. */
public enum CmCounter {
    /** Messages sent, copies included. */
    SENT,
    /** Datagrams received on QP 1. */
    RECEIVED,
    /** Copies sent because no answer had come. */
    RESENT,
    /** Messages that QP 1 had no room for. Those that the host refuses are in the device's {@code SEND_ERR}. */
    SEND_FAILED,
    /** Copies received of a message that was already handled. */
    DUPLICATE,
    /** Datagrams dropped because they were no CM message that RoCE uses. */
    MALFORMED,
    /** Messages for no connection, or for one in another state. */
    UNEXPECTED,
    /** Messages dropped because they named a connection but did not come from its peer. */
    WRONG_SOURCE,
    /** Requests refused because nothing listens on their port. */
    NO_LISTENER,
    /** Requests refused for their addresses, transport or MTU. */
    BAD_REQUEST,
    /** Requests dropped because the listener's backlog was full. The peer tries again. */
    BACKLOG_FULL,
    /** Requests refused because the device had too many half-open connections. */
    HALF_OPEN_LIMIT,
    /** Requests and replies refused because they offered a queue pair that was connected already. */
    STALE,
    /** Timewait entries dropped early to make room for newer ones. */
    TIMEWAIT_CUT_SHORT,
    /** Ids open now, those of undelivered requests included. */
    OPEN_IDS,
    /** Requests now between their arrival and the peer's confirmation. */
    HALF_OPEN,
    /** Connections now in timewait, or closed and still repeating their last message. */
    TIMEWAIT,
    /** Timers pending now. */
    TIMERS,
    /** Connections of endpoints and channels that were made. The counters below are of those too. */
    CONNECTED,
    /** Connections open now. */
    OPEN_CONNECTIONS,
    /** Connections lost because the peer was silent for too long. */
    LOST_TIMEOUT,
    /** Connections lost because the peer reset them, its process had gone, or the path no longer carried their packets. */
    LOST_RESET,
    /** Connections lost because a request was refused or failed, at either end. */
    LOST_ERROR,
    /** Connections lost because a request that had started timed out, was cancelled or was interrupted. */
    LOST_CANCEL
}
