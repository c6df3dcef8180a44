package io.jrxe.internal.channel;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.device.DeviceContext;
import io.jrxe.internal.progress.Progress;
import io.jrxe.internal.spi.Link;
import io.netty.channel.EventLoop;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * Runs the channels that one event loop has on one device. A turn serves those that are ready and then flushes once, so
 * what they write leaves together. The engine lock guards it.
 */
final class LoopDriver {
    /** A loop takes the socket from another after this many turns in a row, so that it stays put while both are busy. */
    private static final int TURNS_TO_TAKE_SOCKET = 16;

    /** With more, the peer would be idle while this loop works, and then this loop while the peer does. */
    private static final int CHANNELS_PER_TURN = 32;

    private final DeviceLoops loops;
    private final EventLoop loop;
    private final Progress progress;
    private final boolean canReadSocket;
    private final Runnable turn = this::takeTurn;
    private final Runnable submit = this::submit;
    private final Runnable submitAfterIo = this::submitAfterIo;
    private final ArrayDeque<StreamPump> ready = new ArrayDeque<>();
    /** Those of the current turn. Only the loop touches it. */
    private final ArrayDeque<StreamPump> due = new ArrayDeque<>();

    private boolean scheduled;
    private int channels;

    private LoopDriver(DeviceLoops loops, EventLoop loop) {
        this.loops = loops;
        this.loop = loop;
        progress = loops.progress;
        canReadSocket = loops.link.canRunOn(loop);
    }

    /** Needs no lock. {@link #leave} must follow. */
    static LoopDriver join(DeviceContext device, EventLoop loop) {
        DeviceLoops loops = device.attachment(DeviceLoops.class, DeviceLoops::new);
        return loops.progress.call(() -> {
            LoopDriver driver = loops.drivers.computeIfAbsent(loop, absent -> new LoopDriver(loops, loop));
            driver.channels++;
            return driver;
        });
    }

    /** Needs no lock. */
    void leave() {
        progress.run(() -> {
            if (--channels == 0) {
                loops.drivers.remove(loop);
            }
        });
    }

    void wake(StreamPump pump) {
        if (!pump.queued) {
            pump.queued = true;
            ready.add(pump);
        }
        schedule();
    }

    /** The turn goes behind the loop's other tasks, which may write too. */
    void schedule() {
        progress.holdForFlush();
        if (!scheduled) {
            scheduled = true;
            progress.defer(submit);
        }
    }

    private void submit() {
        try {
            loop.execute(turn);
        } catch (RejectedExecutionException e) {
            onRejected();
        }
    }

    /** A loop runs new tasks before it looks at its sockets again, so a busy channel would starve those. */
    private void submitAfterIo() {
        try {
            var unused = loop.schedule(turn, 0, NANOSECONDS);
        } catch (RejectedExecutionException e) {
            onRejected();
        }
    }

    /** A loop that has ended has closed its channels. One whose queue is full is tried again. */
    private void onRejected() {
        if (!loop.isShuttingDown()) {
            var unused = loops.link.schedule(MILLISECONDS.toNanos(1), submit);
        }
    }

    @DontInline
    private void takeTurn() {
        takeReady();
        try {
            for (StreamPump pump = due.poll(); pump != null; pump = due.poll()) {
                pump.run();
            }
        } finally {
            flush();
        }
    }

    private void takeReady() {
        progress.enter();
        try {
            if (!ready.isEmpty()) {
                askForSocket();
            }
            while (!ready.isEmpty() && due.size() < CHANNELS_PER_TURN) {
                StreamPump pump = ready.remove();
                pump.queued = false;
                due.add(pump);
            }
        } finally {
            progress.exit();
        }
    }

    private void flush() {
        progress.enter();
        try {
            scheduled = progress.flush() || !ready.isEmpty() || !due.isEmpty();
            if (scheduled) {
                progress.defer(submitAfterIo);
            }
        } finally {
            progress.exit();
        }
    }

    /** A device has one socket, so only one loop can get its messages without a hand-over. */
    private void askForSocket() {
        loops.turnsInARow = loop.equals(loops.lastServed) ? loops.turnsInARow + 1 : 1;
        loops.lastServed = loop;
        Executor reader = loops.link.userLoop();
        if (canReadSocket
                && !loop.equals(reader)
                && (reader == null || loops.turnsInARow % TURNS_TO_TAKE_SOCKET == 0)) {
            progress.defer(() -> progress.runOn(loop));
        }
    }

    /** The drivers of one device. */
    private static final class DeviceLoops {
        final Progress progress;
        final Link link;
        final Map<EventLoop, LoopDriver> drivers = new HashMap<>();

        @Nullable
        EventLoop lastServed;

        int turnsInARow;

        DeviceLoops(DeviceContext device) {
            progress = device.progress;
            link = device.link;
        }
    }
}
