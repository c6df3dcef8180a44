package io.jrxe.verbs;

import io.jrxe.internal.transport.Limits;
import io.jrxe.internal.wire.PacketLayout;

/**
 * What one device can hold ({@code ibv_query_device}). Going past a limit throws an {@link RdmaException}. Immutable.
 */
public final class DeviceLimits {
    DeviceLimits() {}

    /** Queue pairs. */
    public int maxQueuePairs() {
        return Limits.QUEUE_PAIRS;
    }

    /** Work requests in one send, receive or shared receive queue. */
    public int maxQueueDepth() {
        return Limits.QUEUE_DEPTH;
    }

    /** Entries in one completion queue. */
    public int maxCompletions() {
        return Limits.COMPLETIONS;
    }

    /** Regions and windows together. */
    public int maxKeys() {
        return Limits.KEYS;
    }

    /** Scatter or gather elements in one work request. */
    public int maxSges() {
        return Limits.SGES;
    }

    /** Inline bytes in one work request. */
    public int maxInline() {
        return Limits.INLINE_BYTES;
    }

    /** Unanswered READs and atomics of one queue pair, in each direction. */
    public int maxReads() {
        return Limits.READS;
    }

    /** Multicast groups. The host may allow fewer. */
    public int maxMulticastGroups() {
        return Limits.MULTICAST_GROUPS;
    }

    /** Bytes in one message. */
    public long maxMessageSize() {
        return PacketLayout.MAX_MESSAGE;
    }
}
