package io.jrxe.internal;

import io.jrxe.verbs.Device;

/** Hears of a stack's devices (Linux: {@code ib_client}), on the thread that opens or closes them, with no lock held. */
public interface DeviceWatcher {
    default void opened(Device device) {}

    /** The device and its resources still work. */
    void closing(Device device);

    /** Comes before the stack closes its devices. */
    default void rxeClosing() {}
}
