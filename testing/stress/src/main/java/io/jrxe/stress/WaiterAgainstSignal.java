package io.jrxe.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.L_Result;

/** A thread begins to wait while its result comes. */
public final class WaiterAgainstSignal {
    private WaiterAgainstSignal() {}

    /** It must let the signaller have the lock. */
    @JCStressTest
    @Outcome(
            id = {"early", "spun"},
            expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "A lost wake-up")
    @State
    public static class SpinningLeader {
        private final Meeting meeting = new Meeting();
        private final FakeDevice device = new FakeDevice(true);
        private final FakeDevice.Call call = device.new Call();

        @Actor
        public void waiter(L_Result result) {
            meeting.start(1000);
            result.r1 = call.await(true);
        }

        @Actor
        public void signaller() {
            meeting.start(5000);
            device.lane.run(call::complete);
        }
    }

    /** It has left the lock, and may not have reached the socket. */
    @JCStressTest
    @Outcome(
            id = {"early", "spun", "slept"},
            expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "A lost wake-up")
    @State
    public static class SleepingLeader {
        private final Meeting meeting = new Meeting();
        private final FakeDevice device = new FakeDevice(true);
        private final FakeDevice.Call call = device.new Call();

        @Actor
        public void waiter(L_Result result) {
            meeting.start(1000);
            result.r1 = call.await(false);
        }

        @Actor
        public void signaller() {
            meeting.start(5000);
            device.lane.run(call::complete);
        }
    }

    /** The socket passes from the background thread to the leader as the packet comes. */
    @JCStressTest
    @Outcome(
            id = {"early", "spun", "slept"},
            expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "A lost wake-up")
    @State
    public static class LeaderAndBackground {
        private final Meeting meeting = new Meeting();
        private final FakeDevice device = new FakeDevice(true);
        private final FakeDevice.Call call = device.new Call();

        @Actor
        public void waiter(L_Result result) {
            meeting.start(1000);
            result.r1 = call.await(false);
        }

        @Actor
        public void signaller() {
            meeting.start(5000);
            call.answer();
        }
    }

    /** It cannot sleep on the socket, so it parks behind the background thread. */
    @JCStressTest
    @Outcome(
            id = {"early", "spun", "parked"},
            expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "A lost wake-up")
    @State
    public static class Follower {
        private final Meeting meeting = new Meeting();
        private final FakeDevice device = new FakeDevice(false);
        private final FakeDevice.Call call = device.new Call();

        @Actor
        public void waiter(L_Result result) {
            meeting.start(1000);
            result.r1 = call.await(false);
        }

        @Actor
        public void signaller() {
            meeting.start(5000);
            call.answer();
        }
    }
}
