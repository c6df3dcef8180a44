package io.jrxe.internal.device;

/** Hears of a stack's devices (Linux: {@code ib_client}), on the thread that opens or closes them, with no lock held. */
public interface DeviceWatcher {
    default void opened(DeviceContext device) {}

    /** The device and its resources still work. */
    void closing(DeviceContext device);

    /** The JVM has begun to exit, and does so when this returns. Other shutdown hooks may be using the stack. */
    default void exiting() {}

    /** Comes before the stack closes its devices. */
    default void rxeClosing() {}
}
