package io.jrxe.internal.lockdep;

import static java.util.stream.Collectors.joining;

import io.jrxe.lockdep.LockReport.Kind;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Reports waits that last too long. It needs no thread: a waiter that runs out of patience makes the report. */
final class Watchdog {
    private static final Duration MAX_PATIENCE = Duration.ofDays(365);

    private final Findings findings;
    private final Duration patience;
    private volatile boolean watching;

    Watchdog(Findings findings, Duration patience, boolean watching) {
        if (patience.isNegative() || patience.isZero()) {
            throw new IllegalArgumentException("The watchdog's patience must be positive, not " + patience);
        }
        this.findings = findings;
        this.patience = patience.compareTo(MAX_PATIENCE) < 0 ? patience : MAX_PATIENCE;
        this.watching = watching;
    }

    /** Waits to the end. An interrupt stays pending. */
    void await(String lockClass, TimedWait wait, Supplier<List<Thread>> owners, Supplier<Collection<Thread>> waiters) {
        boolean interrupted = false;
        boolean reported = false;
        for (boolean done = false; !done; ) {
            try {
                done = wait.await(patience.toNanos());
                if (!done && !reported && watching) {
                    reported = true;
                    report(lockClass, owners.get(), waiters.get());
                }
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    void stop() {
        watching = false;
    }

    private void report(String lockClass, List<Thread> owners, Collection<Thread> others) {
        Thread self = Thread.currentThread();
        String summary = "A wait for " + lockClass + " has lasted " + patience.toMillis() + " ms; held by "
                + (owners.isEmpty() ? "no known thread" : names(owners.stream()));
        findings.add(
                Kind.LONG_WAIT,
                List.of(lockClass),
                summary,
                () -> "Waiting: " + names(Stream.concat(Stream.of(self), others.stream())) + "\n"
                        + owners.stream()
                                .map(owner -> Finding.stackOf("The owner", owner))
                                .collect(joining())
                        + Finding.stackOf("The first waiter", self));
    }

    private static String names(Stream<Thread> threads) {
        return threads.distinct().map(thread -> '"' + thread.getName() + '"').collect(joining(", "));
    }
}
