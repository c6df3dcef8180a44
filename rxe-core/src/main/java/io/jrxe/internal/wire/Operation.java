package io.jrxe.internal.wire;

/** What a packet does, whatever its service and its place in a message. */
public enum Operation {
    SEND,
    WRITE,
    READ,
    COMPARE_SWAP,
    FETCH_ADD,
    FLUSH,
    ATOMIC_WRITE,
    READ_RESPONSE,
    ACKNOWLEDGE,
    ATOMIC_ACKNOWLEDGE,
    CNP,

    // See Extension.
    SELECTIVE_ACK,
    RESEND,
    PACE,
    // See FlowPackets.
    PROBE,
    PROBE_REPLY,
    PING,
    PONG,
    RESET;

    public boolean isResponse() {
        return this == READ_RESPONSE || this == ACKNOWLEDGE || this == ATOMIC_ACKNOWLEDGE || this == SELECTIVE_ACK;
    }
}
