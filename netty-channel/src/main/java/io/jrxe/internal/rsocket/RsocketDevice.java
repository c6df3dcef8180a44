package io.jrxe.internal.rsocket;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.internal.Internals;
import io.jrxe.internal.device.DeviceContext;
import io.jrxe.internal.device.ResourceNode;
import io.jrxe.internal.queue.Cq;
import io.jrxe.internal.runtime.Scheduler;
import io.jrxe.internal.runtime.Signal;
import io.jrxe.internal.transport.Limits;
import io.jrxe.verbs.CompletionQueue;
import io.jrxe.verbs.Device;

/** What the rsockets on one device share. It goes with the device, and the engine lock guards it. */
final class RsocketDevice {
    /** A JVM that exits waits this long for what was written to be acknowledged. */
    private static final long EXIT_WAIT_NS = SECONDS.toNanos(5);

    final DeviceContext context;
    final CompletionQueue completions;
    final PagePool pages = new PagePool();

    private final Signal drained;
    private volatile int closing;

    private RsocketDevice(DeviceContext context) {
        this.context = context;
        drained = new Signal(context.rxe.scheduler);
        // The engine empties it after each datagram, and capacity takes memory only when it is used.
        completions = ((Device) context.handle).createCompletionQueue(Limits.COMPLETIONS);
        context.node.run(() -> {
            context.progress.engine.addDirectCq(Internals.of(completions, Cq.class));
            Scheduler.Timer exitHook = context.rxe.scheduler.atExit(this::awaitClosing);
            var unused = new ResourceNode("the rsockets", exitHook::cancel, context.node);
        });
    }

    static RsocketDevice of(Device device) {
        return Internals.of(device, DeviceContext.class).attachment(RsocketDevice.class, RsocketDevice::new);
    }

    /** Counts the rsockets that are closed, and have yet to hear that all has arrived. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // under the engine lock
    void countClosing(int change) {
        closing += change;
        drained.signalAll();
    }

    /** A kernel goes on sending for a socket whose process has ended. Here nobody would. */
    private void awaitClosing() {
        try {
            drained.await(() -> closing == 0, EXIT_WAIT_NS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
