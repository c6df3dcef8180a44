package io.jrxe.internal.wire;

import io.jrxe.verbs.Mtu;
import java.net.InetAddress;
import java.net.UnknownHostException;
import org.jspecify.annotations.Nullable;

/**
 * The formats of the packets that belong to a {@link Flow} and to no queue pair, which docs/extension.md describes. In
 * place of a QP number and a PSN each has a token of 48 bits, which an answer echoes.
 */
public final class FlowPackets {
    public static final long TOKEN_MASK = (1L << 48) - 1;
    /** A PROBE and a PING begin with the address that they were sent to, which a wildcard socket may not be told. */
    public static final int ADDRESS_LENGTH = 16;
    /** The most that an RC packet with a full payload has between that and its BTH: a RETH and an immediate. */
    private static final int LONGEST_HEADERS = 20;

    private FlowPackets() {}

    /** The payload that makes a PROBE as long as the longest packet of this MTU. */
    public static int probeLength(Mtu mtu) {
        return mtu.bytes() + LONGEST_HEADERS;
    }

    /** The MTU that a PROBE_REPLY proves. */
    public static Mtu mtuOf(Packet reply) {
        return Mtu.ofBytes(
                Integer.highestOneBit(Math.max(Mtu.MTU_256.bytes(), reply.payloadLength() - LONGEST_HEADERS)));
    }

    public static long token(Packet packet) {
        return (long) packet.destinationQp() << 24 | packet.psn();
    }

    /** The address in a PROBE or a PING, or null if this is neither. */
    public static @Nullable InetAddress namedAddress(Packet packet) {
        if ((packet.opcode() != Opcode.PROBE && packet.opcode() != Opcode.PING)
                || packet.payloadLength() < ADDRESS_LENGTH) {
            return null;
        }
        byte[] bytes = new byte[ADDRESS_LENGTH];
        packet.buffer.get(packet.payloadOffset(), bytes);
        try {
            return InetAddress.getByAddress(bytes);
        } catch (UnknownHostException wrongLength) {
            throw new AssertionError(wrongLength);
        }
    }
}
