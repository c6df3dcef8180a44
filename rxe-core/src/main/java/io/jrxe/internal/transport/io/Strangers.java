package io.jrxe.internal.transport.io;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.internal.wire.Flow;
import io.jrxe.internal.wire.FlowPackets;
import io.jrxe.internal.wire.Opcode;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.PacketLayout;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Answers the packets on a listener's port that belong to no flow. It keeps nothing for them, and no answer is longer than
 * its cause.
 */
public final class Strangers {
    /** So many resets a second at most, in short periods, so that one stale flow cannot use them up for long. */
    private static final int RESETS_PER_PERIOD = 50;

    private static final long PERIOD_NS = MILLISECONDS.toNanos(10);
    private static final int RESET_LENGTH = PacketLayout.BTH_LENGTH + PacketLayout.ICRC_LENGTH;
    private static final int SECRET_LENGTH = 16;

    private final IoContext io;
    private final RandomGenerator random;
    private byte @Nullable [] secret;
    private long periodStartNs;
    private int resets;

    Strangers(IoContext io, RandomGenerator random) {
        this.io = io;
        this.random = random;
    }

    /** Like a SYN cookie: a request that has it comes from someone who can receive at its source address. */
    public int cookie(Flow flow) {
        if (secret == null) {
            secret = new byte[SECRET_LENGTH];
            random.nextBytes(secret);
        }
        ByteBuffer addresses = ByteBuffer.allocate(FlowPackets.ADDRESS_LENGTH + Integer.BYTES);
        flow.remote.putAsIpv6(addresses);
        addresses.putInt(FlowPackets.ADDRESS_LENGTH, flow.remote.port() << Short.SIZE | flow.local.port());
        try {
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            digest.update(secret);
            return ByteBuffer.wrap(digest.digest(addresses.array())).getInt();
        } catch (NoSuchAlgorithmException everyJdkHasIt) {
            throw new AssertionError(everyJdkHasIt);
        }
    }

    /** A probe asks for the listener, even on a flow that is known. */
    void onProbe(Flow flow, Packet probe) {
        if (io.flows.listensOn(flow.local.port()) && probe.payloadLength() >= FlowPackets.ADDRESS_LENGTH) {
            byte[] payload = new byte[probe.payloadLength()];
            ByteBuffer.wrap(payload).putInt(cookie(flow));
            io.txBatch.sendFlowPacket(flow, Opcode.PROBE_REPLY, FlowPackets.token(probe), payload);
        } else {
            reset(flow, probe);
        }
    }

    /** A reset is too short to draw another. */
    void reset(Flow flow, Packet cause) {
        if (io.now() - periodStartNs >= PERIOD_NS || resets == 0) {
            periodStartNs = io.now();
            resets = 0;
        }
        if (cause.length() > RESET_LENGTH && resets < RESETS_PER_PERIOD) {
            resets++;
            io.txBatch.sendFlowPacket(flow, Opcode.RESET, FlowPackets.token(cause), new byte[0]);
        }
    }
}
