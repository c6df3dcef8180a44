package io.jrxe.internal.spi;

import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.UdpAddress;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.List;

/** A device's UDP socket, as the transport sees it. Calls come under the lane lock, and never block. */
public interface PacketIo {
    /** The largest batch that still arrives in one piece. */
    int MAX_BATCH_BYTES = 65_493;

    UdpAddress address();

    Features features();

    /** Where packets are staged for {@link #send}. */
    ByteBuffer sendBuffer();

    /** How many packets one send to there may carry. A failed send lowers it, if the batch was the reason. */
    int maxSegments(UdpAddress destination);

    /** Sends packets of {@code segmentSize} bytes, the last maybe shorter. Returns false if the socket is full. */
    boolean send(int offset, int length, int segmentSize, AddressVector path) throws IOException;

    /** What {@link #receive} fills. */
    Datagram inbox();

    /** Returns false if nothing has arrived. */
    boolean receive() throws IOException;

    void join(InetAddress group) throws IOException;

    void leave(InetAddress group);

    /**
     * What the host granted, and what a user could do about the rest.
     *
     * @param warnings the part of the advice that is unusual enough to be logged
     */
    record Features(boolean gso, boolean gro, int socketBuffer, List<String> advice, List<String> warnings) {}
}
