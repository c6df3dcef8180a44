package io.jrxe.tools.perftest;

import io.jrxe.tools.common.SideChannel;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.Mtu;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/** How the two ends of a test have met: over TCP, or through rdma_cm. */
interface Rendezvous {
    SideChannel channel();

    Device device();

    /** The MTU to offer: the one that was asked for, or else the largest that is known to reach the peer. */
    default Mtu mtu(@Nullable Mtu asked) throws InterruptedException {
        return asked == null ? device().queryPort().activeMtu() : asked;
    }

    /** Tells the user if the MTU that was agreed does not reach the device that the peer has named since. */
    default void checkRoute(Mtu agreed, InetAddress peer) throws InterruptedException {}

    /** Makes the test's queue pairs. Only with {@code -R} are they connected already. */
    default void open(PerftestResources resources, Exchange exchange) throws InterruptedException {
        resources.createQueuePairs();
    }

    /** Leaves in order, once the peer no longer needs this end. */
    void part() throws InterruptedException;
}
