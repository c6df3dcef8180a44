package io.jrxe.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import java.util.stream.Stream;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.L_Result;

/** A lane uses one key while others come and go, which makes the table grow and rebuilds its chains. */
@JCStressTest
@Outcome(id = "stored", expect = ACCEPTABLE)
@Outcome(expect = FORBIDDEN, desc = "The key was missed")
@State
public class LookUpAgainstChanges {
    private static final int OTHER_KEYS = 40;

    private final Meeting meeting = new Meeting();
    private final SharedKeys keys = new SharedKeys();
    private final int key = keys.register().postedKey();
    private volatile boolean changed;

    @Actor
    public void peer(L_Result result) {
        meeting.meet();
        do {
            result.r1 = keys.store(key);
        } while (!changed && result.r1.equals("stored"));
    }

    @Actor
    public void owner() {
        meeting.meet();
        Stream.generate(keys::register).limit(OTHER_KEYS).toList().forEach(keys::close);
        changed = true;
    }
}
