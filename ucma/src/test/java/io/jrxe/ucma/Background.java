package io.jrxe.ucma;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.function.Executable;

/** An action on a thread of its own, which a test can see blocked or finished. */
final class Background {
    /** How long anything may take before it counts as a hang. */
    static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("jrxe.test.patience", 30));

    private final CompletableFuture<Void> result = new CompletableFuture<>();
    private final Thread thread;

    private Background(Executable action) {
        thread = new Thread(() -> {
            try {
                action.execute();
                result.complete(null);
            } catch (Throwable e) {
                result.completeExceptionally(e);
            }
        });
        thread.setDaemon(true);
    }

    static Background start(Executable action) {
        Background background = new Background(action);
        background.thread.start();
        return background;
    }

    static <T> T await(Future<T> future, String what) {
        try {
            return future.get(PATIENCE.toSeconds(), SECONDS);
        } catch (TimeoutException e) {
            throw new AssertionError("hung: " + what, e);
        } catch (ExecutionException | InterruptedException e) {
            throw new AssertionError("failed: " + what, e);
        }
    }

    static void awaitUntil(BooleanSupplier condition, String what) {
        long deadlineNs = System.nanoTime() + PATIENCE.toNanos();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - deadlineNs > 0) {
                throw new AssertionError("hung: " + what);
            }
            LockSupport.parkNanos(100_000);
        }
    }

    /** Waits until the thread is parked below this method, and returns false if it finishes instead. */
    boolean blocksIn(String method) {
        awaitUntil(() -> result.isDone() || isParkedIn(method), "neither blocked in " + method + " nor finished");
        return !result.isDone();
    }

    void interrupt() {
        thread.interrupt();
    }

    void finishes(String what) {
        await(result, what);
    }

    private boolean isParkedIn(String method) {
        StackTraceElement[] stack = thread.getStackTrace();
        return stack.length > 0
                && stack[0].getMethodName().equals("park")
                && Arrays.stream(stack).anyMatch(frame -> frame.getMethodName().equals(method));
    }
}
