package io.jrxe.internal.device;

import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.memory.BufferChain;
import io.jrxe.internal.memory.Fault;
import io.jrxe.internal.memory.Mr;
import io.jrxe.internal.transport.io.EngineHost;
import io.jrxe.internal.transport.io.IoContext;
import io.jrxe.verbs.AsyncEvent;
import io.jrxe.verbs.Mtu;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A device, as the engine of one of its lanes sees it. */
final class LaneHost implements EngineHost {
    private final DeviceContext device;
    private final int number;

    LaneHost(DeviceContext device, int number) {
        this.device = device;
        this.number = number;
    }

    @Override
    public long nanoTime() {
        return device.rxe.scheduler.nanoTime();
    }

    @Override
    public Mtu activeMtu() {
        return device.activeMtu();
    }

    @Override
    public void raise(AsyncEvent.Type type, Object source, String description) {
        device.events.raise(type, source, description);
    }

    @Override
    public void warn(String message, @Nullable Throwable thrown) {
        lane().defer(() -> device.rxe.warn(device + ": " + message, thrown));
    }

    @Override
    public void force(Mr region, long offset, long length, Consumer<@Nullable Fault> done) {
        BufferChain memory = region.memory();
        Consumer<@Nullable Fault> report = failure -> visit(lane(), io -> done.accept(failure));
        lane().defer(() -> {
            try {
                device.rxe.storage.execute(() -> report.accept(device.storage.force(region, memory, offset, length)));
            } catch (RuntimeException | Error e) {
                report.accept(new Fault(Fault.Category.LOCAL_MEMORY, "no thread could force the file: " + e));
            }
        });
    }

    @Override
    public void onFirstLane(Consumer<IoContext> task) {
        lane().defer(() -> visit(device.lanes.first, task));
    }

    @Override
    public void onOtherLanes(Consumer<IoContext> task) {
        Lane own = lane();
        own.defer(() -> device.lanes.all().stream().filter(lane -> lane != own).forEach(lane -> visit(lane, task)));
    }

    private Lane lane() {
        return device.lanes.all().get(number);
    }

    private void visit(Lane lane, Consumer<IoContext> task) {
        lane.run(() -> {
            if (!device.node.isClosed()) {
                lane.engine.io.setNow(nanoTime());
                task.accept(lane.engine.io);
                lane.flush();
            }
        });
    }
}
