package io.jrxe.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.jrxe.internal.lane.Lane;
import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;

/** Deferred tasks are taken under the lock, and run outside it. */
@JCStressTest
@Outcome(id = "8, 8", expect = ACCEPTABLE)
@Outcome(expect = FORBIDDEN, desc = "A task was lost, late or run twice")
@State
public class DeferredTasks {
    private final Meeting meeting = new Meeting();
    private final Lane lane = new FakeDevice(true).lane;

    @Actor
    public void one(II_Result result) {
        result.r1 = deferTasks();
    }

    @Actor
    public void other(II_Result result) {
        result.r2 = deferTasks();
    }

    /** Each task defers another, and so enters the lock while its own list is still being run. */
    private int deferTasks() {
        AtomicInteger runs = new AtomicInteger();
        meeting.start(500);
        for (int i = 0; i < 4; i++) {
            defer(() -> {
                runs.incrementAndGet();
                defer(runs::incrementAndGet);
            });
        }
        return runs.get();
    }

    private void defer(Runnable task) {
        lane.run(() -> lane.defer(task));
    }
}
