package io.jrxe.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import java.util.concurrent.ThreadLocalRandom;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LL_Result;

/**
 * One caller gets its result and never comes back, while another follows it, or arrives, or leads. Whoever is left must
 * be served: by itself, or by the background thread, at once or when the lease runs out.
 */
@JCStressTest
@Outcome(id = "(early|spun|slept|parked), (early|spun|slept|parked)", expect = ACCEPTABLE)
@Outcome(expect = FORBIDDEN, desc = "A lost wake-up")
@State
public class LeaderAgainstFollower {
    private final Meeting meeting = new Meeting();
    private final FakeDevice device =
            ThreadLocalRandom.current().nextBoolean() ? new FakeDevice(true) : new FakeDevice(true).withPromptCallers();
    private final FakeDevice.Call first = device.new Call();
    private final FakeDevice.Call second = device.new Call();

    @Actor
    public void leaves(LL_Result result) {
        meeting.start(1000);
        answerFirstAfter(ThreadLocalRandom.current().nextInt(16));
        result.r1 = first.await(true);
        second.answer();
    }

    @Actor
    public void stays(LL_Result result) {
        meeting.start(4000);
        result.r2 = second.await(ThreadLocalRandom.current().nextBoolean());
    }

    private void answerFirstAfter(int polls) {
        device.link.arrive(polls == 0 ? first::complete : () -> answerFirstAfter(polls - 1));
    }
}
