package io.jrxe.internal.rsocket;

import io.jrxe.internal.Internals;
import io.jrxe.internal.device.DeviceContext;
import io.jrxe.internal.runtime.MemoryBudget;
import io.jrxe.verbs.Device;

/** What the rsockets on one device share. It goes with the device, and is thread safe. */
final class RsocketDevice {
    /** Bounds the heap that ended streams hold for peers that have no room yet. */
    private static final long MAX_OVERFLOW_BYTES =
            Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 16);

    final DeviceContext context;
    private final MemoryBudget overflow = new MemoryBudget(MAX_OVERFLOW_BYTES);

    private RsocketDevice(DeviceContext context) {
        this.context = context;
    }

    static RsocketDevice of(Device device) {
        return Internals.DEVICE.of(device).attachment(RsocketDevice.class, RsocketDevice::new);
    }

    /** Returns how many of these bytes a stream may keep beyond its peer's offers. */
    int takeOverflow(int wanted) {
        return overflow.take(wanted, 0, 1);
    }

    void giveOverflow(int bytes) {
        overflow.give(bytes);
    }
}
