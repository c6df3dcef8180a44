package io.jrxe.internal.wire;

/** A copy of one UDP payload, on its way. */
@SuppressWarnings("ArrayRecordComponent") // nobody changes the bytes, or compares two packets
public record WirePacket(UdpAddress source, AddressVector path, byte[] bytes) {
    public WirePacket withBitFlipped(int bit) {
        byte[] damaged = bytes.clone();
        damaged[bit / 8] ^= (byte) (1 << bit % 8);
        return new WirePacket(source, path, damaged);
    }
}
