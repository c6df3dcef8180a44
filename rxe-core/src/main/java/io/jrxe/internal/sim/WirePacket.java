package io.jrxe.internal.sim;

import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.UdpAddress;

/** A UDP payload on the simulated wire. */
@SuppressWarnings("ArrayRecordComponent") // nobody changes the bytes, or compares two packets
public record WirePacket(UdpAddress source, AddressVector path, byte[] bytes) {
    WirePacket withBitFlipped(int bit) {
        byte[] damaged = bytes.clone();
        damaged[bit / 8] ^= (byte) (1 << bit % 8);
        return new WirePacket(source, path, damaged);
    }
}
