package io.jrxe.uverbs.verbs;

import io.jrxe.internal.device.InnerQp;
import io.jrxe.uverbs.ring.SharedRing;
import java.nio.ByteOrder;

/**
 * A send queue's ring. Requests move to the engine when the doorbell rings, and their slots are free once they have
 * ended. Guarded by the lane lock.
 */
final class SendRing {
    /** The most that the engine has at a time, so that a deep ring costs the JVM no more than a shallow one. */
    static final int MAX_OUTSTANDING = 1024;

    final SharedRing ring;

    private final InnerQp queuePair;
    private final SendWqeReader reader;

    private int next;
    private int consumer;
    private boolean hasMore;

    SendRing(SharedRing ring, InnerQp queuePair, SendWqeReader reader) {
        this.ring = ring;
        this.queuePair = queuePair;
        this.reader = reader;
    }

    /** To or from network order. */
    static int bigEndian(int value) {
        return ByteOrder.nativeOrder().equals(ByteOrder.BIG_ENDIAN) ? value : Integer.reverseBytes(value);
    }

    /** The queue pair must take sends. */
    void take() {
        int producer = ring.producer();
        int room = Math.min(ring.capacity(), MAX_OUTSTANDING) - ring.distance(consumer, next);
        for (; next != producer && room > 0; next = ring.after(next), room--) {
            int at = ring.offsetOf(next);
            try {
                queuePair.post(reader.read(at, queuePair));
            } catch (BadRequest bad) {
                queuePair.post(reader.standIn());
                if (queuePair.failure() == null) {
                    queuePair.sendWqe(0).fail(bad.status, String.valueOf(bad.getMessage()));
                }
            }
        }
        hasMore = next != producer;
    }

    /** Frees the oldest slot, and returns whether its request asked for a completion. */
    boolean retire() {
        boolean signalled = reader.isSignalled(ring.offsetOf(consumer));
        consumer = ring.after(consumer);
        ring.setConsumer(consumer);
        return signalled;
    }

    /** Whether requests were left in the ring, and there is now room for a good many. */
    boolean wantsTaking() {
        return hasMore && ring.distance(consumer, next) <= MAX_OUTSTANDING / 2;
    }

    /** The engine must have none. */
    void discard() {
        next = ring.producer();
        consumer = next;
        hasMore = false;
        ring.setConsumer(consumer);
    }
}
