package io.jrxe.tools.linux;

/** Shows how long a step took, for comparing two builds. The guest is emulated, so no test may depend on it. */
public final class Elapsed {
    private Elapsed() {}

    public static void print(String what, Runnable step) {
        long startNs = System.nanoTime();
        step.run();
        System.out.printf("elapsed %6d ms: %s%n", (System.nanoTime() - startNs) / 1_000_000, what);
    }
}
