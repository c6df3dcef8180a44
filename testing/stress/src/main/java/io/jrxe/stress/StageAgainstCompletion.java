package io.jrxe.stress;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE_INTERESTING;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.runtime.CloseOnce;
import io.jrxe.ucma.Message;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LL_Result;

/** A stage is added to a future that its waiter is about to complete on the spot, believing that it has none. */
@JCStressTest
@Outcome(id = "adder, 1", expect = ACCEPTABLE, desc = "The future was done")
@Outcome(id = "elsewhere, 1", expect = ACCEPTABLE, desc = "The stage was in time")
@Outcome(
        id = "waiter, 1",
        expect = ACCEPTABLE_INTERESTING,
        desc = "It came in the last instant, and ran outside the lock")
@Outcome(expect = FORBIDDEN, desc = "The callback ran under the lane lock, twice or never")
@State
public class StageAgainstCompletion {
    private final Loopback connection = Loopback.SHARED;
    private final Meeting meeting = new Meeting();
    private final AtomicInteger runs = new AtomicInteger();
    private CompletableFuture<Message> future;

    @Actor
    public void waiter() {
        future = connection.server().receiveAsync();
        meeting.meet();
        var unused = connection.client().sendAsync(ByteBuffer.allocate(1));
        future.join();
    }

    @Actor
    public void adder(LL_Result result) {
        Thread adder = Thread.currentThread();
        // Not the product's kind of future, whose wait would help the device along.
        CompletableFuture<String> place = new CompletableFuture<>();
        meeting.start(40_000);
        var unused = future.thenRun(() -> {
            runs.incrementAndGet();
            place.complete(placeOfStage(adder));
        });
        try {
            result.r1 = place.get(Patience.limit().toNanos(), NANOSECONDS);
        } catch (InterruptedException | ExecutionException | TimeoutException e) {
            Patience.ranOut();
            result.r1 = "lost";
        }
    }

    @Arbiter
    public void count(LL_Result result) {
        result.r2 = runs.get();
    }

    private static String placeOfStage(Thread adder) {
        if (isCalledBy(Lane.class)) {
            return isCalledBy(CloseOnce.class) ? "waiter" : "under the lock"; // it marks what runs after an unlock
        }
        return Thread.currentThread().equals(adder) ? "adder" : "elsewhere";
    }

    private static boolean isCalledBy(Class<?> type) {
        return StackWalker.getInstance()
                .walk(frames -> frames.anyMatch(frame -> frame.getClassName().equals(type.getName())));
    }
}
