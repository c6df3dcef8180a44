package io.jrxe.bench.calls;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The threads of either end. A failure on any ends the JVM, so that no figure comes from fewer callers than it says. */
final class Threads {
    @FunctionalInterface
    interface Task {
        void run() throws IOException, InterruptedException;
    }

    private Threads() {}

    static void start(Task task) {
        new Thread(guard(task)).start();
    }

    /** Starts the kind of thread that the shape asks for. */
    static void start(Shape shape, Task task) {
        if (shape != Shape.VIRTUAL_THREADS) {
            start(task);
            return;
        }
        try {
            Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, guard(task));
        } catch (ReflectiveOperationException e) {
            fail(e);
        }
    }

    /** Never returns; its type suits {@code CompletableFuture.exceptionally}. */
    static @Nullable Void fail(Throwable cause) {
        System.err.println(cause);
        Runtime.getRuntime().halt(1);
        return null;
    }

    private static Runnable guard(Task task) {
        return () -> {
            try {
                task.run();
            } catch (IOException | InterruptedException | RuntimeException | Error e) {
                fail(e);
            }
        };
    }
}
