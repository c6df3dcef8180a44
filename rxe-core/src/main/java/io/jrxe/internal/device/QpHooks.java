package io.jrxe.internal.device;

import io.jrxe.internal.progress.Progress;
import io.jrxe.internal.transport.qp.Qp;

/** What our other modules may do to a queue pair, and users may not. */
public record QpHooks(Progress progress, Qp qp) {
    /** The listener runs once, outside the engine lock, when the peer's first request arrives. It must not block. */
    public void onFirstPacket(Runnable listener) {
        progress.run(() -> qp.onFirstPacket(() -> progress.defer(listener)));
    }
}
