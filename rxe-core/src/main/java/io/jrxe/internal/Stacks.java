package io.jrxe.internal;

/**
 * Makes a thread that is short of stack overflow before it takes a lock, and not under it, where the error could leave
 * shared state half changed or skip the unlock.
 */
public final class Stacks {
    private Stacks() {}

    /**
     * Throws {@link StackOverflowError} unless 16 KiB are free. The build gives this method a frame of that size, which
     * the JVM checks on entry, at the cost of a store for each page.
     */
    @WideFrame
    @DontInline
    public static void requireRoom() {
        beNoLeaf();
    }

    /** Compiled code checks the stack only in a method that calls another. */
    @DontInline
    private static void beNoLeaf() {}

    /** Read by the build's {@code dont-inline} step. */
    private @interface WideFrame {}
}
