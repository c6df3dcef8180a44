package io.jrxe.internal.spi;

import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.UdpAddress;
import java.nio.ByteBuffer;

/** What one receive call brought: packets of one size from one source, the last maybe shorter. */
public final class Datagram {
    /** A smaller buffer would silently lose the end of a batch. */
    public static final int CAPACITY = 64 << 10;

    public final ByteBuffer buffer;

    public int length;
    public int segmentSize;
    public UdpAddress source;

    /** The way here: to the device's own address, or to a group. */
    public AddressVector arrival;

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
    }
}
