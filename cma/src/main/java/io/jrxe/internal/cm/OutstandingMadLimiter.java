package io.jrxe.internal.cm;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Limits the unanswered MADs to one peer. Thousands of connects or disconnects at once would otherwise overrun its
 * socket buffer, or the 512 receives that Linux posts on QP 1.
 */
final class OutstandingMadLimiter {
    static final int MAX_IN_FLIGHT = 64;

    private final Map<Object, PeerQueue> queues = new HashMap<>();

    private static final class PeerQueue {
        final Set<RetriedMad> inFlight = new LinkedHashSet<>();
        final Set<RetriedMad> waiting = new LinkedHashSet<>();
    }

    /** Sends the MAD now, or when there is room. */
    void enter(RetriedMad mad) {
        PeerQueue queue = queues.computeIfAbsent(mad.route.way(), way -> new PeerQueue());
        queue.waiting.add(mad);
        admit(queue, MAX_IN_FLIGHT);
    }

    /** Frees the MAD's slot, if it has one. */
    void leave(RetriedMad mad) {
        PeerQueue queue = queues.get(mad.route.way());
        if (queue != null && (queue.inFlight.remove(mad) || queue.waiting.remove(mad))) {
            admit(queue, MAX_IN_FLIGHT);
            if (queue.inFlight.isEmpty()) {
                queues.remove(mad.route.way());
            }
        }
    }

    boolean hasWaiting() {
        return queues.values().stream().anyMatch(queue -> !queue.waiting.isEmpty());
    }

    /** Starts everything that waits. */
    void flush() {
        List.copyOf(queues.values()).forEach(queue -> admit(queue, Integer.MAX_VALUE));
    }

    private static void admit(PeerQueue queue, int limit) {
        while (queue.inFlight.size() < limit && !queue.waiting.isEmpty()) {
            RetriedMad next = queue.waiting.iterator().next();
            queue.waiting.remove(next);
            queue.inFlight.add(next);
            next.transmit();
        }
    }
}
