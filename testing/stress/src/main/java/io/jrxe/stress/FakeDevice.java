package io.jrxe.stress;

import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.lane.Visits;
import io.jrxe.internal.lockdep.Lockdep;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.memory.KeyTable;
import io.jrxe.internal.memory.Mr;
import io.jrxe.internal.runtime.Waitable;
import io.jrxe.internal.transport.Engine;
import io.jrxe.internal.transport.io.DeviceTables;
import io.jrxe.internal.transport.io.EngineHost;
import io.jrxe.internal.transport.io.IoContext;
import io.jrxe.verbs.AsyncEvent;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.Mtu;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/** The product's {@link Lane} and {@link Engine} over fakes. An actor plays the background thread. */
final class FakeDevice implements EngineHost {
    private static final DeviceOptions OPTIONS = DeviceOptions.builder().build();
    private static final Lockdep LOCKDEP = Lockdep.disabled();

    final FakeScheduler scheduler = new FakeScheduler();
    final FakeLink link;
    final Lane lane;

    FakeDevice(boolean canSleep) {
        link = new FakeLink(scheduler, canSleep);
        DeviceTables tables = new DeviceTables(new KeyTable(new SplittableRandom(1), 1, LOCKDEP));
        lane = new Lane(
                new Engine(0, link, tables, OPTIONS, new SplittableRandom(1), this),
                link,
                new Visits(),
                scheduler,
                LOCKDEP);
        lane.start();
    }

    /** Calls come back to back, until the callers hold the lease. */
    FakeDevice withPromptCallers() {
        for (int i = 0; i < 32; i++) {
            lane.run(lane::skipWait);
        }
        return this;
    }

    /** Returns false if the background thread has nothing to wake for. */
    boolean runBackground() {
        return link.runReader() || link.runAlarm();
    }

    /** A blocking call, as an endpoint makes it. */
    final class Call extends Waitable {
        private boolean done;
        volatile boolean returned;

        /** Under the lane lock. */
        void complete() {
            done = true;
            signal();
        }

        /** Returns how it waited, or "lost". */
        String await(boolean spin) {
            lane.enter();
            try {
                if (done) {
                    lane.skipWait();
                    return "early";
                }
                lane.await(this, lane.deadlineAfter(Duration.ofDays(365)), spin);
                if (Thread.interrupted() || !done) {
                    throw new InterruptedException();
                }
                return scheduler.parked ? "parked" : link.slept ? "slept" : "spun";
            } catch (InterruptedException impatience) {
                Patience.ranOut();
                return "lost";
            } finally {
                lane.exit();
                returned = true;
            }
        }

        /** Sends the packet that completes it, and plays the background thread until its caller is back. */
        void answer() {
            link.arrive(this::complete);
            while (!returned) {
                if (!runBackground()) {
                    Meeting.yieldCore();
                }
            }
        }
    }

    @Override
    public long nanoTime() {
        return scheduler.nanoTime();
    }

    @Override
    public Mtu activeMtu() {
        return OPTIONS.maxMtu();
    }

    @Override
    public void raise(AsyncEvent.Type type, Object source, String description) {
        throw new AssertionError(description);
    }

    @Override
    public void warn(String message, Throwable thrown) {
        throw new AssertionError(message, thrown);
    }

    @Override
    public void force(Mr region, long offset, long length, Consumer<Fault> done) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void onFirstLane(Consumer<IoContext> task) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void onOtherLanes(Consumer<IoContext> task) {}
}
