package io.jrxe.bench.calls;

import java.io.IOException;
import java.util.concurrent.locks.LockSupport;

/** A client's end of a connection. */
@FunctionalInterface
public interface Connection {
    /** Makes one call, waits for a reply, and checks it. */
    void call() throws IOException, InterruptedException;

    /** Makes calls in the background for as long as the tally wants them. */
    default void keepCalling(Shape shape, Tally tally) {
        Threads.start(shape, () -> {
            long startNs;
            do {
                if (shape == Shape.PACED) {
                    LockSupport.parkNanos(1_000_000);
                }
                startNs = System.nanoTime();
                call();
            } while (tally.count(startNs));
        });
    }
}
