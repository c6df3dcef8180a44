package io.jrxe.internal.sim;

import io.jrxe.internal.lockdep.Lockdep;
import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.runtime.Scheduler;
import java.util.ArrayDeque;
import java.util.Queue;

/** One host's threads: tasks on the timeline, which begin after small seeded delays and run on whoever waits. */
final class SimulatedScheduler implements Scheduler {
    private static final long MAX_START_DELAY_NS = 2_000;

    private final Simulator simulator;
    private Lockdep lockdep = Lockdep.disabled();
    private boolean closed;

    SimulatedScheduler(Simulator simulator) {
        this.simulator = simulator;
    }

    void validateWith(Lockdep newLockdep) {
        lockdep = newLockdep;
    }

    @Override
    public long nanoTime() {
        return simulator.timeline.nowNs();
    }

    @Override
    public Timer schedule(long delayNs, Runnable task) {
        return simulator.timeline.schedule(delayNs, () -> {
            if (!closed) {
                lockdep.runIsolated("a simulated task", task);
            }
        });
    }

    @Override
    public Pool newPool(String name, int maxThreads) {
        return new SimulatedPool(maxThreads);
    }

    @Override
    public void park(long timeoutNs) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        if (simulator.callers.park(timeoutNs)) {
            return;
        }
        long deadlineNs = nanoTime() + Math.min(timeoutNs, Nanos.FOREVER);
        if (simulator.step(deadlineNs)) {
            return;
        }
        if (timeoutNs > Nanos.FOREVER / 2) {
            throw new IllegalStateException("this wait would never end: nothing more will happen in " + simulator);
        }
        simulator.timeline.advanceTo(deadlineNs);
    }

    @Override
    public void unpark(Thread thread) {
        simulator.callers.unpark(thread);
    }

    @Override
    public void close() {
        closed = true;
    }

    /** A task that waits runs others on top of itself, so a pool must still count its threads. */
    private final class SimulatedPool implements Pool {
        private final Queue<Runnable> tasks = new ArrayDeque<>();
        private int idle;
        private boolean shutDown;

        SimulatedPool(int maxThreads) {
            idle = maxThreads;
        }

        @Override
        public void execute(Runnable task) {
            if (!shutDown) {
                tasks.add(task);
                startOne();
            }
        }

        @Override
        public void close() {
            shutDown = true;
        }

        private void startOne() {
            if (idle == 0 || tasks.isEmpty()) {
                return;
            }
            idle--;
            Runnable task = tasks.remove();
            simulator.timeline.schedule(simulator.random.nextLong(MAX_START_DELAY_NS), () -> {
                try {
                    lockdep.runIsolated("a simulated task", task);
                } finally {
                    idle++;
                    startOne();
                }
            });
        }
    }
}
