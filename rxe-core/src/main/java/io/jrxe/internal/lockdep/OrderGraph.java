package io.jrxe.internal.lockdep;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;

/** Which lock class was held while which other was taken. Edges are never erased. */
final class OrderGraph {
    /** {@code to} was taken while {@code from} was held; {@code origin} tells where that first happened. */
    record Edge(String from, String to, String origin) {}

    private final Map<String, Map<String, Edge>> edges = new ConcurrentHashMap<>();

    /** Takes no lock, since nearly every acquisition repeats a known edge. */
    boolean contains(String from, String to) {
        return edgesFrom(from).containsKey(to);
    }

    /** Adds an edge, and returns the shortest cycle that it closes, starting with it, or else an empty list. */
    synchronized List<Edge> add(Edge edge) {
        Map<String, Edge> siblings = edges.computeIfAbsent(edge.from(), from -> new ConcurrentHashMap<>());
        if (siblings.putIfAbsent(edge.to(), edge) != null) {
            return List.of();
        }
        Map<String, List<Edge>> paths = new HashMap<>(Map.of(edge.to(), List.of(edge)));
        Queue<List<Edge>> frontier = new ArrayDeque<>(paths.values());
        for (List<Edge> path = frontier.poll(); path != null; path = frontier.poll()) {
            for (Edge next : edgesFrom(path.get(path.size() - 1).to()).values()) {
                List<Edge> longer = new ArrayList<>(path);
                longer.add(next);
                if (next.to().equals(edge.from())) {
                    return longer;
                }
                if (paths.putIfAbsent(next.to(), longer) == null) {
                    frontier.add(longer);
                }
            }
        }
        return List.of();
    }

    private Map<String, Edge> edgesFrom(String lockClass) {
        return edges.getOrDefault(lockClass, Map.of());
    }
}
