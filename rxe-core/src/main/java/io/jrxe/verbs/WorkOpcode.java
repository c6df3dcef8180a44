package io.jrxe.verbs;

/** What a work request did ({@code ibv_wc_opcode}). */
public enum WorkOpcode {
    /** A SEND. */
    SEND,
    /** An RDMA WRITE. */
    WRITE,
    /** An RDMA READ. */
    READ,
    /** An atomic compare-and-swap. */
    COMPARE_AND_SWAP,
    /** An atomic fetch-and-add. */
    FETCH_AND_ADD,
    /** An ATOMIC WRITE. */
    ATOMIC_WRITE,
    /** A FLUSH. */
    FLUSH,
    /** The binding of a window. */
    BIND_WINDOW,
    /** A local invalidation. */
    INVALIDATE,
    /** A fast registration. */
    FAST_REGISTER,
    /** A receive that took a SEND. */
    RECEIVE,
    /** A receive that took a WRITE's immediate data; its buffers are untouched. */
    RECEIVE_WRITE_IMMEDIATE
}
