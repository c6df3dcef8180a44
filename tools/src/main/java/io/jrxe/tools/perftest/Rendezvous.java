package io.jrxe.tools.perftest;

import io.jrxe.tools.common.SideChannel;
import io.jrxe.verbs.Device;

/** How the two ends of a test have met: over TCP, or through rdma_cm. */
interface Rendezvous {
    SideChannel channel();

    Device device();

    /** Makes the test's queue pairs. Only with {@code -R} are they connected already. */
    default void open(PerftestResources resources, Exchange exchange) throws InterruptedException {
        resources.createQueuePairs();
    }

    /** Leaves in order, once the peer no longer needs this end. */
    void part() throws InterruptedException;
}
