package io.jrxe.internal.transport;

import io.jrxe.verbs.AsyncEvent;
import io.jrxe.verbs.Mtu;

/** What the transport needs from the device around it. Calls come under the engine lock, and must not block. */
public interface Services {
    long nanoTime();

    Mtu activeMtu();

    void raise(AsyncEvent.Type type, Object source, String description);

    void warn(String message);

    /** Runs a task on another thread, with no lock, and then its sequel under the engine lock. */
    void offload(Runnable blocking, Runnable sequel);
}
