package io.jrxe.tools.demo;

import java.io.Console;
import java.io.PrintWriter;
import java.util.concurrent.TimeUnit;

/** Shows how far the demo has got: on a terminal in one line that it rewrites, elsewhere in a line now and then. */
final class Progress implements AutoCloseable {
    private static final long LINE_NS = TimeUnit.SECONDS.toNanos(2);

    private final PrintWriter out;
    private final boolean rewrites;
    private long nextLineNs = System.nanoTime();
    private int width;

    Progress(PrintWriter out, boolean rewrites) {
        this.out = out;
        this.rewrites = rewrites;
    }

    @SuppressWarnings("SystemConsoleNull") // isTerminal is asked too, where it exists
    static boolean isOnTerminal() {
        Console console = System.console();
        try {
            // JDK 22 to 24 have a console in a pipe too.
            return console != null
                    && (boolean) Console.class.getMethod("isTerminal").invoke(console);
        } catch (ReflectiveOperationException beforeJdk22) {
            return true;
        }
    }

    void show(String state) {
        if (rewrites) {
            rewrite(state);
        } else if (System.nanoTime() - nextLineNs >= 0) {
            nextLineNs = System.nanoTime() + LINE_NS;
            out.println(state);
        }
    }

    /** Leaves the cursor at the start of an empty line. */
    @Override
    public void close() {
        if (rewrites) {
            rewrite("");
        }
    }

    private void rewrite(String line) {
        out.print("\r" + " ".repeat(width) + "\r" + line);
        out.flush();
        width = line.length();
    }
}
