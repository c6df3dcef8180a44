package io.jrxe.cma;

import io.jrxe.internal.mad.CmMessage;
import io.jrxe.internal.mad.CmMessage.Req;
import io.jrxe.internal.mad.Mad;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.Flow;
import io.jrxe.internal.wire.Icrc;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.internal.wire.WirePacket;
import io.jrxe.sim.SimulatedPacket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Sends the packets of flows, from any address, as docs/extension.md gives them. It keeps what is sent to its own. */
final class RawFlowPeer {
    static final int PROBE = 0xD0;
    static final int PROBE_REPLY = 0xD1;
    static final int PING = 0xD2;
    static final int PONG = 0xD3;
    static final int RESET = 0xD4;

    /** No host has it, so nothing is refused there. */
    static final InetAddress ADDRESS = CmHost.ip("192.0.2.67");

    final List<SimulatedPacket> heard = new ArrayList<>();
    private final CmNetwork fabric;

    RawFlowPeer(CmNetwork fabric) {
        this.fabric = fabric;
        fabric.network.observe(packet -> {
            if (packet.destination().getAddress().equals(ADDRESS)) {
                heard.add(packet);
            }
        });
    }

    static InetSocketAddress at(int port) {
        return new InetSocketAddress(ADDRESS, port);
    }

    static long token(SimulatedPacket packet) {
        return (long) packet.destinationQp() << 24 | packet.psn();
    }

    /** With room for an ICRC. */
    static byte[] packet(int opcode, long token, byte[] payload) {
        int pad = -payload.length & 3;
        return ByteBuffer.allocate(12 + payload.length + pad + 4)
                .put((byte) opcode)
                .put((byte) (pad << 4))
                .putShort((short) CmMessage.DEFAULT_P_KEY)
                .putInt((int) (token >>> 24) & 0xFFFFFF)
                .putInt((int) token & 0xFFFFFF)
                .put(payload)
                .array();
    }

    /** A REQ as on a flow, with this cookie. */
    static Req with(int cookie, Req request) {
        return new Req(
                request.ids(),
                request.serviceId(),
                request.guid(),
                request.transport(),
                request.pKey(),
                request.qp(),
                request.path(),
                false,
                request.timeouts(),
                cookie,
                request.privateData());
    }

    /** Probes the server's listener. Returns 0 if that does not answer. */
    int cookie(InetSocketAddress from) {
        return send(from, fabric.server.address(), packet(PROBE, 1, new byte[16])).stream()
                .filter(answer -> answer.opcode() == PROBE_REPLY)
                .mapToInt(answer -> ByteBuffer.wrap(answer.payload()).getInt())
                .findFirst()
                .orElse(0);
    }

    List<SimulatedPacket> send(InetSocketAddress from, CmMessage message) {
        return send(
                from,
                fabric.server.address(),
                RawMadPeer.packetOf(Mad.encode(message).array()));
    }

    /** Seals a packet and sends it, and returns the answers that it draws at once. */
    List<SimulatedPacket> send(InetSocketAddress from, InetSocketAddress to, byte[] packet) {
        int before = heard.size();
        new Icrc(ByteBuffer.wrap(packet)).seal(0, packet.length, Flow.ICRC_ADDRESS, Flow.ICRC_ADDRESS, 0);
        fabric.wire.deliver(new WirePacket(UdpAddress.of(from), AddressVector.to(UdpAddress.of(to)), packet), 0);
        fabric.network.run(Duration.ofNanos(100_000));
        return List.copyOf(heard.subList(before, heard.size()));
    }

    /** An ICMP error for the socket that is connected from there to there. */
    void refuse(InetSocketAddress from, InetSocketAddress to) {
        fabric.wire.refuse(UdpAddress.of(from), UdpAddress.of(to));
    }
}
