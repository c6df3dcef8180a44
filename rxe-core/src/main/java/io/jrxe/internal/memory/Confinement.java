package io.jrxe.internal.memory;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Recognises the buffers of a confined arena, on JDKs that have them. Any thread may run a device's protocol. */
public final class Confinement {
    private static final @Nullable MethodHandle IS_SHARED = findIsShared();

    private Confinement() {}

    public static boolean isConfined(ByteBuffer buffer) {
        return IS_SHARED != null && buffer.isDirect() && !isShared(IS_SHARED, buffer);
    }

    public static void requireShared(ByteBuffer buffer) {
        if (isConfined(buffer)) {
            throw new IllegalArgumentException("the buffer belongs to a confined arena, but jrxe uses it on other"
                    + " threads too: allocate it from Arena.ofShared() or Arena.ofAuto()");
        }
    }

    private static boolean isShared(MethodHandle test, Buffer buffer) {
        try {
            return (boolean) test.invokeExact(buffer);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new LinkageError("MemorySegment.isAccessibleBy failed", e);
        }
    }

    /** {@code MemorySegment.ofBuffer(buffer).isAccessibleBy(thread)}, for a thread that never runs and so owns nothing. */
    private static @Nullable MethodHandle findIsShared() {
        try {
            Class<?> segment = Class.forName("java.lang.foreign.MemorySegment");
            MethodHandles.Lookup lookup = MethodHandles.publicLookup();
            MethodHandle accessible =
                    lookup.findVirtual(segment, "isAccessibleBy", methodType(boolean.class, Thread.class));
            return MethodHandles.filterReturnValue(
                    lookup.findStatic(segment, "ofBuffer", methodType(segment, Buffer.class)),
                    MethodHandles.insertArguments(accessible, 1, new Thread(null, null, "jrxe-unstarted", 0, false)));
        } catch (ReflectiveOperationException absent) {
            return null;
        }
    }
}
