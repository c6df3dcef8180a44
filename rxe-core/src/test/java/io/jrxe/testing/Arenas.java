package io.jrxe.testing;

import java.nio.ByteBuffer;

/** {@code java.lang.foreign.Arena}, for tests that are compiled for JDK 17 and run on a later one. */
public final class Arenas {
    private Arenas() {}

    /** The kind is {@code ofShared} or {@code ofConfined}. */
    public static AutoCloseable open(String kind) throws ReflectiveOperationException {
        return (AutoCloseable)
                Class.forName("java.lang.foreign.Arena").getMethod(kind).invoke(null);
    }

    public static ByteBuffer allocate(AutoCloseable arena, long length) throws ReflectiveOperationException {
        Object segment = Class.forName("java.lang.foreign.Arena")
                .getMethod("allocate", long.class, long.class)
                .invoke(arena, length, 8);
        return (ByteBuffer) Class.forName("java.lang.foreign.MemorySegment")
                .getMethod("asByteBuffer")
                .invoke(segment);
    }
}
