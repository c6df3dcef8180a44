package io.jrxe.sim;

import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.internal.wire.WirePacket;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** A packet on a {@link SimulatedNetwork} or at a link with {@link LinkFaults}, before anything has happened to it. Immutable. */
public final class SimulatedPacket {
    private final UdpAddress source;
    private final AddressVector path;
    final byte[] bytes;

    private final Packet packet;

    SimulatedPacket(WirePacket sent) {
        source = sent.source();
        path = sent.path();
        bytes = sent.bytes();
        packet = new Packet(ByteBuffer.wrap(bytes));
        packet.wrap(0, bytes.length); // only well-formed ones are shown to anyone
    }

    /** The device that sent it. */
    public InetSocketAddress source() {
        return source.socketAddress();
    }

    /** The device or group that it is for. */
    public InetSocketAddress destination() {
        return path.destination().socketAddress();
    }

    /** The IP traffic class. */
    public int trafficClass() {
        return path.trafficClass();
    }

    /** The IP hop limit. */
    public int hopLimit() {
        return path.hopLimit();
    }

    /** The BTH opcode, such as {@code 0x04} for an RC SEND of one packet or {@code 0x11} for an acknowledgement. */
    public int opcode() {
        return packet.opcode().code;
    }

    /** The packet sequence number. */
    public int psn() {
        return packet.psn();
    }

    /** The number of the queue pair that it is for. */
    public int destinationQp() {
        return packet.destinationQp();
    }

    /** Whether it asks for an acknowledgement. */
    public boolean ackRequested() {
        return packet.ackRequested();
    }

    /** The AETH syndrome, such as {@code 0x1F} for an ACK or {@code 0x60} for a sequence NAK; -1 if it has none. */
    public int syndrome() {
        return packet.opcode().hasAeth() ? packet.syndrome() : -1;
    }

    /** A copy of the payload, without headers, pad or ICRC. */
    public byte[] payload() {
        return Arrays.copyOfRange(bytes, packet.payloadOffset(), packet.payloadOffset() + packet.payloadLength());
    }

    /** A copy of the whole UDP payload, from the BTH to the ICRC. */
    public byte[] bytes() {
        return bytes.clone();
    }

    @Override
    public String toString() {
        return String.format(
                "%s > %s QP %#x %s PSN %d%s, %d bytes",
                source,
                path.destination(),
                destinationQp(),
                packet.opcode(),
                psn(),
                syndrome() < 0 ? "" : String.format(" syndrome %#x", syndrome()),
                packet.payloadLength());
    }
}
