package io.jrxe.internal.wire;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.testing.Frame;
import io.jrxe.testing.Side;
import java.nio.ByteBuffer;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;

class WireTest {
    @Property(seed = "4791")
    void aPsnUnwrapsToTheNearestSequenceNumber(
            @ForAll @LongRange(max = 1L << 62) long near,
            @ForAll @IntRange(min = -(1 << 23), max = (1 << 23) - 1) int distance) {
        assertThat(Psn.unwrap(Psn.onWire(near + distance), near)).isEqualTo(near + distance);
    }

    @Property(seed = "4791")
    void aMessageTakesAsManyPacketsAsItFills(
            @ForAll @LongRange(max = 1L << 31) long length, @ForAll @IntRange(min = 8, max = 12) int mtuBits) {
        assertThat(PacketLayout.packetCount(length, 1 << mtuBits)).isEqualTo((int)
                Math.max(1, Math.ceil(length / Math.pow(2, mtuBits))));
    }

    @Property(tries = 5000, seed = "4791")
    void whateverIsWellFormedReadsAsTheScriptsReadIt(
            @ForAll @IntRange(max = 0x81) int opcode,
            @ForAll @IntRange(min = 2, max = 80) int length,
            @ForAll long seed) {
        byte[] bytes = Side.noise(seed, length);
        bytes[0] = (byte) opcode;
        bytes[1] &= (byte) 0xF0;
        Packet packet = new Packet(ByteBuffer.wrap(bytes));
        if (!packet.wrap(0, length)) {
            return;
        }
        Frame frame = Frame.decode(bytes);
        assertThat(List.of(
                        packet.psn(),
                        packet.solicited(),
                        ByteBuffer.wrap(bytes, packet.payloadOffset(), packet.payloadLength())))
                .isEqualTo(List.of(frame.psn, frame.solicited, ByteBuffer.wrap(frame.payload)));
        assertThat(packet.opcode().hasReth() ? packet.address() + packet.rkey() : 0)
                .isEqualTo(frame.address + frame.key);
        assertThat(packet.opcode().hasAeth() ? packet.syndrome() : Syndrome.ACK).isEqualTo(frame.syndrome);
    }
}
