package io.jrxe.internal.spi;

import io.jrxe.internal.wire.Flow;
import io.jrxe.verbs.Mtu;

/** Hears what becomes of a device's flows. */
public interface FlowListener {
    /** A listener has answered the probe of a flow, whose path carries this MTU both ways. A request needs the cookie. */
    void onProbed(Flow flow, Mtu mtu, int cookie);

    /** In answer to a probe: nobody listens there. The flow's connections may be alive all the same. */
    void onRefused(Flow flow);

    /** The process at the other end has gone, or no longer knows the flow. */
    void onDead(Flow flow, String cause);
}
