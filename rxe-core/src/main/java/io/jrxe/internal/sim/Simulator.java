package io.jrxe.internal.sim;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** What the hosts of a simulated network share: the clock, the random numbers and the wire. */
public final class Simulator {
    public final Timeline timeline = new Timeline();
    public final SimulatedCallers callers = new SimulatedCallers(timeline);
    final SplittableRandom random;
    public final SimulatedWire wire;
    public final List<SimulatedHost> hosts = new ArrayList<>();
    private final long seed;

    /** Whether a device has seen so many polls that its caller holds the lease. */
    boolean hasPoller;

    public Simulator(long seed) {
        this.seed = seed;
        random = new SplittableRandom(seed);
        wire = new SimulatedWire(
                timeline,
                random.split(),
                address ->
                        hosts.stream().anyMatch(host -> host.netdevOf(address).up()));
    }

    /** Runs the next event, if there is one by the deadline. The only thread is here now, so nobody polls. */
    public boolean step(long deadlineNs) {
        if (hasPoller) {
            hasPoller = false;
            hosts.forEach(host -> host.stack().aboutToBlock());
        }
        return timeline.runNext(deadlineNs);
    }

    @Override
    public String toString() {
        return "the simulated network with seed " + seed;
    }
}
