package io.jrxe.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.L_Result;

/** The alarm, which begins without the lock, rings as the last call returns. A later packet must still be served. */
@JCStressTest
@Outcome(id = "served", expect = ACCEPTABLE)
@Outcome(expect = FORBIDDEN, desc = "The lease never runs out")
@State
public class AlarmAgainstReturn {
    private static final int MAX_TURNS = 8;

    private final Meeting meeting = new Meeting();
    private final FakeDevice device = new FakeDevice(true).withPromptCallers();
    private final FakeDevice.Call call = device.new Call();

    @Actor
    public void caller() {
        device.link.arrive(call::complete);
        meeting.start(1500);
        call.await(true);
        meeting.meet();
    }

    @Actor
    public void background(L_Result result) {
        meeting.start(1500);
        device.link.runAlarm();
        meeting.meet();
        result.r1 = "unserved";
        device.link.arrive(() -> result.r1 = "served");
        for (int i = 0; i < MAX_TURNS; i++) {
            device.runBackground();
        }
    }
}
