package io.jrxe.internal.spi;

import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.verbs.RdmaException;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.List;

/** A lane's UDP sockets, as the transport sees them. Calls come under the lane lock, and never block. */
public interface PacketIo {
    /** The largest batch that still arrives in one piece. */
    int MAX_BATCH_BYTES = 65_493;

    /** With the device's own port, even while it does not have that. */
    UdpAddress address();

    default boolean hasOwnPort() {
        return true;
    }

    /** Takes the device's own port, as {@link #bind} would, or frees it. */
    default void setOwnPort(boolean bound) {}

    /** Takes a port for packets from anyone, or throws an {@link RdmaException} that says why not. */
    default UdpSocket bind(int port) {
        throw new RdmaException(RdmaException.Reason.UNSUPPORTED, "this link has one socket");
    }

    /**
     * Opens a socket for the packets of one peer, which hears of that host's refusals too.
     *
     * @param port one that this link has, or 0 for a free one
     */
    default UdpSocket connect(int port, UdpAddress peer) throws IOException {
        throw new IOException("this link has one socket");
    }

    Features features();

    /** Where packets are staged for {@link #send}. */
    ByteBuffer sendBuffer();

    /** How many packets one send to there may carry. A failed send lowers it, if the batch was the reason. */
    int maxSegments(UdpAddress destination);

    /**
     * Sends packets of {@code segmentSize} bytes, the last maybe shorter, from the device's own port. Returns false if the
     * socket is full.
     */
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
