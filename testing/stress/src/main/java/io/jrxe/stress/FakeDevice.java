package io.jrxe.stress;

import io.jrxe.internal.lockdep.Lockdep;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.memory.Mr;
import io.jrxe.internal.progress.Progress;
import io.jrxe.internal.runtime.Waitable;
import io.jrxe.internal.transport.Engine;
import io.jrxe.internal.transport.io.EngineHost;
import io.jrxe.verbs.AsyncEvent;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.Mtu;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/** The product's {@link Progress} and {@link Engine} over fakes. An actor plays the loop. */
final class FakeDevice implements EngineHost {
    private static final DeviceOptions OPTIONS = DeviceOptions.builder().build();
    private static final Lockdep LOCKDEP = Lockdep.disabled();

    final FakeScheduler scheduler = new FakeScheduler();
    final FakeLink link;
    final Progress progress;

    FakeDevice(boolean canSleep) {
        link = new FakeLink(scheduler, canSleep);
        progress = new Progress(new Engine(link, OPTIONS, new SplittableRandom(1), this), link, scheduler, LOCKDEP);
        progress.start();
    }

    /** Calls come back to back, until the loop stands by and the tick is set. */
    FakeDevice withPromptCallers() {
        for (int i = 0; i < 32; i++) {
            progress.run(progress::noWait);
        }
        return this;
    }

    /** Returns false if the loop has nothing to wake for. */
    boolean runLoop() {
        return link.runReader() || scheduler.runTimer();
    }

    /** A blocking call, as an endpoint makes it. */
    final class Call extends Waitable {
        private boolean done;
        volatile boolean returned;

        /** Under the engine lock. */
        void complete() {
            done = true;
            signal();
        }

        /** Returns how it waited, or "lost". */
        String await(boolean spin) {
            progress.enter();
            try {
                if (done) {
                    progress.noWait();
                    return "early";
                }
                progress.await(this, progress.deadlineAfter(Duration.ofDays(365)), spin);
                if (Thread.interrupted() || !done) {
                    throw new InterruptedException();
                }
                return scheduler.parked ? "parked" : link.slept ? "slept" : "spun";
            } catch (InterruptedException impatience) {
                Patience.ranOut();
                return "lost";
            } finally {
                progress.exit();
                returned = true;
            }
        }

        /** Sends the packet that completes it, and plays the loop until its caller is back. */
        void answer() {
            link.arrive(this::complete);
            while (!returned) {
                if (!runLoop()) {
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
}
