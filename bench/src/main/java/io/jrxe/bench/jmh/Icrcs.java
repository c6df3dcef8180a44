package io.jrxe.bench.jmh;

import io.jrxe.bench.traffic.RcEnd;
import io.jrxe.internal.runtime.Buffers;
import io.jrxe.internal.wire.Icrc;
import io.jrxe.internal.wire.Opcode;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.PacketWriter;
import io.jrxe.internal.wire.UdpAddress;
import java.nio.ByteBuffer;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** The ICRC of one IPv4 packet in a run of equal ones. */
public class Icrcs extends Microbenchmark {
    private static final int ID = 5;

    @Param({"64", "4096"})
    public int size;

    private final UdpAddress from = new UdpAddress(RcEnd.ip("127.0.0.1"), PacketLayout.ROCE_PORT);
    private final UdpAddress to = new UdpAddress(RcEnd.ip("127.0.0.2"), PacketLayout.ROCE_PORT);
    private final ByteBuffer buffer = Buffers.allocateAligned(PacketLayout.MAX_PACKET);
    private final Icrc icrc = new Icrc(buffer);
    private int length;

    @Setup
    public void sealOne() {
        Opcode middle = Opcode.write(Opcode.RC, false, false, false);
        new PacketWriter(buffer).start(0, middle, 2, 0, size);
        length = PacketLayout.packetLength(middle, size);
        seal();
        require(check() >>> 16 == ID && checkUnknownId() == check(), "the id that was sealed");
    }

    @Benchmark
    public void seal() {
        icrc.seal(0, length, from, to, ID);
    }

    /** The packet's place in its batch gives its IPv4 id away. */
    @Benchmark
    public int check() {
        return icrc.check(0, length, from, to, ID, false);
    }

    /** The id has to be solved for, as with Linux's packets and with split batches. */
    @Benchmark
    public int checkUnknownId() {
        return icrc.check(0, length, from, to, 0, false);
    }
}
