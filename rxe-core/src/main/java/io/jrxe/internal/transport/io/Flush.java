package io.jrxe.internal.transport.io;

/** What one pass of sending takes. */
public enum Flush {
    ALL,
    /** All but the ACKs that may still wait for a reply of their queue pair. */
    POSTS,
    /** Only packets that are built already, such as a probe. */
    STAGED
}
