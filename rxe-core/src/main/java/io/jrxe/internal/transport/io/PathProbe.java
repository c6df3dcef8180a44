package io.jrxe.internal.transport.io;

import io.jrxe.internal.wire.Flow;
import io.jrxe.internal.wire.FlowPackets;
import io.jrxe.internal.wire.Opcode;
import io.jrxe.internal.wire.Packet;
import io.jrxe.verbs.Mtu;
import java.nio.ByteBuffer;

/**
 * Finds the largest MTU that a flow's path carries both ways, since PSNs are counted in MTUs and it cannot change later. A
 * listener answers each probe with a reply of the same length.
 *
 * <p>Each round ends with the smallest probe, whose reply shows that the larger ones before it were lost. The first round
 * tries only the largest. The second tries each size twice, so that chance seldom passes for a narrow hop.
 */
final class PathProbe {
    private static final Mtu SMALLEST = Mtu.MTU_256;

    private final IoContext io;
    private final Flow flow;
    private final Mtu largest;
    private final long firstToken;
    private Mtu best = SMALLEST;
    private int round;

    PathProbe(IoContext io, Flow flow, Mtu largest, long firstToken) {
        this.io = io;
        this.flow = flow;
        this.largest = largest;
        this.firstToken = firstToken;
    }

    boolean isAnswered() {
        return round > 0;
    }

    boolean isEchoedBy(Packet answer) {
        return roundOf(answer) <= round;
    }

    /** Sends the present round. */
    void send() {
        for (int code = largest.code(); code >= SMALLEST.code(); code--) {
            if (round > 0 || code == largest.code() || code == SMALLEST.code()) {
                byte[] payload = new byte[FlowPackets.probeLength(Mtu.ofCode(code))];
                flow.remote.putAsIpv6(ByteBuffer.wrap(payload));
                for (int copy = 0; copy <= round; copy++) {
                    io.txBatch.sendFlowPacket(flow, Opcode.PROBE, firstToken + round, payload);
                }
            }
        }
    }

    /** Returns whether it has its result, and has reported it. */
    boolean onReply(Packet reply) {
        if (!isEchoedBy(reply) || reply.payloadLength() < Integer.BYTES) {
            return false;
        }
        Mtu mtu = FlowPackets.mtuOf(reply);
        best = Mtu.ofCode(Math.min(largest.code(), Math.max(best.code(), mtu.code())));
        boolean endsRound = mtu == SMALLEST && roundOf(reply) == round;
        if (best == largest || (endsRound && round > 0)) {
            io.flows.listener().onProbed(flow, best, reply.buffer.getInt(reply.payloadOffset()));
            return true;
        } else if (endsRound) {
            round++;
            send();
        }
        return false;
    }

    private long roundOf(Packet answer) {
        return (FlowPackets.token(answer) - firstToken) & FlowPackets.TOKEN_MASK;
    }
}
