package io.jrxe.internal.spi;

import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.UdpAddress;
import java.nio.ByteBuffer;

/** Is shown each packet that a device sends or receives, under the lane lock. */
public interface PacketTap {
    /** The packet's ICRC was computed for an IP header with this IPv4 id and flags word. */
    void add(ByteBuffer packets, int offset, int length, UdpAddress source, AddressVector path, int idAndFlags);
}
