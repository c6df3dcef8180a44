package io.jrxe.internal.device;

import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.transport.qp.Qp;

/** What our other modules may do to a queue pair, and users may not. */
public record QpHooks(Lane lane, Qp qp) {
    /** The listener runs once, outside the lane lock, when the peer's first request arrives. It must not block. */
    public void onFirstPacket(Runnable listener) {
        lane.run(() -> qp.onFirstPacket(() -> lane.defer(listener)));
    }
}
