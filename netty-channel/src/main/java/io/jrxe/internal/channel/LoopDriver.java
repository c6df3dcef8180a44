package io.jrxe.internal.channel;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.jrxe.internal.DontInline;
import io.jrxe.internal.device.DeviceContext;
import io.jrxe.internal.lane.Handoff;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.runtime.Fifo;
import io.netty.channel.EventLoop;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Runs the channels that one event loop has on one lane. A turn serves those that are ready and then flushes once, so
 * what they write leaves together. The first loop that can becomes the lane's driver, until its last channel leaves. The
 * lane lock guards it.
 */
final class LoopDriver {
    /** With more, the peer would be idle while this loop works, and then the reverse. Row: {@code channel callers-200}. */
    private static final int CHANNELS_PER_TURN = 32;

    private final Map<EventLoop, LoopDriver> drivers;
    private final EventLoop loop;
    private final Lane lane;
    private final Handoff turn;
    private final Handoff turnAfterIo;
    private final Fifo<StreamPump> ready = new Fifo<>();
    /** Those of the current turn. Only the loop touches it. */
    private final ArrayDeque<StreamPump> due = new ArrayDeque<>(CHANNELS_PER_TURN + 1);

    private boolean scheduled;

    private int channels;

    private LoopDriver(Map<EventLoop, LoopDriver> drivers, EventLoop loop, Lane lane) {
        this.drivers = drivers;
        this.loop = loop;
        this.lane = lane;
        turn = new Handoff(lane, task -> submit(task, false), this::takeTurn);
        turnAfterIo = new Handoff(lane, task -> submit(task, true), this::takeTurn);
    }

    /** Needs no lock. {@link #leave} must follow. */
    static LoopDriver join(DeviceContext device, Lane lane, EventLoop loop) {
        Map<EventLoop, LoopDriver> drivers = device.attachment(DeviceLoops.class, unused -> new DeviceLoops())
                .byLane
                .computeIfAbsent(lane, absent -> new HashMap<>());
        return lane.call(() -> {
            LoopDriver driver = drivers.computeIfAbsent(loop, absent -> new LoopDriver(drivers, loop, lane));
            driver.channels++;
            return driver;
        });
    }

    /** Needs no lock. */
    void leave() {
        lane.run(() -> {
            if (--channels == 0) {
                drivers.remove(loop);
                lane.retract(loop);
            }
        });
    }

    void wake(StreamPump pump) {
        ready.add(pump);
        schedule();
    }

    /** The turn goes behind the loop's other tasks, which may write too. */
    void schedule() {
        lane.expectTurn();
        if (!scheduled) {
            scheduled = true;
            turn.submit();
        }
    }

    /**
     * A loop that has ended has closed its channels, and needs no other try.
     *
     * @param afterIo a loop runs new tasks before it looks at its sockets again, so a busy channel would starve those
     */
    private void submit(Runnable task, boolean afterIo) {
        if (loop.isShutdown()) {
            return;
        } else if (afterIo) {
            var unused = loop.schedule(task, 0, NANOSECONDS);
        } else {
            loop.execute(task);
        }
    }

    @DontInline
    private void takeTurn() {
        try {
            takeReady();
            for (StreamPump pump = due.poll(); pump != null; pump = due.poll()) {
                pump.run();
            }
        } finally {
            endTurn();
        }
    }

    private void takeReady() {
        lane.enter();
        try {
            while (!ready.isEmpty() && due.size() < CHANNELS_PER_TURN) {
                due.add(requireNonNull(ready.poll()));
            }
            if (channels > 0) {
                lane.offer(loop);
            }
        } finally {
            lane.exit();
        }
    }

    private void endTurn() {
        lane.enter();
        try {
            scheduled = lane.endTurn() || !ready.isEmpty() || !due.isEmpty();
            if (scheduled) {
                turnAfterIo.submit();
            }
        } finally {
            lane.exit();
        }
    }

    /** The drivers of one device. */
    private static final class DeviceLoops {
        final Map<Lane, Map<EventLoop, LoopDriver>> byLane = new ConcurrentHashMap<>();
    }
}
