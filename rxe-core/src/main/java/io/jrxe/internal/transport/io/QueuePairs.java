package io.jrxe.internal.transport.io;

import io.jrxe.internal.spi.Datagram;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.Packet;

/** A device's queue pairs, as the ways in and out for packets see them. */
public interface QueuePairs {
    /** Takes a packet that is valid. Returns false if it is for no queue pair. */
    boolean receive(Packet packet, Datagram datagram);

    /** The route has become too narrow for the packets to this queue pair of the peer's. No queue pair is at work. */
    void onTooLarge(AddressVector path, int destinationQp, String cause);
}
