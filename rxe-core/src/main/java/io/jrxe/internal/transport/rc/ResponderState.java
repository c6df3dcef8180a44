package io.jrxe.internal.transport.rc;

/** What an RC responder does with the requests that come next. */
enum ResponderState {
    IN_ORDER,
    /** A gap has had its NAK, and no other follows until the expected PSN arrives. */
    NAK_SENT,
    /** A request has had an RNR NAK, and no receive has been posted since. It is refused again without a wait. */
    REFUSING,
    /** The same, once a receive has been posted. In both, what follows that request is dropped until it comes again. */
    RNR_NAK_SENT,
    /** Nothing may overtake a FLUSH, so requests are kept while storage is forced. */
    FORCING,
    /** A fatal NAK waits for the responses before it. Requests are dropped. */
    FATAL,
    STOPPED
}
