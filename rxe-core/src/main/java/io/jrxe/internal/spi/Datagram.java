package io.jrxe.internal.spi;

import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.internal.wire.WirePacket;
import java.nio.ByteBuffer;

/** What one receive call brought: packets of one size from one source, the last maybe shorter. */
public final class Datagram {
    /** A smaller buffer would silently lose the end of a batch. */
    public static final int CAPACITY = 64 << 10;

    public final ByteBuffer buffer;

    public int length;
    public int segmentSize;
    public UdpAddress source;

    /** The way here: to a port of the device's address, or to a group. */
    public AddressVector arrival;
    /** Nothing has arrived but word from the source's host that nobody has that port. */
    public boolean isRefusal;

    public Datagram(UdpAddress local, ByteBuffer buffer) {
        this.buffer = buffer;
        source = local;
        arrival = AddressVector.to(local);
    }

    /** Describes the buffer's new contents. A segment size of 0 means a single packet. */
    public void set(int length, int segmentSize, UdpAddress source, AddressVector arrival) {
        this.length = length;
        this.segmentSize = segmentSize > 0 ? segmentSize : length;
        this.source = source;
        this.arrival = arrival;
        isRefusal = false;
    }

    public void setRefusal(UdpAddress peer, AddressVector socket) {
        set(0, 0, peer, socket);
        isRefusal = true;
    }

    public void set(WirePacket packet) {
        buffer.put(0, packet.bytes());
        set(packet.bytes().length, 0, packet.source(), packet.path());
    }
}
