package io.jrxe.internal.transport.io;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.internal.spi.UdpSocket;
import io.jrxe.internal.wire.Flow;
import io.jrxe.internal.wire.FlowPackets;
import io.jrxe.internal.wire.Opcode;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.verbs.Mtu;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * What one end knows of a flow: its socket, and whether the process at the other end is still there.
 *
 * <p>A refusal or a reset can be forged, so it only raises a suspicion. The flow is dead if the peer then answers none of
 * a few pings. And no kernel tells of a process that dies while it owes a reply, so a flow that falls quiet is pinged too.
 */
public final class FlowState extends TimerHeap.Entry {
    /** With their spacing, these pings take as long as TCP's shortest retransmit timeout. */
    private static final int PINGS_IN_DOUBT = 4;

    private static final long PING_SPACING_NS = MILLISECONDS.toNanos(50);
    /** The round-trip time, until a shorter one has been measured. TCP assumes the same. */
    private static final long ASSUMED_RTT_NS = SECONDS.toNanos(1);
    /** A quiet flow is pinged this often at most, which bounds how much later than with TCP a call fails. */
    private static final long MIN_QUIET_NS = MILLISECONDS.toNanos(250);
    /** The pings thin out to this part of the time since the last data, and end when they are as rare as keepalives. */
    private static final int QUIET_PARTS = 8;

    private static final long MAX_QUIET_NS = SECONDS.toNanos(10);

    final Flow flow;
    /** Null if it shares its listener's. */
    @Nullable
    UdpSocket socket;

    long heardNs;

    /** It stands on the first lane for a flow of another, which does the pinging. */
    boolean isProxy;

    private final IoContext io;
    /** Ping n bears this plus n, which only those on the path can know. */
    private final long firstToken;

    private @Nullable PathProbe probe;
    /** Until then a refusal only ends the probe. */
    private boolean hasPeer;

    private long pings;
    private long pingedNs;
    long rttNs = ASSUMED_RTT_NS;
    private boolean used;
    private long usedNs;

    // A suspicion.
    private boolean inDoubt;
    private int pingsLeft;
    private long nextStepNs;
    private @Nullable String evidence;

    FlowState(IoContext io, Flow flow, long firstToken) {
        super(io.dropLog::unexpected);
        this.io = io;
        this.flow = flow;
        this.firstToken = firstToken;
    }

    /**
     * Asks whether a listener is there and what the path carries, or repeats the question. A standard flow sends nothing,
     * and only reports its next refusal.
     */
    public void probe(Mtu largest) {
        if (probe == null) {
            probe = new PathProbe(io, flow, largest, firstToken ^ io.now());
        }
        if (!flow.standard) {
            probe.send();
        }
    }

    /** Whether a listener is answering the probe that is under way, or has answered the last. */
    public boolean isAnswered() {
        return probe == null || probe.isAnswered();
    }

    /** The first ping measures the round trip. */
    void onAccepted() {
        hasPeer = !flow.standard;
        ping();
    }

    /** A packet for a queue pair has come. */
    void onPacket(Packet packet) {
        onHeard();
        if (packet.payloadLength() > 0 && packet.destinationQp() != PacketLayout.GSI_QP) {
            onData();
        }
    }

    /** Data has come or left, so somebody may be waiting for more. */
    void onData() {
        used = true;
        usedNs = io.now();
        io.timers.setRoughly(this, usedNs + MIN_QUIET_NS);
    }

    /** One of the {@link FlowPackets} has come, other than a probe. */
    void onFlowPacket(Packet packet) {
        long token = FlowPackets.token(packet);
        long ping = (token - firstToken) & FlowPackets.TOKEN_MASK;
        switch (packet.opcode().operation) {
            case PROBE_REPLY -> {
                if (probe != null && probe.onReply(packet)) {
                    probe = null;
                    hasPeer = true;
                }
            }
            case PING -> {
                onHeard();
                io.txBatch.sendFlowPacket(flow, Opcode.PONG, token, new byte[0]);
                if (pings == 0) {
                    ping(); // now that the peer knows the flow, this end can measure it too
                }
            }
            case PONG -> {
                onHeard();
                if (ping == pings - 1) {
                    rttNs = Math.min(rttNs, io.now() - pingedNs);
                }
            }
            default -> {
                if (probe != null && probe.isEchoedBy(packet)) {
                    refuseProbe();
                } else {
                    suspect(
                            ping < pings
                                    ? "the peer was restarted, or it or a NAT has forgotten the connection"
                                    : null);
                }
            }
        }
    }

    /** The peer's host says that nobody has the port. */
    void onRefusal() {
        refuseProbe();
        suspect("the peer's process has gone: its host says that nobody has UDP port " + flow.remote.port());
    }

    void pingIfUsed() {
        if (used && !inDoubt) {
            ping();
        }
    }

    void ping() {
        if (!flow.standard && !isProxy) {
            byte[] payload = new byte[FlowPackets.ADDRESS_LENGTH];
            flow.remote.putAsIpv6(ByteBuffer.wrap(payload));
            pingedNs = io.now();
            io.txBatch.sendFlowPacket(flow, Opcode.PING, firstToken + pings++, payload);
        }
    }

    @Override
    public void expire() {
        if (inDoubt && io.now() - nextStepNs >= 0) {
            takeStep();
        }
        if (inDoubt) {
            io.timers.setRoughly(this, nextStepNs);
        } else if (used && !flow.standard) {
            pingIfQuiet();
        }
    }

    private void onHeard() {
        heardNs = io.now();
        inDoubt = false;
    }

    /** It may come in the middle of a send, so the timer does the pinging. */
    private void suspect(@Nullable String cause) {
        if (!inDoubt && hasPeer) {
            inDoubt = true;
            evidence = cause;
            pingsLeft = PINGS_IN_DOUBT;
            nextStepNs = io.now();
            io.timers.setRoughly(this, nextStepNs);
        } else if (evidence == null) {
            evidence = cause;
        }
    }

    private void refuseProbe() {
        if (probe != null) {
            probe = null;
            io.flows.listener().onRefused(flow);
        }
    }

    /** A reset that echoes no ping is no evidence. */
    private void takeStep() {
        if (pingsLeft == PINGS_IN_DOUBT) {
            io.flows.pingOthers(flow);
            io.host.onOtherLanes(other -> other.flows.pingOthers(flow));
        }
        if (pingsLeft-- > 0) {
            nextStepNs = io.now() + PING_SPACING_NS + (pingsLeft == 0 ? 2 * rttNs : 0);
            ping();
            return;
        }
        inDoubt = false;
        if (evidence != null) {
            used = false;
            io.flows.listener().onDead(flow, evidence);
        }
    }

    private void pingIfQuiet() {
        long intervalNs = Math.max(MIN_QUIET_NS, (io.now() - usedNs) / QUIET_PARTS);
        long dueNs = (heardNs - usedNs > 0 ? heardNs : usedNs) + intervalNs; // data that we send does as well as a ping
        if (intervalNs > MAX_QUIET_NS) {
            return;
        } else if (io.now() - dueNs >= 0) {
            dueNs = io.now() + intervalNs;
            ping();
        }
        io.timers.setRoughly(this, dueNs);
    }
}
