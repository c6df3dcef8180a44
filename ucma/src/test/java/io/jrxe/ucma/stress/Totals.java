package io.jrxe.ucma.stress;

import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/** How often each thing happened, which shows what a run has covered. */
public final class Totals {
    private final Map<String, LongAdder> counts = new ConcurrentHashMap<>();

    void count(String what) {
        counts.computeIfAbsent(what, key -> new LongAdder()).increment();
    }

    public long of(String what) {
        return counts.getOrDefault(what, new LongAdder()).sum();
    }

    @Override
    public String toString() {
        return new TreeMap<>(counts).toString();
    }
}
