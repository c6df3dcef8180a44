package io.jrxe.tools.common;

/** Carries the messages that set a test up and keep its two ends in step. */
public interface SideChannel extends Peer {
    void write(byte[] message) throws InterruptedException;

    /** Reads a message of this length, or fails if the peer leaves or stays silent. */
    byte[] read(int length) throws InterruptedException;

    /** Whether the peer has begun its next message. Never blocks. */
    boolean hasInput();
}
