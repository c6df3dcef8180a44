package io.jrxe.internal.rsocket;

import io.jrxe.internal.Internals;
import io.jrxe.internal.device.DeviceContext;
import io.jrxe.verbs.Device;

/** What the rsockets on one device share. It goes with the device, and the lane lock guards it. */
final class RsocketDevice {
    /** Bounds the heap that ended streams hold for peers that have no room yet. */
    private static final long MAX_OVERFLOW_BYTES =
            Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 16);

    final DeviceContext context;
    final PagePool pages = new PagePool();

    private long overflowBytes;

    private RsocketDevice(DeviceContext context) {
        this.context = context;
    }

    static RsocketDevice of(Device device) {
        return Internals.DEVICE.of(device).attachment(RsocketDevice.class, RsocketDevice::new);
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
