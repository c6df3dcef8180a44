package io.jrxe.stress;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.jrxe.ucma.Message;
import io.jrxe.verbs.RdmaException;
import java.nio.ByteBuffer;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LL_Result;

/** A receive is cancelled as its message comes and its caller waits. One of them wins, and the message is not lost. */
@JCStressTest
@Outcome(id = "received, false", expect = ACCEPTABLE, desc = "The message won")
@Outcome(id = "kept, true", expect = ACCEPTABLE, desc = "The cancel won, and the next receive got the message")
@Outcome(expect = FORBIDDEN, desc = "Both won, or the message or a wake-up was lost")
@State
public class CancelAgainstCompletion {
    private final Loopback connection = Loopback.SHARED;
    private final Meeting meeting = new Meeting();
    private CompletableFuture<Message> future;

    @Actor
    public void receiver(LL_Result result) {
        future = connection.server().receiveAsync();
        meeting.meet();
        var unused = connection.client().sendAsync(ByteBuffer.allocate(1));
        long startNs = System.nanoTime();
        try {
            result.r1 = receive();
        } catch (InterruptedException | ExecutionException | TimeoutException | RdmaException e) {
            result.r1 = e.getClass().getSimpleName();
        }
        if (System.nanoTime() - startNs >= Patience.limit().toNanos()) {
            Patience.ranOut();
            result.r1 = "lost";
        }
    }

    @Actor
    public void canceller(LL_Result result) {
        meeting.start(40_000);
        result.r2 = future.cancel(false);
    }

    private String receive() throws InterruptedException, ExecutionException, TimeoutException {
        try {
            future.get(Patience.limit().toNanos(), NANOSECONDS);
            return "received";
        } catch (CancellationException e) {
            connection.server().receive(Patience.limit());
            return "kept";
        }
    }
}
