package io.jrxe.ucma.stress;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.verbs.RdmaException;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/** One thread's calls on one endpoint, each made and awaited, or given up, in a random manner. */
final class Caller {
    interface Blocking<T> {
        T call(Duration timeout) throws InterruptedException, ExecutionException, TimeoutException;
    }

    interface BlockingAction {
        void run(Duration timeout) throws InterruptedException;
    }

    record Result<T>(Fate fate, T value) {}

    final Side side;
    final SplittableRandom random;
    private final Round round;
    private final Errands errands;
    private final int pauseEvery;
    private final int giveUpEvery;
    private final boolean onlyBlocks;

    Caller(Round round, Side side, Errands errands, SplittableRandom random) {
        this.round = round;
        this.side = side;
        this.errands = errands;
        this.random = random;
        // Only a caller that is back at once, call after call, makes the loop stand by.
        pauseEvery = 1 << (3 * random.nextInt(4));
        giveUpEvery = 4 << (2 * random.nextInt(3));
        onlyBlocks = random.nextInt(4) == 0;
    }

    void pause() {
        if (random.nextInt(pauseEvery) == 0) {
            LockSupport.parkNanos(random.nextInt(4) == 0 ? random.nextInt(500_000, 12_000_000) : 100_000);
        }
    }

    /** @param posts whether the request goes to the queue pair, from which it cannot be recalled */
    boolean decidesToGiveUp(boolean posts) {
        boolean risky = posts && !side.kind().keeps();
        if (random.nextInt(giveUpEvery) != 0 || (risky && !side.reckless())) {
            return false;
        }
        if (risky) {
            side.mayEnd().set(true);
        }
        return true;
    }

    Fate run(boolean givesUp, BlockingAction blocking, Supplier<CompletableFuture<Void>> async) {
        Blocking<Void> call = timeout -> {
            blocking.run(timeout);
            return null;
        };
        return call(givesUp, call, async).fate();
    }

    <T> Result<T> call(boolean givesUp, Blocking<T> blocking, Supplier<CompletableFuture<T>> async) {
        if (!onlyBlocks && random.nextBoolean()) {
            return await(givesUp, async.get());
        } else if (!givesUp) {
            return attempt("call", false, Round.PATIENCE, blocking);
        }
        return random.nextBoolean()
                ? attempt("timeout", true, moment(), blocking)
                : attempt("interrupt", true, Round.PATIENCE, interrupted(blocking));
    }

    <T> Result<T> await(boolean givesUp, CompletableFuture<T> future) {
        if (givesUp) {
            return giveUp(future);
        }
        int how = random.nextInt(12);
        if (how < 3) {
            return attempt("join", false, Round.PATIENCE, timeout -> future.join());
        } else if (how < 6) {
            return attempt("get", false, Round.PATIENCE, timeout -> future.get(timeout.toNanos(), NANOSECONDS));
        } else if (how < 8) {
            return attempt(
                    "foreign wait",
                    false,
                    Round.PATIENCE,
                    timeout -> foreign(future).join());
        } else if (how < 11 || side.kind().callbacks() == Side.Callbacks.DIRECT) {
            return attempt(
                    "posting callback",
                    false,
                    Round.PATIENCE,
                    timeout -> future.thenCompose(value -> errands.post().thenApply(done -> value))
                            .join());
        }
        int blocksOn = random.nextInt(3);
        return attempt(
                "blocking callback",
                false,
                Round.PATIENCE,
                timeout -> future.whenComplete((value, failure) -> errands.block(blocksOn))
                        .join());
    }

    private <T> Result<T> giveUp(CompletableFuture<T> future) {
        Duration moment = moment();
        return switch (random.nextInt(4)) {
            case 0 ->
                attempt(
                        "orTimeout",
                        true,
                        Round.PATIENCE,
                        timeout ->
                                future.orTimeout(moment.toNanos(), NANOSECONDS).join());
            case 1 ->
                attempt("cancel from afar", true, Round.PATIENCE, timeout -> {
                    round.after(moment, () -> future.cancel(false));
                    return future.join();
                });
            case 2 -> cancelAfter(future, moment, timeout -> future.get(timeout.toNanos(), NANOSECONDS));
            default -> cancelAfter(future, Round.PATIENCE, interrupted(timeout -> future.get()));
        };
    }

    private <T> Result<T> cancelAfter(CompletableFuture<T> future, Duration limit, Blocking<T> wait) {
        return attempt("cancel", true, Round.PATIENCE, timeout -> {
            try {
                return wait.call(limit);
            } catch (TimeoutException | InterruptedException e) {
                boolean cancelled = future.cancel(false);
                assertThat(future.isCancelled()).isEqualTo(cancelled);
                return future.join();
            }
        });
    }

    private <T> Result<T> attempt(String manner, boolean givesUp, Duration timeout, Blocking<T> call) {
        long startNs = System.nanoTime();
        Result<T> result;
        try {
            result = new Result<>(Fate.DONE, call.call(timeout));
        } catch (InterruptedException | ExecutionException | TimeoutException | RuntimeException e) {
            Throwable cause = causeOf(e);
            if (!givesUp || !isGivingUp(cause)) {
                round.excuse(side, cause);
                throw new Round.Ended();
            }
            result = new Result<>(side.kind().keeps() || side.endpoint().isClosed() ? Fate.MAYBE : Fate.NEVER, null);
        } finally {
            // A thread that missed its wake-up finds its result when its time is up, and reports no timeout.
            if (System.nanoTime() - startNs >= Round.PATIENCE.toNanos()) {
                round.fail(new AssertionError("A lost wake-up: " + manner + " on " + side));
            }
        }
        round.totals.count(givesUp ? manner + " " + result.fate() : manner);
        return result;
    }

    /** The interrupt comes during the call or not at all. */
    private <T> Blocking<T> interrupted(Blocking<T> call) {
        return timeout -> {
            Thread thread = Thread.currentThread();
            AtomicBoolean armed = new AtomicBoolean(true);
            Semaphore fired = new Semaphore(0);
            round.after(moment(), () -> {
                if (armed.getAndSet(false)) {
                    thread.interrupt();
                    fired.release();
                }
            });
            try {
                return call.call(timeout);
            } finally {
                if (!armed.getAndSet(false)) {
                    fired.acquireUninterruptibly();
                    Thread.interrupted();
                }
            }
        };
    }

    private Duration moment() {
        return Duration.ofNanos(random.nextLong(1L << random.nextInt(10, 21)));
    }

    /** A future whose wait does nothing for the device. */
    private static <T> CompletableFuture<T> foreign(CompletableFuture<T> future) {
        return CompletableFuture.completedFuture(0).thenCompose(unused -> future);
    }

    static Throwable causeOf(Throwable e) {
        return e instanceof CompletionException || e instanceof ExecutionException ? e.getCause() : e;
    }

    private static boolean isGivingUp(Throwable e) {
        return e instanceof InterruptedException
                || e instanceof TimeoutException
                || e instanceof CancellationException
                || (e instanceof RdmaException failure && failure.reason() == RdmaException.Reason.TIMED_OUT);
    }
}
