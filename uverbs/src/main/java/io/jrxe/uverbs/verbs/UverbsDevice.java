package io.jrxe.uverbs.verbs;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.internal.Internals;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.spi.Datagram;
import io.jrxe.uverbs.abi.Addressing;
import io.jrxe.uverbs.file.Call;
import io.jrxe.uverbs.file.Descriptor;
import io.jrxe.uverbs.file.OpenFile;
import io.jrxe.uverbs.memory.ProgramMemory;
import io.jrxe.verbs.AsyncEvent;
import io.jrxe.verbs.CompletionQueue;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.ProtectionDomain;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;

/** The device that all of a run's contexts share (Linux: {@code ib_uverbs_device}). Used on the server's thread. */
public final class UverbsDevice {
    /** Mappings end only when they are collected, and an idle heap is not. So after this much it is asked to be. */
    private static final long MAX_UNCOLLECTED_BYTES = 64 << 20;

    public final Addressing addressing;

    final Device device;
    final Lane lane;
    /** The server's thread. */
    final ScheduledExecutorService timers;
    /** Every queue pair completes here, and so is called with each of its completions. */
    final CompletionQueue ownersQueue;
    /** Stands in for the memory of a receive that names none, so that it fails when a message comes. */
    final MemoryRegion closedRegion;

    private final Consumer<String> notes;
    private final ByteBuffer scratch =
            ByteBuffer.allocateDirect(Datagram.CAPACITY).order(ByteOrder.nativeOrder());
    private final Set<VerbsContext> contexts = new HashSet<>();
    private long uncollectedBytes;

    public UverbsDevice(Device device, ScheduledExecutorService timers, Consumer<String> notes) {
        this.device = device;
        this.timers = timers;
        this.notes = notes;
        addressing = new Addressing(device.address());
        lane = Internals.DEVICE.of(device).lanes.first;
        ownersQueue = Internals.OWNERS_CQ.of(device).apply(lane);
        try (ProtectionDomain domain = device.createProtectionDomain()) {
            closedRegion = domain.allocate(0);
        }
    }

    public OpenFile openContext(Call call) throws IOException {
        VerbsContext context = VerbsContext.open(this, call);
        contexts.add(context);
        return new VerbsFile(context);
    }

    public OpenFile openEvents(Call call) throws IOException {
        return new EventPipe(new Descriptor(call.takeDescriptor()), timers);
    }

    public OpenFile openMemory(Call call) throws IOException {
        return new ProgramMemory(new Descriptor(call.takeDescriptor()), lane, scratch);
    }

    /** Tells every context. */
    public void onPortEvent(AsyncEvent.Type type) {
        contexts.forEach(context -> context.onPortEvent(type));
    }

    /** Under the lane lock. */
    void note(String cause) {
        lane.defer(() -> notes.accept(cause));
    }

    void onClosed(VerbsContext context, long mappedBytes) {
        contexts.remove(context);
        uncollectedBytes += mappedBytes;
        if (uncollectedBytes > MAX_UNCOLLECTED_BYTES) {
            uncollectedBytes = 0;
            var unused = timers.schedule(System::gc, 100, MILLISECONDS); // by when the device's thread has let go of it
        }
    }
}
