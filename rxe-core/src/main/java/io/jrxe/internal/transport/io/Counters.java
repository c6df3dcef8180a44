package io.jrxe.internal.transport.io;

import io.jrxe.verbs.Counter;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** A lane's counters. Written under the lane lock, and read by anyone. */
@SuppressWarnings("EnumOrdinal") // an EnumMap would box
public final class Counters {
    private static final VarHandle VALUES = MethodHandles.arrayElementVarHandle(long[].class);

    private final long[] values = new long[Counter.values().length];

    public void add(Counter counter, long amount) {
        values[counter.ordinal()] += amount;
    }

    public void increment(Counter counter) {
        values[counter.ordinal()]++;
    }

    public long get(Counter counter) {
        return (long) VALUES.getVolatile(values, counter.ordinal());
    }
}
