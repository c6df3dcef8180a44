package io.jrxe.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.memory.Mr;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LL_Result;

/** A fast region is invalidated on one lane as a peer's WRITE comes on another. Its owner then reuses the memory. */
@JCStressTest
@Outcome(
        id = {"stored, 0", "refused, 0"},
        expect = ACCEPTABLE)
@Outcome(expect = FORBIDDEN, desc = "The store came late, or met half a change")
@State
public class InvalidationAgainstAccess {
    private final Meeting meeting = new Meeting();
    private final SharedKeys keys = new SharedKeys();
    private final Mr region = keys.registerFast();
    private final int key = region.postedKey();

    @Actor
    public void peer(LL_Result result) {
        meeting.start(300);
        result.r1 = keys.store(key);
    }

    @Actor
    public void owner() {
        meeting.start(300);
        try {
            keys.table.invalidate(keys, key, false);
        } catch (Fault fault) {
            throw new AssertionError(fault.reason());
        }
        keys.memory.put(SharedKeys.BYTES - 1, (byte) 0);
    }

    @Arbiter
    public void memory(LL_Result result) {
        result.r2 = keys.memory.get(SharedKeys.BYTES - 1);
    }
}
