package io.jrxe.internal.rsocket;

import io.jrxe.internal.Internals;
import io.jrxe.internal.device.DeviceContext;
import io.jrxe.internal.queue.Cq;
import io.jrxe.internal.transport.Limits;
import io.jrxe.verbs.CompletionQueue;
import io.jrxe.verbs.Device;

/** What the rsockets on one device share. It goes with the device, and the lane lock guards it. */
final class RsocketDevice {
    /** Bounds the heap that ended streams hold for peers that have no room yet. */
    private static final long MAX_OVERFLOW_BYTES =
            Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 16);

    final DeviceContext context;
    final CompletionQueue completions;
    final PagePool pages = new PagePool();

    private long overflowBytes;

    private RsocketDevice(DeviceContext context) {
        this.context = context;
        // The engine empties it after each datagram, and capacity takes memory only when it is used.
        completions = ((Device) context.handle).createCompletionQueue(Limits.COMPLETIONS);
        context.node.run(() -> context.lane.engine.addDirectCq(Internals.of(completions, Cq.class)));
    }

    static RsocketDevice of(Device device) {
        return Internals.of(device, DeviceContext.class).attachment(RsocketDevice.class, RsocketDevice::new);
    }

    /** Returns how many of these bytes a stream may keep beyond its peer's offers. */
    int takeOverflow(int wanted) {
        int granted = (int) Math.min(wanted, MAX_OVERFLOW_BYTES - overflowBytes);
        overflowBytes += granted;
        return granted;
    }

    void giveOverflow(int bytes) {
        overflowBytes -= bytes;
    }
}
