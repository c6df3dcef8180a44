package io.jrxe.tools.perftest;

import io.jrxe.verbs.Access;

/** The operation that a perftest program measures. */
public enum Verb {
    SEND("Send", Access.LOCAL_WRITE),
    WRITE("RDMA_Write", Access.REMOTE_WRITE),
    READ("RDMA_Read", Access.REMOTE_READ),
    ATOMIC("Atomic", Access.REMOTE_ATOMIC);

    final String title;

    /** The one right that the peer is given. */
    final Access access;

    Verb(String title, Access access) {
        this.title = title;
        this.access = access;
    }

    /** Whether the responder answers with data, so that one request is a whole round trip. */
    boolean fetches() {
        return this == READ || this == ATOMIC;
    }
}
