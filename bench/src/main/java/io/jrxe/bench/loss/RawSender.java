package io.jrxe.bench.loss;

import io.jrxe.bench.node.Node;
import io.jrxe.bench.run.RunFailure;
import io.jrxe.bench.run.Side;
import io.jrxe.bench.traffic.RcEnd;
import io.jrxe.internal.mad.Bytes;
import io.jrxe.internal.mad.CmMessage;
import io.jrxe.internal.mad.CmMessage.CmTimeouts;
import io.jrxe.internal.mad.CmMessage.Ids;
import io.jrxe.internal.mad.CmMessage.PathRecord;
import io.jrxe.internal.mad.CmMessage.QpParameters;
import io.jrxe.internal.mad.CmMessage.Req;
import io.jrxe.internal.mad.CmaHeader;
import io.jrxe.internal.mad.Mad;
import io.jrxe.internal.wire.Icrc;
import io.jrxe.internal.wire.Opcode;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.internal.wire.PacketWriter;
import io.jrxe.internal.wire.UdpAddress;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.util.SplittableRandom;

/** A plain UDP socket on loopback that sends the server's device packets that it never asked for. */
final class RawSender implements AutoCloseable {
    private static final int SHORTEST = PacketLayout.BTH_LENGTH + PacketLayout.ICRC_LENGTH;
    private static final int LONGEST = 1200;
    private static final long RELIABLE_SERVICES = 0x0106_0000;

    private final UdpAddress self = new UdpAddress(RcEnd.ip("127.0.0.9"), PacketLayout.ROCE_PORT);
    private final UdpAddress server = new UdpAddress(RcEnd.ip(Side.SERVER.address()), PacketLayout.ROCE_PORT);
    private final ByteBuffer packet = ByteBuffer.allocateDirect(LONGEST);
    private final Icrc icrc = new Icrc(packet);
    private final SplittableRandom random = new SplittableRandom(1);
    private final DatagramChannel socket;

    RawSender() {
        try {
            socket = DatagramChannel.open(StandardProtocolFamily.INET).bind(self.socketAddress());
        } catch (IOException e) {
            throw new RunFailure("cannot open a socket at " + self, e);
        }
    }

    /** Noise, then sound headers with a bad ICRC, then with a good one for no queue pair, then for the live one. */
    void sendJunk(int liveQp, int count) {
        for (int i = 0; i < count; i++) {
            int kind = i % 4;
            packet.clear();
            while (packet.hasRemaining()) {
                packet.putLong(random.nextLong());
            }
            if (kind > 0) {
                int rcOpcode = random.nextInt(0x18);
                packet.putInt(0, rcOpcode << 24 | 0xFFFF).putInt(4, kind == 3 ? liveQp : random.nextInt(1 << 24));
            }
            send(kind == 0 ? random.nextInt(LONGEST) : random.nextInt(SHORTEST, LONGEST) & ~3, kind > 1);
        }
    }

    /** Sound connection requests, each for a new connection that is never confirmed. */
    void sendRequests(int count) {
        Opcode datagram = Opcode.send(Opcode.UD, true, true, false, false);
        PacketWriter writer = new PacketWriter(packet);
        for (int i = 0; i < count; i++) {
            packet.clear();
            writer.start(0, datagram, Mad.QP_NUMBER, i, Mad.BYTES).deth(Mad.Q_KEY, Mad.QP_NUMBER, false);
            packet.put(writer.payloadOffset(), Mad.encode(newRequest()), 0, Mad.BYTES);
            send(PacketLayout.packetLength(datagram, Mad.BYTES), true);
        }
    }

    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException e) {
            throw new RunFailure("cannot close a socket", e);
        }
    }

    private Req newRequest() {
        return new Req(
                new Ids(random.nextLong(), random.nextInt() | 1, 0),
                RELIABLE_SERVICES | Node.CM_PORT,
                random.nextLong(),
                Req.TRANSPORT_RC,
                CmMessage.DEFAULT_P_KEY,
                new QpParameters(random.nextInt(2, PacketLayout.MULTICAST_QP), 0, 1, 1, 7, false, false),
                new PathRecord(self.address(), server.address(), 3, 0, 0, 64, 14, 7),
                false,
                new CmTimeouts(20, 20, 15),
                0,
                new CmaHeader(self.socketAddress(), server.address()).followedBy(Bytes.EMPTY));
    }

    private void send(int length, boolean sealed) {
        if (sealed) {
            icrc.seal(0, length, self, server, 0);
        }
        try {
            socket.send(packet.limit(length).position(0), server.socketAddress());
        } catch (IOException e) {
            throw new RunFailure("cannot send to " + server, e);
        }
    }
}
