package io.jrxe.cma;

import io.jrxe.internal.cma.PortTable;
import io.jrxe.internal.mad.Bytes;
import io.jrxe.internal.mad.CmMessage;
import io.jrxe.internal.mad.CmMessage.CmTimeouts;
import io.jrxe.internal.mad.CmMessage.Ids;
import io.jrxe.internal.mad.CmMessage.PathRecord;
import io.jrxe.internal.mad.CmMessage.QpParameters;
import io.jrxe.internal.mad.CmMessage.Req;
import io.jrxe.internal.mad.CmaHeader;
import io.jrxe.internal.mad.Mad;
import io.jrxe.sim.SimulatedNetwork;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A simulated peer with no CM, which sends whatever a test writes and keeps what it is sent. */
final class RawMadPeer {
    static final InetSocketAddress ADDRESS = new InetSocketAddress("192.0.2.66", 4791);

    static final int UD_SEND_ONLY = 0x64;

    final List<CmMessage> heard = new ArrayList<>();

    private final SimulatedNetwork network;
    private final InetSocketAddress target;

    RawMadPeer(CmNetwork fabric) {
        network = fabric.network;
        target = fabric.server.address();
        network.newHost(ADDRESS.getHostString()).openDevice(ADDRESS.getAddress());
        network.observe(packet -> {
            if (packet.destination().equals(ADDRESS) && CmNetwork.decode(packet) != null) {
                heard.add(CmNetwork.decode(packet));
            }
        });
    }

    static QpParameters offer(int qpNumber) {
        return new QpParameters(qpNumber, 5, 1, 1, 7, false, false);
    }

    /** A REQ as Linux would send it. */
    static Req request(InetSocketAddress source, InetSocketAddress target, int commId, int qpNumber) {
        return new Req(
                new Ids(commId, commId, 0),
                PortTable.serviceId(PortSpace.TCP, target.getPort()),
                0xCAFE,
                Req.TRANSPORT_RC,
                CmMessage.DEFAULT_P_KEY,
                offer(qpNumber),
                new PathRecord(source.getAddress(), target.getAddress(), 3, 0, 0, 64, 17, 7),
                false,
                new CmTimeouts(20, 20, 15),
                0,
                new CmaHeader(source, target.getAddress()).followedBy(Bytes.EMPTY));
    }

    Req request(int commId, int qpNumber) {
        return request(ADDRESS, target, commId, qpNumber);
    }

    /** Sends a message, and returns the answers that it draws at once. */
    List<CmMessage> send(CmMessage message) {
        return send(ADDRESS, Mad.encode(message).array());
    }

    List<CmMessage> send(InetSocketAddress from, byte[] datagram) {
        int before = heard.size();
        network.inject(from, new InetSocketAddress(target.getAddress(), ADDRESS.getPort()), packetOf(datagram));
        network.run(Duration.ofMillis(1));
        return List.copyOf(heard.subList(before, heard.size()));
    }

    /** With room for an ICRC. */
    static byte[] packetOf(byte[] datagram) {
        int pad = -datagram.length & 3;
        return ByteBuffer.allocate(20 + datagram.length + pad + 4)
                .put((byte) UD_SEND_ONLY)
                .put((byte) (pad << 4))
                .putShort((short) CmMessage.DEFAULT_P_KEY)
                .putInt(Mad.QP_NUMBER)
                .putInt(0)
                .putInt(Mad.Q_KEY)
                .putInt(Mad.QP_NUMBER)
                .put(datagram)
                .array();
    }
}
