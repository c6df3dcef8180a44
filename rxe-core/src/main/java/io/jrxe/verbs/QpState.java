package io.jrxe.verbs;

/** The state of a queue pair ({@code ibv_qp_state}). */
public enum QpState {
    /** New or reset. Entering it discards posted work without completions. */
    RESET,
    /** Receives may be posted; packets are dropped. */
    INIT,
    /** Ready to receive. */
    RTR,
    /** Ready to send. */
    RTS,
    /** Send queue drain: started requests finish and new ones wait. */
    SQD,
    /** Send queue error, of UC and UD: sends are flushed and receiving goes on. */
    SQE,
    /** Failed: all work is flushed. */
    ERR
}
