package io.jrxe.bench.overheads;

import io.jrxe.bench.calls.Connection;
import io.jrxe.bench.run.RunFailure;
import java.io.IOException;
import java.time.Duration;

/** Calls made back to back on this thread, for a while. */
final class Calls {
    private Calls() {}

    static long count(Connection connection, Duration length) throws InterruptedException {
        long endNs = System.nanoTime() + length.toNanos();
        long calls = 0;
        try {
            do {
                connection.call();
                calls++;
            } while (System.nanoTime() - endNs < 0);
        } catch (IOException e) {
            throw new RunFailure("a call failed", e);
        }
        return calls;
    }

    /** Calls a second. */
    static double rate(Connection connection, Duration length) throws InterruptedException {
        long startNs = System.nanoTime();
        return count(connection, length) * 1e9 / (System.nanoTime() - startNs);
    }
}
