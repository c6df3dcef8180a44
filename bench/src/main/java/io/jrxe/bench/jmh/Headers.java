package io.jrxe.bench.jmh;

import io.jrxe.internal.runtime.Buffers;
import io.jrxe.internal.wire.Opcode;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.PacketWriter;
import java.nio.ByteBuffer;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.infra.Blackhole;

/** The BTH and RETH of a one-packet WRITE. */
public class Headers extends Microbenchmark {
    private static final int PAYLOAD = 64;
    private static final int QP = 0x123456;
    private static final int KEY = 0x0BADCAFE;

    private final ByteBuffer buffer = Buffers.allocateAligned(PacketLayout.MAX_PACKET);
    private final PacketWriter writer = new PacketWriter(buffer);
    private final Packet packet = new Packet(buffer);
    private final int length = PacketLayout.packetLength(Opcode.write(Opcode.RC, true, true, false), PAYLOAD);
    private long sequence;

    @Setup
    public void writeOne() {
        encode();
        require(packet.wrap(0, length) && packet.destinationQp() == QP && packet.rkey() == KEY, "what was encoded");
    }

    @Benchmark
    public PacketWriter encode() {
        long psn = sequence++;
        writer.start(0, Opcode.write(Opcode.RC, true, true, false), QP, psn, PAYLOAD)
                .reth(psn * PAYLOAD, KEY, PAYLOAD)
                .ackRequest();
        return writer;
    }

    @Benchmark
    public void decode(Blackhole sink) {
        sink.consume(packet.wrap(0, length));
        sink.consume(packet.opcode());
        sink.consume(packet.inDefaultPartition());
        sink.consume(packet.destinationQp());
        sink.consume(packet.psn());
        sink.consume(packet.ackRequested());
        sink.consume(packet.address());
        sink.consume(packet.rkey());
        sink.consume(packet.dmaLength());
        sink.consume(packet.payloadLength());
    }
}
