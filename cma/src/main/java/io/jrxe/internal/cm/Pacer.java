package io.jrxe.internal.cm;

import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Bounds the questions that are on their way to one peer. Thousands of connects or disconnects at once would otherwise
 * overrun its socket buffer, or the 512 receives that Linux posts on QP 1.
 */
final class Pacer {
    static final int MAX_IN_FLIGHT = 64;

    private final Map<InetSocketAddress, Lane> lanes = new HashMap<>();

    private static final class Lane {
        final Set<Question> inFlight = new LinkedHashSet<>();
        final Set<Question> waiting = new LinkedHashSet<>();
    }

    /** Starts the question now, or when it is its turn. */
    void enter(Question question) {
        Lane lane = lanes.computeIfAbsent(question.peer(), peer -> new Lane());
        lane.waiting.add(question);
        admit(lane, MAX_IN_FLIGHT);
    }

    /** Gives up the question's place, if it has one. */
    void leave(Question question) {
        Lane lane = lanes.get(question.peer());
        if (lane != null && (lane.inFlight.remove(question) || lane.waiting.remove(question))) {
            admit(lane, MAX_IN_FLIGHT);
            if (lane.inFlight.isEmpty()) {
                lanes.remove(question.peer());
            }
        }
    }

    boolean hasWaiting() {
        return lanes.values().stream().anyMatch(lane -> !lane.waiting.isEmpty());
    }

    /** Starts everything that waits. */
    void flush() {
        List.copyOf(lanes.values()).forEach(lane -> admit(lane, Integer.MAX_VALUE));
    }

    private static void admit(Lane lane, int limit) {
        while (lane.inFlight.size() < limit && !lane.waiting.isEmpty()) {
            Question next = lane.waiting.iterator().next();
            lane.waiting.remove(next);
            lane.inFlight.add(next);
            next.start();
        }
    }
}
