package io.jrxe.internal.device;

import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.lane.Visits;
import io.jrxe.internal.memory.Mr;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.internal.runtime.Failures;
import io.jrxe.internal.spi.Link;
import io.jrxe.internal.transport.Engine;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A device's lanes. The first has the ports that anyone may send to, and all bare verbs. A flow of endpoints or channels gets one
 * of the others, which are made as they are needed, and kept for the next flow. Thread safe.
 */
public final class Lanes {
    /** Each takes 128 KiB of buffers and four descriptors. Past this many, flows share them. */
    public static final int MAX_FOR_FLOWS =
            Math.max(64, 2 * Runtime.getRuntime().availableProcessors());

    public final Lane first;
    private final DeviceContext device;
    private final Visits visits = new Visits();
    private final List<Lane> all = new CopyOnWriteArrayList<>();

    // Guarded by the monitor.
    private final Map<Lane, Integer> flowCounts = new LinkedHashMap<>();
    private boolean closed;

    Lanes(DeviceContext device) {
        this.device = device;
        first = newLane(device.link);
        all.add(first);
    }

    /** By number. */
    public List<Lane> all() {
        return all;
    }

    /** Places a flow, on this lane or else on the one that has fewest. {@link #give} must follow. */
    synchronized Lane take(@Nullable Lane wanted) {
        Lane chosen = wanted != null ? wanted : emptiest();
        flowCounts.computeIfPresent(chosen, (lane, count) -> count + 1);
        return chosen;
    }

    synchronized void give(Lane taken) {
        flowCounts.computeIfPresent(taken, (lane, count) -> count - 1);
    }

    /** Runs an action for each lane, under its lock. */
    void forEach(Consumer<Lane> action) {
        forEach(~0L, action);
    }

    /** Waits until each of a {@linkplain Mr#noteUse set of lanes} has ended what it is doing now. */
    void pass(long lanes) {
        forEach(lanes, lane -> {});
    }

    /** This thread will not be back soon, so the background threads take over the lanes that it has been driving. */
    void handOver() {
        forEach(visits.takeLeases(), Lane::release);
    }

    /** The first goes first, since it may have messages for the others to send. */
    void close() {
        synchronized (this) {
            closed = true;
        }
        Cleanup.forEach(all, lane -> lane.run(lane::close));
    }

    void awaitClosed() {
        all.forEach(lane -> lane.link.awaitClosed());
    }

    private void forEach(long lanes, Consumer<Lane> action) {
        for (Lane lane : all) {
            if ((lane.engine.io.lane & lanes) != 0) {
                lane.run(() -> action.accept(lane));
            }
        }
    }

    /** That is the first only if there can be no other. */
    private Lane emptiest() {
        if (!flowCounts.containsValue(0) && flowCounts.size() < MAX_FOR_FLOWS && !closed) {
            addLane();
        }
        Lane emptiest = first;
        int fewest = Integer.MAX_VALUE;
        for (Map.Entry<Lane, Integer> lane : flowCounts.entrySet()) {
            if (lane.getValue() < fewest) {
                emptiest = lane.getKey();
                fewest = lane.getValue();
            }
        }
        return emptiest;
    }

    private void addLane() {
        try (Cleanup cleanup = new Cleanup()) {
            Link link = device.link.newLane();
            if (link != null) {
                cleanup.add(link::close);
                Lane lane = newLane(link);
                lane.start();
                all.add(lane);
                cleanup.dismiss();
                Failures.retry(() -> device.adopt(lane));
                flowCounts.put(lane, 0);
            }
        } catch (IOException | RuntimeException | OutOfMemoryError noDescriptorMemoryOrThread) {
            // The flow shares a lane.
        }
    }

    private Lane newLane(Link link) {
        RxeContext rxe = device.rxe;
        int number = all.size();
        Engine engine = new Engine(
                number, link, device.tables, device.options, rxe.environment.random(), new LaneHost(device, number));
        return new Lane(engine, link, visits, rxe.scheduler, rxe.lockdep);
    }
}
