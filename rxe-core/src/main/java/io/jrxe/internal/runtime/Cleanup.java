package io.jrxe.internal.runtime;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;

/**
 * The steps that take back a half-finished open, for a try-with-resources. They run last first unless {@link #dismiss}
 * was reached, and one that throws does not keep the others from running.
 */
public final class Cleanup implements AutoCloseable {
    private final Deque<Runnable> steps = new ArrayDeque<>();

    /** Runs the steps of a close in the order given, whatever they throw. */
    public static void runAll(Runnable... steps) {
        forEach(List.of(steps), Runnable::run);
    }

    /** Like {@link #runAll}, for one step on each element. */
    public static <T> void forEach(List<T> elements, Consumer<T> step) {
        try (Cleanup cleanup = new Cleanup()) {
            elements.forEach(element -> cleanup.steps.add(() -> step.accept(element)));
        }
    }

    public void add(Runnable step) {
        steps.push(step);
    }

    public void dismiss() {
        steps.clear();
    }

    @Override
    public void close() {
        try {
            while (!steps.isEmpty()) {
                steps.pop().run();
            }
        } catch (RuntimeException | Error e) {
            try (this) {
                throw e;
            } // runs the rest, and adds their failures to this one
        }
    }
}
