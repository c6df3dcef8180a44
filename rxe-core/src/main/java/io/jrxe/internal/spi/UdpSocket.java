package io.jrxe.internal.spi;

import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.UdpAddress;
import java.io.IOException;

/** One of a link's sockets. What it receives comes through {@link PacketIo#receive}. Calls come under the lane lock. */
public interface UdpSocket {
    UdpAddress address();

    /**
     * As {@link PacketIo#send}.
     *
     * @throws PortUnreachableException if the peer's host has refused an earlier packet. This one has not left
     */
    boolean send(int offset, int length, int segmentSize, AddressVector path) throws IOException;

    void close();
}
